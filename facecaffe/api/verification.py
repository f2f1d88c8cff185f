"""Scoring a model on pairs of faces."""

from pathlib import Path
from typing import TYPE_CHECKING, Any, Optional, Sequence, Union

from typing_extensions import Annotated

from face_io.calls import option
from face_io.errors import ArgumentError
from face_io.scoring_names import FUSION_NAMES, SCORER_NAMES
from facecaffe.calling.arguments import require_some, require_together
from facecaffe.calling.decorator import command
from facecaffe.calling.kinds import (
    Input,
    Numbers,
    Output,
    PcaSettings,
    PositiveFloat,
    PositiveInt,
    RunningPrecision,
    Runtime,
    Sizes,
    WholeNumber,
    input_or,
    inputs_or,
    one_of,
)

if TYPE_CHECKING:
    from face_eval.energy import EnergyProfile
    from face_eval.verification.results import CfpScores, VerificationScores
    from face_eval.verification.rows import Choices

_PAIR_ROWS = "Iterable[Sequence[Any]] | ArrayLike"
PairsInput = Annotated[Any, input_or("rows of (first, second, same)", _PAIR_ROWS)]
CfpInput = Annotated[Any, input_or("a dict of pairs", f"Mapping[str, {_PAIR_ROWS}]")]
Models = Annotated[Any, inputs_or("arrays", "Embeddings | ArrayLike | Mapping[str, ArrayLike]")]
FusionOrAll = Annotated[str, one_of([*FUSION_NAMES, "all"])]
ScorerName = Annotated[str, one_of(SCORER_NAMES)]


@command
def lfw_eval(
    pairs: PairsInput,
    *,
    features: Optional[Models] = None,
    model: Optional[Input] = None,
    weights: Optional[Input] = None,
    images: Optional[Input] = None,
    fusion: Sequence[FusionOrAll] = (),
    row: Sequence[str] = (),
    pca: PcaSettings = ("auto",),
    sweep: Optional[Sizes] = None,
    scorer: ScorerName = "cosine",
    fit_on: Optional[Models] = None,
    details: bool = False,
    show_folds: bool = False,
    report: Optional[Output] = None,
    blob: Optional[str] = None,
    rgb: Optional[bool] = None,
    mean: Optional[Numbers] = None,
    scale: Optional[PositiveFloat] = None,
    patch: Optional[str] = None,
    batch_size: Optional[PositiveInt] = None,
    precision: RunningPrecision = "float32",
    calibration: Optional[Input] = None,
    runtime: Optional[Runtime] = None,
    gpu: Optional[WholeNumber] = None,
    allow_overlap: bool = False,
    progress: bool = False,
    json: Optional[Output] = None,
    csv: Optional[Output] = None,
    force: bool = False,
) -> "VerificationScores":
    """Score face verification on pairs of images, by LFW's ten-fold protocol.

    Give `features`, or `images` for a model to run on. A file such as insightface's lfw.bin holds
    its images, and needs neither. Whatever is fitted or chosen for a fold (mean, PCA and its size,
    scorer, threshold, the headline's row) comes from the other folds.

    Args:
        pairs: A pairs file, such as LFW's pairs.txt or insightface's lfw.bin. Python may also give
            rows of (first, second, same), with names or row numbers. Their folds are ten runs of
            consecutive pairs, unless a fourth value gives each pair's fold.
        features: Feature files, of the models a, b and so on. Python may also give an N x D array,
            a mapping from name to vector, or Embeddings.
        fusion: How to combine an image's feature with its mirror image's, with a row for each.
            It is concat if not given, or original where there are no mirrors.
        row: Further rows, as expressions such as 'concat(min(a, a.mirror), b)', 'svm(a, b)' or
            'select(5)'.
        pca: A row for each of these: a size, none, or auto, which chooses in the training folds.
        sweep: The sizes for auto to choose among, such as 8:384:8. Without `fusion` or `row`,
            each fusion gets a row. In Python, that is range(8, 385, 8).
        scorer: How two features are compared.
        fit_on: Other people's features, for each model, on which to fit the PCA and the scorer.
        details: Add EER, AUC and TAR to the rows.
        show_folds: Add each fold's accuracy to the rows.
        report: Write an HTML page with the curves and, given `images`, the wrong pairs' pictures.

    Example:
        >>> result = facecaffe.lfw_eval("pairs.txt", features="test.h5", pca=["none", 16])
        >>> result.fold_count, 0.5 < result.accuracy <= 1
        (10, True)
        >>> [row["pca"] for row in result.rows()]
        ['none', 16]
        >>> vectors = [[1.0, 0.1], [0.9, 0.0], [0.0, 1.0]]
        >>> facecaffe.lfw_eval([(0, 1, True), (0, 2, False)] * 10, features=vectors).accuracy
        1.0
    """
    _require_features_or_model(features, model, weights, _source_of_images(pairs, images))
    choices = _choices(fusion, row, pca, sweep, scorer)

    from face_io.models.store import model_files
    from facecaffe.recognition.choice import ModelChoice
    from facecaffe.recognition.pair_evaluation import PairEvaluation

    choice = None
    if features is None or model:
        choice = ModelChoice(
            *model_files(model, weights),
            blob,
            mean,
            scale,
            rgb,
            patch,
            precision,
            gpu,
            batch_size,
            runtime,
            calibration,
        )
    evaluation = PairEvaluation(
        features=features,
        fit_on=fit_on,
        model=choice,
        images=images,
        choices=choices,
        details=details,
        show_folds=show_folds,
        allow_overlap=allow_overlap,
        json=json,
        csv=csv,
        report=report,
        force=force,
    )
    return evaluation.score_pairs(pairs)


@command
def cfp_eval(
    protocol: CfpInput,
    *,
    features: Optional[Models] = None,
    model: Optional[Input] = None,
    weights: Optional[Input] = None,
    images: Optional[Input] = None,
    fusion: Sequence[FusionOrAll] = (),
    row: Sequence[str] = (),
    pca: PcaSettings = ("auto",),
    sweep: Optional[Sizes] = None,
    scorer: ScorerName = "cosine",
    fit_on: Optional[Models] = None,
    details: bool = False,
    show_folds: bool = False,
    report: Optional[Output] = None,
    blob: Optional[str] = None,
    rgb: Optional[bool] = None,
    mean: Optional[Numbers] = None,
    scale: Optional[PositiveFloat] = None,
    patch: Optional[str] = None,
    batch_size: Optional[PositiveInt] = None,
    precision: RunningPrecision = "float32",
    calibration: Optional[Input] = None,
    runtime: Optional[Runtime] = None,
    gpu: Optional[WholeNumber] = None,
    allow_overlap: bool = False,
    progress: bool = False,
    json: Optional[Output] = None,
    csv: Optional[Output] = None,
    force: bool = False,
) -> "CfpScores":
    """Score CFP's frontal-frontal and frontal-profile protocols, as lfw_eval scores pairs.

    Give `features`, or `images` for a model to run on.

    Args:
        protocol: CFP's Protocol folder. Python may also give a dict with the pairs of "FF" and of
            "FP", each as lfw_eval takes them.
        features: Feature files, of the models a, b and so on. Python may also give an N x D array,
            a mapping from name to vector, or Embeddings.
        fusion: How to combine an image's feature with its mirror image's, with a row for each.
            It is concat if not given, or original where there are no mirrors.
        row: Further rows, as expressions such as 'concat(min(a, a.mirror), b)', 'svm(a, b)' or
            'select(5)'.
        pca: A row for each of these: a size, none, or auto, which chooses in the training folds.
        sweep: The sizes for auto to choose among, such as 8:384:8. Without `fusion` or `row`,
            each fusion gets a row. In Python, that is range(8, 385, 8).
        scorer: How two features are compared.
        fit_on: Other people's features, for each model, on which to fit the PCA and the scorer.
        details: Changes nothing here, since CFP's rows always have EER, AUC and TAR.
        show_folds: Add each fold's accuracy to the rows.
        report: Write an HTML page with the curves and, given `images`, the wrong pairs' pictures.

    Example:
        >>> vectors = [[1.0, 0.1], [0.9, 0.0], [0.0, 1.0], [0.7, 0.3]]
        >>> frontal = [(0, 1, True), (0, 2, False)] * 10
        >>> profile = [(0, 3, True), (2, 3, False)] * 10
        >>> result = facecaffe.cfp_eval({"FF": frontal, "FP": profile}, features=vectors)
        >>> result.frontal_accuracy, result.accuracy
        (1.0, 1.0)
    """
    _require_features_or_model(features, model, weights, images)
    choices = _choices(fusion, row, pca, sweep, scorer)

    from face_io.models.store import model_files
    from facecaffe.recognition.choice import ModelChoice
    from facecaffe.recognition.pair_evaluation import PairEvaluation

    choice = None
    if features is None or model:
        choice = ModelChoice(
            *model_files(model, weights),
            blob,
            mean,
            scale,
            rgb,
            patch,
            precision,
            gpu,
            batch_size,
            runtime,
            calibration,
        )
    evaluation = PairEvaluation(
        features=features,
        fit_on=fit_on,
        model=choice,
        images=images,
        choices=choices,
        details=True,
        show_folds=show_folds,
        allow_overlap=allow_overlap,
        json=json,
        csv=csv,
        report=report,
        force=force,
    )
    return evaluation.score_cfp(protocol)


@command
def energy(
    *,
    out: Output,
    model: Optional[Input] = None,
    weights: Optional[Input] = None,
    heads: Sequence[str] = (),
    pairs: Optional[PairsInput] = None,
    images: Optional[Input] = None,
    keep: Sequence[PositiveInt] = (),
    blob: Optional[str] = None,
    rgb: Optional[bool] = None,
    mean: Optional[Numbers] = None,
    scale: Optional[PositiveFloat] = None,
    patch: Optional[str] = None,
    batch_size: Optional[PositiveInt] = None,
    precision: RunningPrecision = "float32",
    calibration: Optional[Input] = None,
    runtime: Optional[Runtime] = None,
    gpu: Optional[WholeNumber] = None,
    allow_overlap: bool = False,
    progress: bool = False,
    json: Optional[Output] = None,
    csv: Optional[Output] = None,
    force: bool = False,
) -> "EnergyProfile":
    """Plot how much each task's classifier uses each dimension of the feature.

    With `pairs` and `images`, it adds verification accuracy against the number of dimensions kept.

    Args:
        out: The picture to write, as PNG, SVG or PDF.
        heads: The classifiers' layers, with that of identity first. A net from make_prototxt names
            its own.
        pairs: A pairs file. One such as lfw.bin needs no `images`. Python may also give rows of
            (first, second, same), with names.
        keep: The numbers of dimensions to try: each tenth if not given.

    Example:
        >>> profile = facecaffe.energy(
        ...     model="run/deploy.prototxt",
        ...     weights="run/snapshot_iter_20.caffemodel",
        ...     heads=["fc6"],
        ...     out="energy.png",
        ... )
        >>> profile.energy["fc6"].shape
        (128,)
    """
    require_together(pairs=pairs, images=_source_of_images(pairs, images))

    from face_io.models.store import model_files
    from facecaffe.recognition.choice import ModelChoice
    from facecaffe.recognition.energy_job import EnergyJob

    choice = ModelChoice(
        *model_files(model, weights),
        blob,
        mean,
        scale,
        rgb,
        patch,
        precision,
        gpu,
        batch_size,
        runtime,
        calibration,
    )
    job = EnergyJob(choice, out, heads, pairs, images, keep, allow_overlap, json, csv, force)
    return job.run()


def _source_of_images(pairs: Any, images: Optional[Path]) -> Optional[Path]:
    """The folder of the images, or the pairs' own file if that holds them."""
    from face_io.packed.pair_file import is_packed_pairs

    if isinstance(pairs, Path) and pairs.suffix == ".rec":
        raise ArgumentError(
            f"{pairs} is a training set, for import_faces. Give lfw.bin or the like."
        )
    if not is_packed_pairs(pairs):
        return images
    if images:
        raise ArgumentError(f"{pairs} holds its own images. Leave out {option('images')}.")
    return Path(pairs)


def _require_features_or_model(
    features: Any, model: Optional[Path], weights: Optional[Path], images: Optional[Path]
) -> None:
    """`images` may also come with `features` alone, for the report's pictures."""
    if weights:
        require_together(model=model, weights=weights)
    if model:
        require_together(model=model, images=images)
    require_some(features=features, images=images)


def _choices(
    fusions: Sequence[str],
    expressions: Sequence[str],
    pca: Sequence[Union[int, str]],
    sweep: Optional[Sequence[int]],
    scorer: str,
) -> "Choices":
    if sweep and list(pca) != ["auto"]:
        raise ArgumentError(f"give only one of {option('pca')} and {option('sweep')}")

    from face_eval.verification.rows import AUTO_SIZES, Choices

    if "all" in fusions or (sweep and not fusions and not expressions):
        fusions = FUSION_NAMES
    return Choices(fusions, expressions, pca, sweep or AUTO_SIZES, scorer)
