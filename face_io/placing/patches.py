"""Named parts of a face, placed on the alignment template.

To get a patch's mirrored counterpart, mirror the face and then cut it: the counterpart of a
left-eye patch is the mirrored right eye.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from face_io.calls import option
from face_io.errors import InputError
from face_io.pixels.images import Shape, with_channels
from face_io.placing import geometry
from face_io.placing.aligner_note import AlignerNote
from face_io.placing.geometry import TEMPLATE, TEMPLATE_HEIGHT, TEMPLATE_WIDTH, Similarity
from face_io.placing.methods import CENTRE


@dataclass(frozen=True)
class Patch:
    """A rectangle on the template, and the picture that is made of it."""

    centre: complex  # On the template.
    height: float  # In the template's pixels.
    size: tuple[int, int]  # The picture's height and width.
    gray: bool = False

    def cut(self, image: np.ndarray, to_image: Similarity | None = None) -> np.ndarray:
        """The patch from an aligned face or, given where the template lies in it, from a photo."""
        factor = self.height / self.size[0]
        to_template = Similarity(factor, self.centre - factor * geometry.middle_of(self.size))
        to_image = to_image or geometry.frame(image.shape)
        patch = geometry.warp(image, to_image.after(to_template), self.size)
        return with_channels(patch, 1) if self.gray else patch


def _regions() -> dict[str, Patch]:
    """Twenty regions, each as its patch at the middle scale. DeepID2's own are unpublished."""
    eye1, eye2, nose, mouth1, mouth2 = TEMPLATE
    eyes = (eye1 + eye2) / 2
    mouth = (mouth1 + mouth2) / 2
    down = mouth - eyes
    wide = {
        "face": eyes + 0.25 * down,
        "upper": eyes - 0.1 * down,
        "lower": eyes + 0.6 * down,
        "left": (eye1 + mouth1) / 2,
        "right": (eye2 + mouth2) / 2,
    }
    local = {
        "eye1": eye1,
        "eye2": eye2,
        "nose": nose,
        "mouth1": mouth1,
        "mouth2": mouth2,
        "bridge": eyes,
        "mouth": mouth,
        "lip": (nose + mouth) / 2,
        "chin": mouth + 0.3 * down,
        "forehead": eyes - 0.55 * down,
        "brow1": eye1 - 0.3 * down,
        "brow2": eye2 - 0.3 * down,
        "cheek1": nose + 1.2 * (eye1 - eyes),
        "cheek2": nose + 1.2 * (eye2 - eyes),
        "middle": (eyes + nose) / 2,
    }
    regions = {name: Patch(centre, 90, (55, 47)) for name, centre in wide.items()}
    regions.update({name: Patch(centre, 50, (39, 39)) for name, centre in local.items()})
    return regions


def _grid() -> dict[str, Patch]:
    """Every region at every scale, in colour and in grey."""
    grid = {}
    for name, region in _regions().items():
        for number, scale in enumerate(_SCALES, 1):
            patch = replace(region, height=region.height * scale)
            grid[f"{name}-{number}"] = patch
            grid[f"{name}-{number}-gray"] = replace(patch, gray=True)
    return grid


_SCALES = (0.64, 0.8, 1, 1.12, 1.25)
GRID = _grid()
# Rows 37 to 64, and columns 16 to 43 or to 78: squares of 0.8 of the eyes' distance.
EYE_PATCHES = {"eye": Patch(29.5 + 50.5j, 28, (28, 28)), "eyes": Patch(47 + 50.5j, 28, (28, 63))}


def patch_named(name: str) -> Patch:
    """The patch of a name such as `eyes`, `face-3` or `nose-1-gray`."""
    patch = EYE_PATCHES.get(name) or GRID.get(name)
    if patch is None:
        raise InputError(
            f"there is no patch {name!r}. Use eye, eyes, or REGION-SCALE[-gray] with a scale "
            f"from 1 to {len(_SCALES)} and one of the regions {', '.join(_regions())}."
        )
    return patch


def patch_shape(patch: Patch | None, face: Shape) -> Shape:
    """What a net gets from faces of that shape."""
    if patch is None:
        return face
    channels = 1 if patch.gray else face[0]
    return (channels, *patch.size)


def require_aligned(size: tuple[int, int], aligner: str, place: object) -> None:
    """Refuse images in which a patch would miss its part, as far as size and record tell.

    `size` is their height and width, and `aligner` their record, or "" if they have none.
    """
    problem = _misalignment(size, AlignerNote.parse(aligner))
    if problem:
        raise InputError(
            f"{place}: a patch is cut from aligned faces, but {problem}. "
            f"Run align_faces on the photos, with {option('mtcnn')} or {option('landmarks')}, "
            "and use its output."
        )


class _FaceSet(Protocol):
    """What is needed here of `datasets.FaceSet`, whose package imports this one."""

    source: Path
    shape: Shape
    provenance: Any


def require_aligned_set(faces: _FaceSet) -> None:
    """`require_aligned` for a set of faces, both as they are and as they were before resizing."""
    size = faces.shape[1:]
    original = faces.provenance.size or size
    try:
        for height, width in (original, size):
            require_aligned((height, width), faces.provenance.aligner, faces.source)
    except InputError as error:
        if faces.provenance.folder:
            raise
        raise InputError(
            f"{error} If it made these, build the set again, which records that."
        ) from None
    if not _is_scaled(size, (original[0], original[1])):
        raise InputError(
            f"{faces.source}: a patch is cut from aligned faces, but these were stretched or "
            f"cropped from {original[0]}x{original[1]}. Build the set without {option('resize')}."
        )


def _misalignment(size: tuple[int, int], note: AlignerNote) -> str:
    """Why images of that height and width are not aligned faces, or "" if they seem to be."""
    if note.patches:
        return f"these images are patches already (patch {note.patches[-1]})"
    if note.usual_method == CENTRE:
        return "most of these are centre crops, in which no face was located"
    found = f"{size[0]}x{size[1]}"
    if note.size:
        if _is_scaled(size, note.size):
            return ""
        height, width = note.size
        return f"these were aligned to {height}x{width} and then stretched or cropped to {found}"
    # Other projects align to the same template at 112x112. Squares of other sizes are mostly
    # photos or a detector's boxes.
    is_usual_square = size[0] == size[1] == TEMPLATE_HEIGHT
    if is_usual_square or _is_scaled(size, (TEMPLATE_HEIGHT, TEMPLATE_WIDTH)):
        return ""
    return (
        f"these images are {found} and have no record of an alignment. Without one they must "
        "be 112x112 or in the proportions of 112x96"
    )


def _is_scaled(size: tuple[int, int], original: tuple[int, int]) -> bool:
    """Whether `size` has the original's proportions, to within the pixel that rounding costs."""
    return abs(size[1] - size[0] * original[1] / original[0]) <= 1
