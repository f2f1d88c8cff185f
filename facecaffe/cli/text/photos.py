"""What fit_scorer, verify, identify and cluster print."""

from __future__ import annotations

from typing import TYPE_CHECKING

from tabulate import tabulate

from face_eval.matcher_fitting import FARS_IN_A_DECADE, FittedScorer
from face_eval.metrics.roc import percent
from facecaffe.cli.text.notes import print_notes

if TYPE_CHECKING:  # fit_scorer needs no Caffe.
    from face_eval.matcher import OperatingPoint
    from facecaffe.recognition.albums.clustering import PhotoClusters
    from facecaffe.recognition.matching import IdentifiedPhotos, PhotoMatch


def fit_scorer(fitted: FittedScorer) -> None:
    for point in fitted.operating_points[::FARS_IN_A_DECADE]:
        _print_threshold(point)
    print_notes(fitted)
    print(f"{fitted.path}: {fitted.scorer} on the {fitted.fusion} fusion")


def verify(match: PhotoMatch) -> None:
    answer = "same person" if match.same else "different people"
    print(f"{answer} (score {match.score:.3f})")
    _print_threshold(match.operating_point)


def identify(identified: IdentifiedPhotos) -> None:
    text_columns = [0, 1, 3]  # A person may be called 007.
    print(tabulate(identified.rows(), "keys", floatfmt=".3f", disable_numparse=text_columns))
    print()
    _print_threshold(identified.operating_point)
    _print_other_notes(identified)


def _print_threshold(point: OperatingPoint) -> None:
    people = "people the model was trained on" if point.on_trained_people else "held-out people"
    line = (
        f"Threshold {point.threshold:.3f}: on {people} it accepted {percent(point.tar)}% of true "
        f"pairs, and {point.far:.2g} of the others"
    )
    if not point.is_strict_enough:
        line += f". They were too few to measure a FAR of {point.wanted_far:.2g}"
    print(line)


def _print_other_notes(result: IdentifiedPhotos | PhotoClusters) -> None:
    """The threshold's line has said what its own notes would."""
    said = result.operating_point.notes()
    for note in result.notes:
        if note not in said:
            print(note)
