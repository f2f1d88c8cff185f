"""Fitting a scorer, and using it to verify, identify and cluster photos."""

from pathlib import Path
from typing import TYPE_CHECKING, Optional, Sequence

from typing_extensions import Annotated

from face_io.scoring_names import FUSION_NAMES, SCORER_NAMES
from facecaffe.calling.arguments import require_at_most_one, require_some
from facecaffe.calling.decorator import command
from facecaffe.calling.kinds import Fraction, Input, Output, PositiveInt, WholeNumber, one_of

if TYPE_CHECKING:
    from face_eval.matcher_fitting import FittedScorer
    from facecaffe.recognition.matching import IdentifiedPhotos, PhotoMatch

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
    fitted: Input,
    mtcnn: Optional[Input] = None,
    aligned: bool = False,
    far: Fraction = 1e-3,
    model: Optional[Input] = None,
    weights: Optional[Input] = None,
    gpu: Optional[WholeNumber] = None,
    json: Optional[Output] = None,
    csv: Optional[Output] = None,
    force: bool = False,
) -> "PhotoMatch":
    """Say whether two photos show the same person.

    Give either `mtcnn` or `aligned`.

    Args:
        first: A photo.
        second: Another photo.
        fitted: The scorer that fit_scorer saved. It names the model.
        mtcnn: Find and align the faces with the MTCNN models in this folder.
        aligned: The images are aligned faces already.
        far: The false accept rate: how often two people may be taken for one.

    The model:
        model: The deploy prototxt, if it has moved since the scorer was fitted.
        weights: The caffemodel, if it has moved.

    Example:
        >>> photo = "faces/synthetic0000/synthetic0000_0001.png"
        >>> match = facecaffe.verify(photo, photo, fitted="scorer.h5", aligned=True, far=0.01)
        >>> match.same, round(match.score, 3)
        (True, 1.0)
    """
    _require_one_way_to_align(mtcnn, aligned)

    from face_eval.result_files import ResultFiles
    from facecaffe.recognition import matching as tasks
    from facecaffe.recognition.photos import RecognizerChoice

    choice = RecognizerChoice(fitted, mtcnn, model, weights, gpu)
    return tasks.verify(choice, first, second, far, ResultFiles(json, csv, force))


@command
def identify(
    gallery: Input,
    photos: Sequence[Input],
    *,
    fitted: Input,
    mtcnn: Optional[Input] = None,
    aligned: bool = False,
    far: Fraction = 1e-2,
    model: Optional[Input] = None,
    weights: Optional[Input] = None,
    gpu: Optional[WholeNumber] = None,
    json: Optional[Output] = None,
    csv: Optional[Output] = None,
    force: bool = False,
    progress: bool = False,
) -> "IdentifiedPhotos":
    """Name the person in each photo from a gallery, or say "unknown".

    Give either `mtcnn` or `aligned`.

    Args:
        gallery: A folder with a folder for each person, or with photos that are named after them.
        photos: Photos, or folders of them.
        fitted: The scorer that fit_scorer saved. It names the model.
        mtcnn: Find and align the faces with the MTCNN models in this folder.
        aligned: The images are aligned faces already.
        far: The false accept rate: how often a stranger may be given a name.

    The model:
        model: The deploy prototxt, if it has moved since the scorer was fitted.
        weights: The caffemodel, if it has moved.

    Example:
        >>> photo = "faces/synthetic0003/synthetic0003_0001.png"
        >>> found = facecaffe.identify("faces", photo, fitted="scorer.h5", aligned=True)
        >>> found.people
        ['synthetic0003']
    """
    _require_one_way_to_align(mtcnn, aligned)

    from face_eval.result_files import ResultFiles
    from facecaffe.recognition import matching as tasks
    from facecaffe.recognition.photos import RecognizerChoice

    choice = RecognizerChoice(fitted, mtcnn, model, weights, gpu)
    return tasks.identify(choice, gallery, photos, far, ResultFiles(json, csv, force))


def _require_one_way_to_align(mtcnn: Optional[Path], aligned: bool) -> None:
    """Neither is assumed, since a model gives wrong answers for faces that are not aligned."""
    require_some(mtcnn=mtcnn, aligned=aligned)
    require_at_most_one(mtcnn=mtcnn, aligned=aligned)
