"""Predicting classes and keypoints."""

from pathlib import Path
from typing import TYPE_CHECKING, Callable, Optional, Sequence

from facecaffe.calling.arguments import require_at_most_one, require_together
from facecaffe.calling.decorator import command
from facecaffe.calling.kinds import (
    ImageSize,
    Input,
    Output,
    PositiveInt,
    Precision,
    Runtime,
    WholeNumber,
)

if TYPE_CHECKING:
    from facecaffe.recognition.prediction.classes import PredictedClasses
    from facecaffe.recognition.prediction.keypoint_job import PredictedKeypoints
    from facecaffe.recognition.prediction.keypoints import Predictions


@command
def classify(
    photos: Sequence[Input],
    *,
    model: Input,
    weights: Optional[Input] = None,
    root: Optional[Input] = None,
    detector: Optional[Input] = None,
    mtcnn: Optional[Input] = None,
    aligned: bool = False,
    size: Optional[ImageSize] = None,
    batch_size: Optional[PositiveInt] = None,
    precision: Precision = "float32",
    runtime: Optional[Runtime] = None,
    gpu: Optional[WholeNumber] = None,
    allow_overlap: bool = False,
    json: Optional[Output] = None,
    csv: Optional[Output] = None,
    force: bool = False,
    progress: bool = False,
) -> "PredictedClasses":
    """Predict gender, pose or any other class that a net has learned, for each face of photos.

    Given a table of labels in place of the photos, it reports accuracy and a confusion matrix.

    Args:
        photos: Photos or aligned faces, folders of them, or one table.
        root: Where the table's paths start, if not in the table's own folder.
        size: The height and width that the training faces were aligned to.

    The model:
        model: A deploy prototxt, or the name or folder of a model.
        detector: Take every image for a photo, and find its faces with this: yunet, mtcnn, or the
            folder of either. If not given, yunet searches those that are no aligned faces.
        batch_size: Images in one pass of the net: 8 if not given.

    Example:
        >>> recipe = facecaffe.make_prototxt(
        ...     "gender", data="faces/labels.csv", out="mine", net="small", max_iter=2, batch_size=8
        ... )
        >>> run = facecaffe.train(recipe.solver)
        >>> found = facecaffe.classify("test/labels.csv", model=recipe.deploy, weights=run.weights)
        >>> found.classes["gender"], found.probabilities["gender"].shape
        (['female', 'male'], (200, 2))
        >>> 0 <= found.accuracy <= 1
        True
    """
    require_at_most_one(detector=detector, mtcnn=mtcnn, aligned=aligned)

    from face_eval.result_files import ResultFiles
    from face_io.models.store import model_files
    from face_io.provenance.overlap import Overlaps
    from facecaffe.recognition.choice import ModelChoice
    from facecaffe.recognition.prediction import classes
    from facecaffe.recognition.prediction.reading import ReadingChoice

    overlaps = Overlaps(allow_overlap)
    outputs = ResultFiles(json, csv, force, overlaps)
    files = model_files(model, weights)
    choice = ModelChoice(
        *files, precision=precision, runtime=runtime, gpu=gpu, batch_size=batch_size
    )
    reading = ReadingChoice(detector, mtcnn, aligned)
    return classes.classify(choice, photos, root, reading, size, overlaps, outputs)


@command
def predict_keypoints(
    source: Sequence[Input],
    *,
    model: Input,
    weights: Optional[Input] = None,
    root: Optional[Input] = None,
    detector: Optional[Input] = None,
    mtcnn: Optional[Input] = None,
    aligned: bool = False,
    specialists: Optional[Input] = None,
    flip: bool = True,
    batch_size: Optional[PositiveInt] = None,
    precision: Precision = "float32",
    runtime: Optional[Runtime] = None,
    gpu: Optional[WholeNumber] = None,
    allow_overlap: bool = False,
    picture: Optional[Output] = None,
    lookup: Optional[Input] = None,
    submission: Optional[Output] = None,
    json: Optional[Output] = None,
    csv: Optional[Output] = None,
    force: bool = False,
    progress: bool = False,
) -> "PredictedKeypoints":
    """Predict keypoints, with their RMSE in pixels where the source has labels.

    Args:
        source: Photos or framed faces, or folders of them. Or else one Kaggle CSV, h5 file from
            build_h5, or table of landmarks.
        root: Where a table's paths start, if not in the table's own folder.
        specialists: A folder with a folder for each specialist, which replaces its own points.
        flip: Average each prediction with that of the mirror image.

    The model:
        model: A deploy prototxt, or the name or folder of a model.
        detector: Take every image for a photo, and find its faces with this: yunet, mtcnn, or the
            folder of either. If not given, yunet searches those that are not framed already.
        aligned: The images are framed like the training images, and need no detector.
        batch_size: Images in one pass of the net: 64 if not given.

    Output:
        picture: Draw the first faces with their points in this image file.
        lookup: Kaggle's IdLookupTable.csv, which says what `submission` must hold.
        submission: Write the CSV file for Kaggle.

    Example:
        >>> built = facecaffe.build_h5("faces/labels.csv", "points.h5", resize=(42, 36))
        >>> recipe = facecaffe.make_prototxt(
        ...     "keypoints", data="points.h5", out="mine", net="small", max_iter=2
        ... )
        >>> run = facecaffe.train(recipe.solver)
        >>> found = facecaffe.predict_keypoints("test", model=recipe.deploy, weights=run.weights)
        >>> found.names, found.pixels.shape
        (['eye1', 'eye2', 'nose', 'mouth1', 'mouth2'], (200, 5, 2))
    """
    require_at_most_one(detector=detector, mtcnn=mtcnn, aligned=aligned)
    require_together(lookup=lookup, submission=submission)

    from face_eval.result_files import ResultFiles
    from face_io.models.store import model_files
    from face_io.provenance.overlap import Overlaps
    from facecaffe.recognition.choice import ModelChoice
    from facecaffe.recognition.prediction import keypoint_job
    from facecaffe.recognition.prediction.reading import ReadingChoice

    overlaps = Overlaps(allow_overlap)
    outputs = ResultFiles(json, csv, force, overlaps)
    other_writers = []
    if lookup and submission:
        other_writers.append(keypoint_job.submission_writer(lookup, submission, force))
    if picture:
        other_writers.append(_picture_writer(picture, force))
    files = model_files(model, weights)
    choice = ModelChoice(
        *files, precision=precision, runtime=runtime, gpu=gpu, batch_size=batch_size
    )
    reading = ReadingChoice(detector, mtcnn, aligned)
    return keypoint_job.predict_keypoints(
        choice, source, root, reading, specialists, flip, overlaps, outputs, other_writers
    )


def _picture_writer(picture: Path, force: bool) -> "Callable[[Predictions], None]":
    """The drawing belongs to facecaffe.training, which facecaffe.recognition may not import."""
    from face_io.writing.figures import save_figure
    from face_io.writing.ownership import check_free
    from facecaffe.training.contact_sheet import draw_sheet, tiles_of_predictions

    def write(found: "Predictions") -> None:
        tiles = list(tiles_of_predictions(found.in_frames(), len(found.first_faces)))
        save_figure(draw_sheet(tiles), picture, force)

    check_free(picture, force)
    return write
