"""What fit_scorer does: half of the people fit a scorer, and the other half set its thresholds."""

from __future__ import annotations

import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Sequence

import numpy as np

from face_eval.fusion import fuse, usual_fusion
from face_eval.leaks import check_unseen, fitting_record
from face_eval.matcher import Matcher, OperatingPoint
from face_eval.metrics.roc import tar_at, threshold_at
from face_eval.scorers.base import Scorer
from face_eval.scorers.pca import Pca
from face_eval.scorers.storage import new_scorer
from face_io.calls import option
from face_io.errors import InputError
from face_io.features import Features, read_features
from face_io.lists.listing import indices_by_label
from face_io.provenance.overlap import Overlaps
from face_io.results import FileResult
from face_io.writing.ownership import check_free

FARS_IN_A_DECADE = 4
_FARS = 10 ** -np.arange(1, 8.01, 1 / FARS_IN_A_DECADE)
_FEWEST_FALSE_ACCEPTS = 5  # A threshold set by fewer is mostly luck.
# All pairs of the held-out faces are scored at once, and no one person should dominate them.
_MOST_HELD_OUT = 5000
_MOST_HELD_OUT_EACH = 20


@dataclass(frozen=True, repr=False)
class FittedScorer(FileResult):
    """What fit_scorer saved. Its rows are the thresholds, with their rates as shares.

    Attributes:
        path: Its file, which verify, identify and cluster take as `fitted`.
        scorer: The kind of scorer.
        fusion: How an image's feature is joined with its mirror image's.
        lowest_far: The lowest false accept rate that there were enough faces to measure.
        operating_points: Each threshold with its false and true accept rates, loosest first.
    """

    path: Path
    scorer: str
    fusion: str
    lowest_far: float
    operating_points: list[OperatingPoint] = field(repr=False)
    notes: Sequence[str] = ()

    def rows(self) -> list[dict[str, Any]]:
        return [
            {"far": point.far, "threshold": point.threshold, "tar": point.tar}
            for point in self.operating_points
        ]


def fit_to_file(
    features: Path,
    out: Path,
    scorer: str,
    size: int | None,
    fusion: str | None,
    seed: int,
    overlaps: Overlaps,
    force: bool,
) -> FittedScorer:
    """Fit a matcher on a feature file, and save it."""
    check_free(out, force)
    matcher = fit_matcher(read_features(features), scorer, size, fusion, seed, overlaps)
    matcher.save(out, force)
    points = [matcher.threshold(far) for far in matcher.rates[:, 0].tolist()]
    return FittedScorer(out, scorer, matcher.fusion, points[-1].far, points, overlaps.lines())


def fit_matcher(
    stored: Features,
    scorer: str,
    size: int | None,
    fusion: str | None,
    seed: int,
    overlaps: Overlaps,
) -> Matcher:
    """`size` is the number of dimensions after PCA. Without it the features are only centred."""
    check_unseen(overlaps, stored, stored.name)
    fusion = fusion or usual_fusion(stored)
    features = fuse(stored, fusion)
    _, people = np.unique(stored.people(), return_inverse=True)
    held_out = _held_out_rows(people, seed, stored.name)
    fitting = np.flatnonzero(~np.isin(people, people[held_out]))

    dimensions = features.shape[1]
    if size and size > min(dimensions, len(fitting) - 1):
        raise InputError(
            f"{option('pca')} is {size}, with {dimensions} dimensions and "
            f"{len(fitting):,} faces to fit on"
        )
    unfitted = new_scorer(scorer, stored, fusion)
    if size and unfitted.takes_raw_features:
        raise InputError(f"{scorer} takes the whole feature, so leave out {option('pca')}")
    fitted = Pca(size, unfitted).fit(features[fitting], people[fitting])

    rates = _measure_rates(fitted, features[held_out], people[held_out])
    if not len(rates):
        raise InputError(f"{stored.name} has too few faces to set a threshold. Give 30 or more.")
    return Matcher(fitted, fusion, rates, _origin(stored, overlaps), record=fitting_record(stored))


def _held_out_rows(people: np.ndarray, seed: int, name: str) -> np.ndarray:
    """The rows of every second person, in a random order of the people."""
    rows_by_person = indices_by_label(people)
    order = np.random.default_rng(seed).permutation(len(rows_by_person))
    shuffled = [rows_by_person[person] for person in order]
    # Only people with two images give true pairs, so they are dealt out first, to both halves.
    with_pairs = [rows for rows in shuffled if len(rows) >= 2]
    alone = [rows for rows in shuffled if len(rows) < 2]
    if len(shuffled) < 4 or len(with_pairs) < 2:
        raise InputError(
            f"{name} needs four people or more, a folder each, and two with two images"
        )
    held_out = [rows[:_MOST_HELD_OUT_EACH] for rows in (with_pairs + alone)[1::2]]
    return np.concatenate(held_out)[:_MOST_HELD_OUT]


def _measure_rates(scorer: Scorer, features: np.ndarray, people: np.ndarray) -> np.ndarray:
    """Rows of FAR, threshold and TAR, for each FAR that the pairs of these faces can measure."""
    each_pair_once = np.triu(np.ones((len(people), len(people)), bool), 1)
    scores = scorer.all_scores(features, features)[each_pair_once]
    is_same = (people[:, None] == people)[each_pair_once]
    genuine = scores[is_same]
    impostors = np.sort(scores[~is_same])
    rates = []
    for far in _FARS:
        if far * len(impostors) >= _FEWEST_FALSE_ACCEPTS:
            threshold = threshold_at(far, impostors, len(impostors))
            rates.append((far, threshold, tar_at(far, genuine, impostors)))
    return np.array(rates)


def _origin(stored: Features, overlaps: Overlaps) -> dict[str, Any]:
    """The model's files get whole paths, since the scorer may be used from any folder."""
    origin = dict(stored.origin)
    for key in ("model", "weights"):
        if key in origin:
            origin[key] = os.path.abspath(origin[key])
    if overlaps.found:
        origin["overlap"] = str(overlaps.found[0])
    return origin
