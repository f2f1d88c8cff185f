"""Importing public face sets, and building training sets."""

from pathlib import Path
from typing import TYPE_CHECKING, Optional, Sequence

from typing_extensions import Annotated

from face_io.calls import option
from face_io.errors import ArgumentError
from facecaffe.calling.decorator import command
from facecaffe.calling.kinds import Fraction, ImageSize, Input, Output, WholeNumber, one_of

if TYPE_CHECKING:
    from data_prep.building.results import BuiltFaces, BuiltKeypoints
    from data_prep.importers.job import ImportedSet

_SET_FORMATS = [
    "ms-celeb",
    "umdfaces",
    "imdb-wiki",
    "multi-pie",
    "cmu-faces",
    "yale-b",
    "cfp",
    "megaface",
    "ijb-a",
    "insightface",
]
SetFormat = Annotated[str, one_of(_SET_FORMATS)]
PixelRange = Annotated[str, one_of(["0:1", "-1:1"])]

_VAL_FRACTION = 0.05


@command
def import_faces(
    format: SetFormat,
    sources: Sequence[Input],
    *,
    out: Output,
    images: Optional[Output] = None,
    min_score: float = 1.0,
    swap_colors: Optional[bool] = None,
    force: bool = False,
    progress: bool = False,
) -> "ImportedSet":
    """Turn a public face set into a list, and a table of its labels.

    Each format takes these sources.

      ms-celeb TSV...     also unpacks the images, into `images`
      umdfaces CSV...     stills and video frames, merged by person
      imdb-wiki MAT       the photos with one clear face and a known gender
      multi-pie ROOT      pose, light and expression from the file names
      cmu-faces ROOT      pose, expression and eyes, likewise
      yale-b ROOT         the light's azimuth and elevation, likewise
      cfp ROOT            frontal or profile, likewise
      megaface ROOT       FaceScrub or MegaFace, with boxes and points from their JSON files
      ijb-a ROOT CSV...   links each face as SUBJECT_ID/FILE, in `images`
      insightface REC     unpacks train.rec, or that of a folder, into `images`
      insightface BIN     unpacks a test file such as lfw.bin, and also writes pairs.txt

    align_faces takes the table as its landmarks, and make_prototxt as its data or labels.

    Args:
        format: Which set it is.
        sources: The set's files or its folder, as published.
        out: The folder to write, with list.txt, faces.csv and skipped.txt.
        images: Where ms-celeb, ijb-a and insightface put the images: by default, `out` followed by
            -images.
        min_score: For imdb-wiki, the lowest score of its face detector that is kept.
        swap_colors: For insightface, exchange red and blue, which encodes the images again. If
            not given, a file whose faces look blue is refused.

    Example:
        >>> imported = facecaffe.import_faces("megaface", "faces", out="imported")
        >>> imported.images, imported.people, imported.table.name
        (72, 12, 'faces.csv')
    """
    from data_prep.importers import job

    return job.import_faces(format, sources, out, images, min_score, swap_colors, force)


@command
def build_lmdb(
    root: Input,
    output: Output,
    *,
    list: Optional[Input] = None,
    resize: Optional[ImageSize] = None,
    gray: bool = False,
    encoded: bool = False,
    shuffle: bool = True,
    val: Optional[Output] = None,
    val_fraction: Fraction = _VAL_FRACTION,
    val_list: Optional[Input] = None,
    allow_overlap: bool = False,
    seed: WholeNumber = 0,
    force: bool = False,
    progress: bool = False,
) -> "BuiltFaces":
    """Build a shuffled LMDB from a folder per person, or from a list file.

    People are labelled from 0. The LMDB's folder also gets names.txt (line n names label n,
    from 0), mean.binaryproto and skipped.txt (the unreadable images). A stopped build resumes.

    Args:
        root: A folder per person, or where the paths of `list` start.
        output: The training set to write.
        list: The images to take: lines of a path and a label, lines of paths, or a table.
        resize: The height and width to store. It is needed if the images' sizes differ.
        gray: Store one channel.
        encoded: Store JPEG or PNG in place of raw pixels.
        shuffle: Shuffle the images.

    Validation:
        val: Also write a validation set, of the same people.
        val_fraction: Its share of the images, which is drawn at random.
        val_list: Its images, in place of a random share.
        allow_overlap: Go on though `val_list` has images that are trained on.

    Example:
        >>> built = facecaffe.build_lmdb("faces", "train_lmdb", resize=(56, 48), val="val_lmdb")
        >>> built.people, built.images, built.val_images
        (12, 68, 4)
    """
    _require_val(val, val_fraction, val_list)

    from data_prep.building.build import build
    from data_prep.building.settings import BuildSettings
    from face_io.datasets.lmdb_faces import LmdbWriter

    settings = BuildSettings(
        root=root,
        output=output,
        list=list,
        resize=resize,
        gray=gray,
        encoded=encoded,
        shuffle=shuffle,
        val=val,
        val_fraction=val_fraction,
        val_list=val_list,
        allow_overlap=allow_overlap,
        seed=seed,
        force=force,
    )
    return build(settings, LmdbWriter)


@command
def build_h5(
    root: Input,
    output: Output,
    *,
    list: Optional[Input] = None,
    resize: Optional[ImageSize] = None,
    gray: bool = False,
    shuffle: bool = True,
    val: Optional[Output] = None,
    val_fraction: Fraction = _VAL_FRACTION,
    val_list: Optional[Input] = None,
    allow_overlap: bool = False,
    landmarks: Optional[Input] = None,
    pixels: PixelRange = "0:1",
    seed: WholeNumber = 0,
    force: bool = False,
    progress: bool = False,
) -> "BuiltFaces | BuiltKeypoints":
    """Build a shuffled h5 file of faces for recognition, or of faces with keypoints.

    From a folder per person, or a `list`, the file holds data (N x C x H x W, uint8, BGR), label
    and paths. Beside OUT.h5 go OUT.h5.txt (the source for an HDF5Data layer), OUT.h5.names.txt,
    OUT.h5.mean.binaryproto and OUT.h5.skipped.txt.

    With `landmarks`, or with Kaggle's training.csv or a table of landmarks as `root`, data holds
    scaled pixels and label holds the points, from -1 to 1.

    Args:
        root: A folder per person, where the paths of `list` start, or a table of keypoints.
        output: The training set to write.
        list: The images to take: lines of a path and a label, lines of paths, or a table.
        resize: The height and width to store. It is needed if the images' sizes differ.
        gray: Store one channel.
        shuffle: Shuffle the images.

    Validation:
        val: Also write a validation set: of the same people, or of others for keypoints.
        val_fraction: Its share of the images, which is drawn at random.
        val_list: Its images, in place of a random share.
        allow_overlap: Go on though `val_list` has images that are trained on.

    Keypoints:
        landmarks: A file with the points of the images under `root`.
        pixels: The range of the stored pixels. A command line needs an = before -1:1.

    Example:
        >>> facecaffe.build_h5("faces", "faces.h5", gray=True).shape
        (1, 112, 96)
        >>> built = facecaffe.build_h5("faces/labels.csv", "points.h5", resize=(56, 48))
        >>> built.images, len(built.points)
        (72, 5)
    """
    _require_val(val, val_fraction, val_list)

    from data_prep.building.build import build
    from data_prep.building.keypoints import build_keypoints
    from data_prep.building.settings import BuildSettings
    from face_io.datasets.h5_faces import H5Writer

    settings = BuildSettings(
        root=root,
        output=output,
        list=list,
        resize=resize,
        gray=gray,
        shuffle=shuffle,
        val=val,
        val_fraction=val_fraction,
        val_list=val_list,
        allow_overlap=allow_overlap,
        landmarks=landmarks,
        pixels=pixels,
        seed=seed,
        force=force,
    )
    if settings.has_keypoints:
        return build_keypoints(settings)
    return build(settings, H5Writer)


def _require_val(val: Optional[Path], val_fraction: float, val_list: Optional[Path]) -> None:
    if val is None and (val_fraction != _VAL_FRACTION or val_list):
        raise ArgumentError(
            f"{option('val_fraction')} and {option('val_list')} need {option('val')}, the name of "
            "the validation set"
        )
