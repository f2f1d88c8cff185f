"""Fitting a scorer, and verifying two photos."""

from typing import TYPE_CHECKING, Optional

from typing_extensions import Annotated

from face_io.scoring_names import FUSION_NAMES, SCORER_NAMES
from facecaffe.calling.arguments import require_at_most_one
from facecaffe.calling.decorator import command
from facecaffe.calling.kinds import (
    Fraction,
    Input,
    Output,
    PositiveInt,
    Precision,
    Runtime,
    WholeNumber,
    one_of,
)

if TYPE_CHECKING:
    from face_eval.matcher_fitting import FittedScorer
    from facecaffe.recognition.photos.verifying import PhotoMatch

ScorerName = Annotated[str, one_of(SCORER_NAMES)]
FusionName = Annotated[str, one_of(FUSION_NAMES)]


@command
def fit_scorer(
    *,
    features: Input,
    out: Output,
    scorer: ScorerName = "cosine",
    pca: Optional[PositiveInt] = None,
    fusion: Optional[FusionName] = None,
    allow_overlap: bool = False,
    seed: WholeNumber = 0,
    force: bool = False,
) -> "FittedScorer":
    """Fit a scorer and its thresholds on labelled faces, for verify, identify and cluster.

    The usual model comes with thresholds, so this is for other models and other kinds of photo.
    Half of the people fit it, and the other half set the thresholds.

    Args:
        features: A file from extract_features, of faces with a folder for each person.
        out: The h5 file to write.
        scorer: How two features are compared.
        pca: Reduce the features to this many dimensions first. Otherwise they are only centred.
        fusion: How an image's feature is joined with its mirror image's. If not given, it is
            concat where the file has mirror features.

    Example:
        >>> fitted = facecaffe.fit_scorer(features="test.h5", out="reduced.h5", pca=32)
        >>> fitted.fusion, round(fitted.lowest_far, 4)
        ('concat', 0.0018)
    """
    from face_eval.matcher_fitting import fit_to_file
    from face_io.provenance.overlap import Overlaps

    return fit_to_file(features, out, scorer, pca, fusion, seed, Overlaps(allow_overlap), force)


@command
def verify(
    first: Input,
    second: Input,
    *,
    far: Fraction = 1e-3,
    model: Optional[Input] = None,
    weights: Optional[Input] = None,
    fitted: Optional[Input] = None,
    detector: Optional[Input] = None,
    mtcnn: Optional[Input] = None,
    aligned: bool = False,
    min_size: Optional[PositiveInt] = None,
    precision: Precision = "float32",
    runtime: Optional[Runtime] = None,
    gpu: Optional[WholeNumber] = None,
    json: Optional[Output] = None,
    csv: Optional[Output] = None,
    force: bool = False,
) -> "PhotoMatch":
    """Say whether two photos show the same person.

    It compares the main face of each, and says if there were others. A photo without a face that
    can be judged is an error.

    Args:
        first: A photo.
        second: Another photo.
        far: The false accept rate: how often two people may be taken for one.

    Example:
        >>> photo = "faces/synthetic0000/synthetic0000_0001.png"
        >>> match = facecaffe.verify(photo, photo, fitted="scorer.h5", aligned=True, far=0.01)
        >>> match.same, round(match.score, 3)
        (True, 1.0)
    """
    require_at_most_one(detector=detector, mtcnn=mtcnn, aligned=aligned)

    from face_eval.result_files import ResultFiles
    from facecaffe.recognition.photos.recognizer import Recognizer

    outputs = ResultFiles(json, csv, force)
    recognizer = Recognizer(
        model,
        detector or mtcnn,
        fitted,
        weights=weights,
        aligned=aligned,
        min_size=min_size,
        precision=precision,
        runtime=runtime,
        gpu=gpu,
    )
    match = recognizer.verify(first, second, far)
    outputs.write(match.rows(), match.rows())
    return match
