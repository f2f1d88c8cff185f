"""A fitted scorer with its thresholds, and a record of the model whose features it takes."""

from __future__ import annotations

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Iterable, Mapping

import numpy as np

from face_eval.fusion import fuse, usual_fusion
from face_eval.leaks import check_unfitted, check_unseen, fitting_record
from face_eval.metrics.roc import percent, tar_at, threshold_at
from face_eval.scorers.base import InnerProduct, Scorer
from face_eval.scorers.pca import Pca
from face_eval.scorers.storage import load_estimator, new_scorer, save_estimator
from face_io.errors import InputError
from face_io.features import Features, require_same_origin
from face_io.h5 import NewH5, open_h5, plain_attributes, set_attributes
from face_io.lists.listing import indices_by_label
from face_io.provenance.overlap import Overlaps
from face_io.provenance.training_record import TrainingRecord
from face_io.writing.staging import staged

FORMAT_VERSION = 1
_FARS = 10 ** -np.arange(1, 8.01, 0.25)
_FEWEST_FALSE_ACCEPTS = 5  # A threshold set by fewer is mostly luck.
_MOST_FACES, _MOST_EACH = 5000, 20  # for the thresholds


@dataclass(frozen=True)
class Matcher:
    scorer: Scorer
    fusion: str
    rates: np.ndarray  # Rows of FAR, threshold and TAR, with the FAR falling.
    origin: Mapping[str, Any]
    name: str = "the scorer"
    record: TrainingRecord | None = None  # Of the faces that it was fitted on.

    def threshold(self, far: float) -> tuple[float, str]:
        """The loosest that keeps to `far` or, failing that, the strictest; and a line about it."""
        within = np.flatnonzero(self.rates[:, 0] <= far * (1 + 1e-6))
        rate, threshold, tar = self.rates[within[0] if len(within) else -1]
        people = (
            "people the model was trained on" if "overlap" in self.origin else "held-out people"
        )
        note = (
            f"Threshold {threshold:.3f}: on {people} it accepted {percent(tar)}% of true "
            f"pairs, and {rate:.2g} of the others"
        )
        return threshold, note + f". They were too few to measure a FAR of {far:.2g}" * (
            not len(within)
        )

    def save(self, path: Path, force: bool) -> None:
        with staged(path, force) as new, NewH5(new) as file:
            own = {"format_version": FORMAT_VERSION, "fusion": self.fusion}
            set_attributes(file, {**self.origin, **own})
            if self.record:
                file["fitted_on"] = np.frombuffer(self.record.as_note(), np.uint8)
            file["rates"] = self.rates
            save_estimator(self.scorer, file.create_group("scorer"))

    @classmethod
    def load(cls, path: Path) -> Matcher:
        with open_h5(path) as file:
            origin = plain_attributes(file, FORMAT_VERSION)
            notes = [file["fitted_on"][()].tobytes()] if "fitted_on" in file else []
            try:
                return cls(
                    load_estimator(file["scorer"]),
                    origin.pop("fusion"),
                    file["rates"][()],
                    origin,
                    str(path),
                    TrainingRecord.from_notes(notes, path),
                )
            except KeyError:
                raise InputError(
                    f"{path} is not a fitted scorer. fit_scorer.py makes one."
                ) from None


def fit_matcher(
    stored: Features,
    scorer: str,
    size: int | None,
    fusion: str | None,
    seed: int,
    overlaps: Overlaps,
) -> Matcher:
    """Half of the people fit the scorer, and the other half set the thresholds."""
    check_unseen(overlaps, stored, stored.name)
    fusion = fusion or usual_fusion(stored)
    features = fuse(stored, fusion)
    people = np.unique(stored.people(), return_inverse=True)[1]
    random = np.random.default_rng(seed)
    groups = indices_by_label(people)
    groups = sorted(
        (groups[index] for index in random.permutation(len(groups))), key=lambda own: len(own) < 2
    )
    if len(groups) < 4 or len(groups[1]) < 2:
        raise InputError(
            f"{stored.name} needs four people or more, a folder each, and two with two images"
        )
    held_out = np.concatenate([own[:_MOST_EACH] for own in groups[1::2]])[:_MOST_FACES]
    fitting = np.flatnonzero(~np.isin(people, people[held_out]))
    if size and size > min(features.shape[1], len(fitting) - 1):
        raise InputError(
            f"--pca is {size}, with {features.shape[1]} dimensions and {len(fitting):,} faces "
            "to fit on"
        )
    unfitted = new_scorer(scorer, stored, fusion)
    if size and unfitted.takes_raw_features:
        raise InputError(f"{scorer} takes the whole feature, so leave out --pca")
    fitted = Pca(size, unfitted).fit(features[fitting], people[fitting])

    above = np.triu(np.ones((len(held_out),) * 2, bool), 1)
    scores = fitted.all_scores(features[held_out], features[held_out])[above]
    same = (people[held_out][:, None] == people[held_out])[above]
    genuine, impostors = scores[same], np.sort(scores[~same])
    fars = [far for far in _FARS if far * len(impostors) >= _FEWEST_FALSE_ACCEPTS]
    if not fars:
        raise InputError(f"{stored.name} has too few faces to set a threshold. Give 30 or more.")
    rates = [
        (far, threshold_at(far, impostors, len(impostors)), tar_at(far, genuine, impostors))
        for far in fars
    ]
    files = {
        key: os.path.abspath(stored.origin[key])
        for key in ("model", "weights")
        if key in stored.origin
    }
    origin = {**stored.origin, **files}
    if overlaps.found:
        origin["overlap"] = str(overlaps.found[0])
    return Matcher(fitted, fusion, np.array(rates), origin, record=fitting_record(stored))


def check_protocol(
    overlaps: Overlaps, tested: Features, fitted: Path | None, people: Iterable[str] | None = None
) -> None:
    """Neither the model nor the saved scorer may know these images, or these `people`."""
    people = None if people is None else list(people)
    check_unseen(overlaps, tested, tested.name, people)
    if fitted and (record := Matcher.load(fitted).record):
        check_unfitted(overlaps, tested, people, fitted, record)


def scoring_for(
    stored: Features, fitted: Path | None, fusion: str | None, name: str = "cosine"
) -> tuple[np.ndarray, Scorer]:
    """The fused features, and the saved scorer or else the named one."""
    if fitted:
        features, scorer = _saved_scoring(stored, fitted, fusion)
    else:
        features, scorer = (
            fuse(stored, fusion),
            new_scorer(name, stored, fusion or usual_fusion(stored)),
        )
    if getattr(scorer, "scorer", scorer).takes_raw_features:
        return scorer.embed(features)[0], InnerProduct()  # Each face is routed before any pooling.
    return features, scorer


def _saved_scoring(stored: Features, fitted: Path, fusion: str | None) -> tuple[np.ndarray, Scorer]:
    matcher = Matcher.load(fitted)
    require_same_origin(matcher, stored, "Fit a scorer on this model's features.", aligner=False)
    if fusion not in (None, matcher.fusion):
        raise InputError(f"{fitted} was fitted with --fusion {matcher.fusion}, not {fusion}")
    features = fuse(stored, matcher.fusion)
    if isinstance(matcher.scorer, Pca) and features.shape[1] != len(matcher.scorer.mean_):
        raise InputError(
            f"{fitted} is for {len(matcher.scorer.mean_)} dimensions, not {features.shape[1]}"
        )
    return features, matcher.scorer
