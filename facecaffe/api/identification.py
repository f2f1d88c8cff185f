"""Scoring a model at finding a person among many."""

from pathlib import Path
from typing import TYPE_CHECKING, Any, Optional, Sequence

from typing_extensions import Annotated

from face_io.calls import option
from face_io.errors import ArgumentError
from face_io.scoring_names import FUSION_NAMES
from facecaffe.calling.arguments import require_at_most_one, require_some
from facecaffe.calling.decorator import command
from facecaffe.calling.kinds import (
    Fraction,
    Input,
    Kind,
    Output,
    PositiveInt,
    WholeNumber,
    input_or,
    one_of,
)

if TYPE_CHECKING:
    from face_eval.megaface.devkit import BinConversion
    from face_eval.megaface.results import MegaFaceScores
    from face_eval.protocols.identification import GalleryScores
    from face_eval.protocols.ijba import IjbaScores


def _column_or_labels(value: Any) -> Any:
    if isinstance(value, str) and not value:
        raise ValueError
    return value


FeaturesInput = Annotated[
    Any, input_or("arrays", "Embeddings | ArrayLike | Mapping[str, ArrayLike]")
]
ColumnOrLabels = Annotated[
    Any, Kind("a column's name, or a label for each probe", _column_or_labels, "str | ArrayLike")
]
Fusion = Annotated[str, one_of(FUSION_NAMES)]
UnfittedScorer = Annotated[str, one_of(["cosine", "routing"])]


@command
def megaface_eval(
    *,
    probes: FeaturesInput,
    distractors: FeaturesInput,
    fusion: Optional[Fusion] = None,
    probe_list: Optional[Input] = None,
    distractor_lists: Sequence[Input] = (),
    probe_noise: Optional[Input] = None,
    distractor_noise: Optional[Input] = None,
    max_rank: PositiveInt = 100,
    far: Sequence[Fraction] = (1e-6,),
    allow_mixed: bool = False,
    allow_overlap: bool = False,
    seed: WholeNumber = 0,
    progress: bool = False,
    json: Optional[Output] = None,
    csv: Optional[Output] = None,
    force: bool = False,
) -> "MegaFaceScores":
    """Score MegaFace: rank-k by the number of distractors, and TAR at a FAR of one in a million.

    The figures are exact, and the distractors are streamed.

    Args:
        probes: A feature file, with a folder per person. Python may also give Embeddings with
            their people, or a mapping from such paths to vectors.
        distractors: A feature file of other people. Python may also give an N x D array.
        fusion: How to combine an image's feature with its mirror image's. It is concat if not
            given, or original where there are no mirrors.
        max_rank: The length of the cumulative match curve.
        far: The false accept rates at which to give the true accept rate.
        allow_mixed: Accept probes and distractors from two models, preprocessings or aligners.

    The devkit's lists:
        probe_list: The probes and their people, as in facescrub_features_list.json.
        distractor_lists: A list for each set of distractors. Without these, the sets are random
            ones of 10, 100 and so on.
        probe_noise: The probes to replace by their person's mean, as in facescrub_noises.txt.
        distractor_noise: The distractors to leave out, as in megaface_noises.txt.

    Example:
        >>> probes = {"Ann/1": [1, 0.1], "Ann/2": [1, 0], "Bo/1": [0, 1], "Bo/2": [-1, 1]}
        >>> result = facecaffe.megaface_eval(probes=probes, distractors=[[0.1, 1], [1, -1]])
        >>> result.rank1, result.distractors
        (0.75, 2)
    """
    if not far:
        raise ArgumentError(f"{option('far')} is empty. Give at least one.")

    from face_eval.megaface.evaluation import MegaFace
    from face_eval.result_files import ResultFiles
    from face_io.provenance.overlap import Overlaps
    from facecaffe.recognition.byte_products import byte_product

    overlaps = Overlaps(allow_overlap)
    evaluation = MegaFace(
        probes=probes,
        distractors=distractors,
        fusion=fusion,
        probe_list=probe_list,
        distractor_lists=distractor_lists,
        probe_noise=probe_noise,
        distractor_noise=distractor_noise,
        max_rank=max_rank,
        fars=far,
        allow_mixed=allow_mixed,
        seed=seed,
        overlaps=overlaps,
        byte_products=byte_product,
    )
    return evaluation.run(ResultFiles(json, csv, force, overlaps))


@command
def megaface_bin(
    source: FeaturesInput,
    out: Output,
    *,
    ending: str,
    fusion: Optional[Fusion] = None,
    progress: bool = False,
    force: bool = False,
) -> "BinConversion":
    """Convert between a feature file and the MegaFace devkit's .bin files, one for each image.

    If `source` is a folder it is read, and `out` becomes a feature file. Otherwise `out` becomes a
    folder of .bin files.

    Args:
        source: A feature file, or a folder of .bin files. Python may also give a mapping from name
            to vector, or Embeddings with names.
        out: The folder or the feature file to write.
        ending: What follows each image's full name, such as _mine.bin.
        fusion: How to combine an image's feature with its mirror image's. It is concat if not
            given, or original where there are no mirrors.

    Example:
        >>> facecaffe.megaface_bin("test.h5", "bins", ending="_mine.bin").images
        200
        >>> facecaffe.megaface_bin("bins", "back.h5", ending="_mine.bin").dimensions
        256
    """
    from face_eval.megaface.devkit import export_bins, import_bins

    if isinstance(source, Path) and source.is_dir():
        return import_bins(source, out, ending, force)
    return export_bins(source, out, ending, fusion, force)


@command
def ijba_eval(
    protocol: Input,
    *,
    features: FeaturesInput,
    fitted: Optional[Input] = None,
    scorer: UnfittedScorer = "cosine",
    fusion: Optional[Fusion] = None,
    allow_overlap: bool = False,
    json: Optional[Output] = None,
    csv: Optional[Output] = None,
    force: bool = False,
) -> "IjbaScores":
    """Score IJB-A's 1:1 and 1:N protocols, over all the splits that are there.

    Args:
        protocol: The folder that holds IJB-A_11_sets, IJB-A_1N_sets or both.
        features: A feature file whose paths are SUBJECT_ID/FILE. Python may also give a mapping
            from such names to vectors, or Embeddings with names.
        fitted: A scorer from fit_scorer, in place of `scorer`.
        scorer: How two templates are compared.
        fusion: How to combine an image's feature with its mirror image's. It is concat if not
            given, or original where there are no mirrors.

    Example:
        >>> result = facecaffe.ijba_eval("IJB-A", features="ijba.h5")  # doctest: +SKIP
        >>> result.tar, result.rank1  # doctest: +SKIP
    """
    _require_one_scorer(fitted, scorer)

    from face_eval.protocols.ijba import evaluate_ijba
    from face_eval.result_files import ResultFiles
    from face_io.provenance.overlap import Overlaps

    overlaps = Overlaps(allow_overlap)
    files = ResultFiles(json, csv, force, overlaps)
    return evaluate_ijba(protocol, features, fitted, scorer, fusion, overlaps, files)


@command
def gallery_eval(
    *,
    features: Optional[FeaturesInput] = None,
    gallery: Optional[FeaturesInput] = None,
    probes: Optional[FeaturesInput] = None,
    multi_pie: bool = False,
    labels: Optional[Input] = None,
    by: Optional[ColumnOrLabels] = None,
    max_rank: PositiveInt = 100,
    fitted: Optional[Input] = None,
    scorer: UnfittedScorer = "cosine",
    fusion: Optional[Fusion] = None,
    allow_overlap: bool = False,
    json: Optional[Output] = None,
    csv: Optional[Output] = None,
    force: bool = False,
) -> "GalleryScores":
    """Score identification of probes against a gallery, overall and by pose or another label.

    Give `features`, and either `gallery` or `multi_pie`. In Python, the gallery and the probes may
    be the vectors themselves instead, each as Embeddings with people, or a mapping from paths.

    Args:
        features: A feature file of the gallery and the probes. Python may also give a mapping from
            name to vector, or Embeddings with names.
        gallery: The list of the enrolled images.
        probes: The list of the images to identify: all the others if not given.
        multi_pie: Take Multi-PIE's usual protocol from the images' names.
        labels: A table with the column path, and perhaps person.
        by: The column of `labels` to break the figures down by, such as pose. In Python, where
            the probes are vectors, it is a label for each of them.
        max_rank: The length of the cumulative match curve.
        fitted: A scorer from fit_scorer, in place of `scorer`.
        scorer: How two features are compared.
        fusion: How to combine an image's feature with its mirror image's. It is concat if not
            given, or original where there are no mirrors.

    Example:
        >>> gallery = {"Ann/1.jpg": [1, 0], "Bo/1.jpg": [0, 1]}
        >>> probes = {"Ann/2.jpg": [1, 0.2], "Bo/2.jpg": [0.2, 1], "Bo/3.jpg": [1, 0.9]}
        >>> result = facecaffe.gallery_eval(gallery=gallery, probes=probes, by=[0, 0, 90])
        >>> [(row["group"], round(row["rank1"], 2)) for row in result.rows()]
        [('all', 0.67), ('0', 1.0), ('90', 0.0)]
    """
    _require_one_scorer(fitted, scorer)
    require_some(gallery=gallery, multi_pie=multi_pie)
    require_at_most_one(gallery=gallery, multi_pie=multi_pie)
    require_at_most_one(probes=probes, multi_pie=multi_pie)
    require_at_most_one(labels=labels, multi_pie=multi_pie)
    if _is_in_memory(gallery) or _is_in_memory(probes):
        _require_two_arrays(features, gallery, probes, labels, by)
    elif features is None:
        raise ArgumentError(f"give {option('features')}")
    elif by is not None and not (labels and isinstance(by, str)):
        raise ArgumentError(f"{option('by')} needs {option('labels')}, and names a column of it")

    from face_eval.protocols.identification import GalleryEvaluation
    from face_eval.result_files import ResultFiles
    from face_io.provenance.overlap import Overlaps

    overlaps = Overlaps(allow_overlap)
    evaluation = GalleryEvaluation(
        features, gallery, probes, multi_pie, labels, by, fitted, scorer, fusion, max_rank
    )
    return evaluation.run(overlaps, ResultFiles(json, csv, force, overlaps))


def _require_one_scorer(fitted: Optional[Path], scorer: str) -> None:
    if fitted and scorer != "cosine":
        raise ArgumentError(f"give only one of {option('fitted')} and {option('scorer')}")


def _is_in_memory(given: Any) -> bool:
    return given is not None and not isinstance(given, Path)


def _require_two_arrays(
    features: Any, gallery: Any, probes: Any, labels: Optional[Path], by: Any
) -> None:
    if features is not None or not (_is_in_memory(gallery) and _is_in_memory(probes)):
        raise ArgumentError(
            f"either {option('gallery')} and {option('probes')} are both vectors, "
            f"or they are files that list images in {option('features')}"
        )
    if labels or isinstance(by, str):
        raise ArgumentError(
            f"vectors take no {option('labels')}. Give their people in facecaffe.Embeddings, "
            f"and a label for each probe as {option('by')}."
        )
