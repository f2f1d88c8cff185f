"""Aligning faces, and making patches and jittered copies."""

from typing import TYPE_CHECKING, Optional

from typing_extensions import Annotated

from face_io.calls import option
from face_io.errors import ArgumentError
from face_io.placing.methods import CENTRAL_FACE, LARGEST_FACE, MAIN_FACE, USUAL_FRAME_RATE
from facecaffe.calling.decorator import command
from facecaffe.calling.kinds import (
    CountRange,
    ImageSize,
    Input,
    Output,
    PositiveFloat,
    PositiveInt,
    Runtime,
    Shard,
    Weight,
    WholeNumber,
    one_of,
)

if TYPE_CHECKING:
    from data_prep.alignment.results import AlignedFaces
    from data_prep.cropping import CroppedPatches
    from data_prep.offline_jitter import JitteredFaces

_SMALLEST_FACE = 12  # In pixels. No detector sees less.
_HIGHEST_FRAME_RATE = 1000  # Frames are named by their milliseconds.

WhichFace = Annotated[str, one_of([MAIN_FACE, CENTRAL_FACE, LARGEST_FACE])]
Faceless = Annotated[str, one_of(["skip", "crop"])]


@command
def align_faces(
    root: Input,
    out: Output,
    *,
    detector: Optional[Input] = None,
    mtcnn: Optional[Input] = None,
    landmarks: Optional[Input] = None,
    size: ImageSize = (112, 96),
    face: Optional[WhichFace] = None,
    min_size: Optional[PositiveInt] = None,
    faceless: Optional[Faceless] = None,
    frame_rate: Optional[PositiveFloat] = None,
    list: Optional[Input] = None,
    workers: Optional[PositiveInt] = None,
    shard: Optional[Shard] = None,
    runtime: Optional[Runtime] = None,
    gpu: Optional[WholeNumber] = None,
    force: bool = False,
    progress: bool = False,
) -> "AlignedFaces":
    """Find the face in each photo and warp it to the five-point template.

    A video gives the frames of the person whom it shows most. Where no face is found in a photo,
    it uses five given points, then three, then a given box. Points and boxes come from
    `landmarks`, or from MegaFace's IMAGE.json. The output's alignment.csv says what each photo
    and frame got. Run it again to resume.

    Args:
        root: A folder of photos and videos, or one video.
        out: The folder that gets the faces, under the same paths.
        mtcnn: The folder of MTCNN's models, in place of `detector`. Photos without a face are
            then cropped, and a folder's videos are taken only with `frame_rate`.
        landmarks: A file of points or boxes. Given alone, it takes the detector's place. With
            `detector`, its boxes say which face is meant, and it serves where none is found.
        size: The height and width of the faces. Most models take 112x96 or 112x112.
        face: Which of several faces to take. If not given, it is the main one, by size and
            place. A folder that was begun goes on as it was.
        min_size: The side of the smallest face to look for, in pixels. If not given, it follows
            each photo's size. A folder that was begun goes on as it was.
        faceless: Whether to skip a photo in which no face is located, or to crop its centre.
            If not given, it is skip, but crop with `mtcnn` or with `landmarks` alone.
        frame_rate: How many frames to take from each second of a video: 1 if not given.
        list: Align only the files that this list names, and keep their labels.
        workers: How many photos to work on at once: one for each core if not given.
        runtime: What runs MTCNN, and the model that follows a person through a video.

    Example:
        >>> aligned = facecaffe.align_faces("faces", "aligned", landmarks="faces/labels.csv")
        >>> aligned.faces, aligned.by_method
        (72, {'five given points': 72})
    """
    if min_size is not None and min_size < _SMALLEST_FACE:
        raise ArgumentError(
            f"{option('min_size')} must be {_SMALLEST_FACE} or more: no detector sees less"
        )
    if frame_rate is not None and frame_rate > _HIGHEST_FRAME_RATE:
        raise ArgumentError(f"{option('frame_rate')} must be {_HIGHEST_FRAME_RATE} or less")
    has_only_landmarks = bool(landmarks) and not detector and not mtcnn
    if has_only_landmarks and frame_rate:
        raise ArgumentError(
            f"{option('frame_rate')} needs {option('detector')}: landmarks are for photos only"
        )

    from data_prep.alignment.aligner import Aligner
    from data_prep.alignment.job import align_tree
    from data_prep.alignment.sources import is_one_video

    crops_centres = faceless == "crop" if faceless else has_only_landmarks or bool(mtcnn)
    filming = None
    if has_only_landmarks:
        aligner = Aligner(size, crops_centres=crops_centres)
    else:
        from facecaffe.recognition.aligning import make_aligner, make_filming
        from facecaffe.recognition.detection import make_detector

        chosen = make_detector(detector, mtcnn, gpu, runtime)
        begun = None if force else out
        aligner = make_aligner(size, chosen, face, min_size, crops_centres, gpu, begun)
        if frame_rate or not mtcnn or is_one_video(root):
            filming = make_filming(frame_rate or USUAL_FRAME_RATE, gpu, runtime)
    return align_tree(aligner, root, out, landmarks, list, workers, force, shard, filming)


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
