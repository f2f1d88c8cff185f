"""What fitting any recipe to its data involves: the images' shape, and the test batches."""

from __future__ import annotations

import math

from face_io import calls
from face_io.calls import option
from face_io.datasets.base import FaceSet
from face_io.errors import InputError
from face_io.pixels.images import Shape, describe_shape
from facecaffe.training.tailoring.request import Request


def check_shapes(training: FaceSet, val: FaceSet | None) -> None:
    """Raise unless the images are grey or colour, and of one shape in both sets."""
    if training.shape[0] not in (1, 3):
        raise InputError(
            f"{training.source} holds {describe_shape(training.shape)} images, not grey or colour"
        )
    if val and val.shape != training.shape:
        raise InputError(
            f"{val.source} holds {describe_shape(val.shape)} images, "
            f"but {training.source} {describe_shape(training.shape)}. "
            f"Build both with the same {option('resize')} and {option('gray')}."
        )


def even_batches(images: int, largest_size: int) -> tuple[int, int]:
    """Return the size and the number of test batches that count the fewest images twice."""
    batches = math.ceil(images / largest_size)
    return math.ceil(images / batches), batches


def check_input(request: Request, faces: FaceSet, shape: Shape) -> None:
    """Raise unless a deploy file, if it is the backbone, takes the images of this `shape`."""
    deployed = request.deployed
    if not deployed or deployed.shape == shape:
        return
    channels, height, width = deployed.shape
    size = (height, width) if calls.current().in_python else f"{height}x{width}"
    flags = option("resize", size)
    if channels == 1:
        flags += f" and {option('gray', True)}"
    elif shape[0] == 1:
        flags += f" but not {option('gray', True)}"
    raise InputError(
        f"{deployed.path} takes {describe_shape(deployed.shape)} images, but {faces.source} gives "
        f"{describe_shape(shape)} ones. Align the faces as that model expects, and build the set "
        f"with build_lmdb or build_h5, giving {flags}."
    )
