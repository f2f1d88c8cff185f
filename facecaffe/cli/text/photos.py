"""What fit_scorer and verify print."""

from __future__ import annotations

from typing import TYPE_CHECKING

from face_eval.matcher_fitting import FARS_IN_A_DECADE, FittedScorer
from facecaffe.cli.text.notes import print_notes
from facecaffe.cli.text.thresholds import print_threshold

if TYPE_CHECKING:  # fit_scorer needs no Caffe.
    from facecaffe.recognition.photos.verifying import PhotoMatch


def fit_scorer(fitted: FittedScorer) -> None:
    for point in fitted.operating_points[::FARS_IN_A_DECADE]:
        print_threshold(point)
    print_notes(fitted)
    print(f"{fitted.path}: {fitted.scorer} on the {fitted.fusion} fusion")


def verify(match: PhotoMatch) -> None:
    answer = "same person" if match.same else "different people"
    print(f"{answer} (score {match.score:.3f})")
    print_threshold(match.operating_point)
    print_notes(match)
