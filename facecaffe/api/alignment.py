"""Aligning faces, and making patches and jittered copies."""

from typing import TYPE_CHECKING, Optional

from typing_extensions import Annotated

from face_io.calls import option
from face_io.errors import ArgumentError
from face_io.placing.methods import USUAL_FACE, USUAL_MIN_SIZE
from facecaffe.calling.arguments import require_some
from facecaffe.calling.decorator import command
from facecaffe.calling.kinds import (
    CountRange,
    ImageSize,
    Input,
    Output,
    PositiveInt,
    Shard,
    Weight,
    WholeNumber,
    one_of,
)

if TYPE_CHECKING:
    from data_prep.alignment.results import AlignedFaces
    from data_prep.cropping import CroppedPatches
    from data_prep.offline_jitter import JitteredFaces

_SMALLEST_WINDOW = 12  # The side of the square that MTCNN's first net looks at, in pixels.


WhichFace = Annotated[str, one_of(["central", "largest"])]


@command
def align_faces(
    root: Input,
    out: Output,
    *,
    mtcnn: Optional[Input] = None,
    landmarks: Optional[Input] = None,
    size: ImageSize = (112, 96),
    face: WhichFace = USUAL_FACE,
    min_size: PositiveInt = USUAL_MIN_SIZE,
    list: Optional[Input] = None,
    workers: Optional[PositiveInt] = None,
    shard: Optional[Shard] = None,
    gpu: Optional[WholeNumber] = None,
    force: bool = False,
    progress: bool = False,
) -> "AlignedFaces":
    """Find the face in each photo and warp it to the five-point template.

    Give `mtcnn`, `landmarks` or both. Where no face is found, it uses five given points, then
    three, then a given box, and last a centre crop. Points and boxes come from `landmarks`, or
    from MegaFace's IMAGE.json. The output's alignment.csv says what each photo got.
    Run it again to resume.

    Args:
        root: A folder of photos.
        out: The folder that gets the faces, under the same paths.
        mtcnn: The folder with det1.caffemodel and the rest of MTCNN, as download writes it.
        landmarks: A file of points or boxes. With `mtcnn`, its boxes say which face is meant,
            and it serves where no face is found.
        size: The height and width of the faces. Most models take 112x96 or 112x112.
        face: Which face to take from a photo that has several.
        min_size: The side of the smallest face to look for, in pixels. Larger is faster.
        list: Align only the images that this list names, and keep their labels.

    Example:
        >>> aligned = facecaffe.align_faces("faces", "aligned", landmarks="faces/labels.csv")
        >>> aligned.faces, aligned.by_method
        (72, {'five given points': 72})
    """
    require_some(mtcnn=mtcnn, landmarks=landmarks)
    if min_size < _SMALLEST_WINDOW:
        raise ArgumentError(
            f"{option('min_size')} must be {_SMALLEST_WINDOW} or more, "
            "the size of MTCNN's smallest window"
        )

    from data_prep.alignment.job import align_tree
    from facecaffe.recognition.detection import make_aligner

    aligner = make_aligner(size, mtcnn, gpu, face, min_size)
    return align_tree(aligner, root, out, landmarks, list, workers, force, shard)


@command
def crop_patches(
    patch: str,
    root: Input,
    out: Output,
    *,
    landmarks: Optional[Input] = None,
    width: Optional[CountRange] = None,
    list: Optional[Input] = None,
    force: bool = False,
    progress: bool = False,
) -> "CroppedPatches":
    """Write one patch of each face, such as an eye or both eyes.

    Training and feature extraction can cut patches as they go, and need no such copy of aligned
    faces. Run it again to resume.

    Args:
        patch: eye, eyes, or REGION-SCALE[-gray], such as nose-3.
        root: A folder of aligned faces or, with `landmarks`, of photos.
        out: The folder that gets the patches, under the same paths.
        landmarks: A file with the points of each photo. The eyes' widths are then measured too.
        width: Keep only the photos in which one eye (or both, for the patch eyes) spans this
            range of pixels, such as 20 to 130.
        list: Crop only the images that this list names.

    Example:
        >>> cropped = facecaffe.crop_patches("eyes", "faces", "eyes")
        >>> cropped.patches
        72
    """
    if width is not None and landmarks is None:
        raise ArgumentError(
            f"{option('width')} needs {option('landmarks')}: "
            "in aligned faces all eyes have one width"
        )

    from data_prep import cropping

    return cropping.crop_patches(patch, root, out, landmarks, width, list, force)


@command
def jitter_faces(
    root: Input,
    out: Output,
    *,
    balance: CountRange = (80, 160),
    list: Optional[Input] = None,
    zoom: Weight = 0.03,
    rotation: Weight = 3,
    shift: Weight = 0.02,
    brightness: Weight = 0,
    seed: WholeNumber = 0,
    force: bool = False,
    progress: bool = False,
) -> "JitteredFaces":
    """Copy a set of faces, filling up small classes with jittered and mirrored images.

    Split off the validation images first. Run it again to resume.

    Args:
        root: A folder per person, or the folder where the paths of `list` start.
        out: The folder that gets the images and their list.txt.
        balance: The number of images for each person, or its range.
        list: Copy only the images that this list names, with its labels.

    The largest changes, either way:
        zoom: As a share of the size.
        rotation: In degrees.
        shift: As a share of the height and of the width.
        brightness: As a share of each pixel's value.

    Example:
        >>> jittered = facecaffe.jitter_faces("faces", "jittered", balance=(8, 20))
        >>> jittered.images, jittered.copies
        (96, 24)
    """
    if zoom >= 1:  # Jitter checks all four, but knows this one by another name.
        raise ArgumentError(f"{option('zoom')} must be a share below 1, not {zoom:g}")

    from data_prep import offline_jitter
    from face_io.placing.jitter import Jitter

    jitter = Jitter(zoom, rotation, shift, brightness)
    return offline_jitter.jitter_faces(root, out, balance, jitter, list, seed, force)
