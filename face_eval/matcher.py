"""A fitted scorer with its thresholds, and a record of the model whose features it takes."""

from __future__ import annotations

import decimal
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Iterable, Mapping, NamedTuple

import numpy as np

from face_eval.fusion import fuse, usual_fusion
from face_eval.leaks import check_unfitted, check_unseen
from face_eval.scorers.base import InnerProduct, Scorer
from face_eval.scorers.pca import Pca
from face_eval.scorers.storage import load_estimator, new_scorer, save_estimator
from face_io.calls import option
from face_io.errors import InputError
from face_io.features import Features, HasOrigin, require_same_origin
from face_io.h5 import NewH5, open_h5, read_attributes, set_attributes
from face_io.provenance.overlap import Overlaps
from face_io.provenance.training_record import TrainingRecord
from face_io.writing.staging import staged

FORMAT_VERSION = 1
_ROUNDING = 1e-6  # The stored rates are powers of ten, which a typed 0.001 may miss by a hair.


class OperatingPoint(NamedTuple):
    """A threshold, and what it did with the pairs of the people who set it.

    Attributes:
        threshold: A pair is accepted if its score is above this.
        far: The false accept rate: at most this share of pairs of two people were accepted.
        tar: The true accept rate: the share of pairs of one person that were accepted.
        wanted_far: The false accept rate that was asked for, for one pair.
        on_trained_people: Whether the model was trained on those people, so that the rates flatter.
    """

    threshold: float
    far: float
    tar: float
    wanted_far: float
    on_trained_people: bool


@dataclass(frozen=True)
class Matcher:
    """What fit_scorer saves.

    Attributes:
        scorer: It gives the score of two fused features.
        fusion: How an image's feature is joined with its mirror image's.
        rates: Rows of FAR, threshold and TAR, with the FAR falling. The rates are shares.
        origin: The model, preprocessing and aligner of the features that it was fitted on.
        name: What to call it in a message.
        record: The faces and people that it was fitted on.
    """

    scorer: Scorer
    fusion: str
    rates: np.ndarray
    origin: Mapping[str, Any]
    name: str = "the scorer"
    record: TrainingRecord | None = None

    @property
    def lowest_far(self) -> float:
        """The lowest false accept rate that was measured."""
        return float(self.rates[-1, 0])

    def threshold(self, far: float, comparisons: int = 1) -> OperatingPoint:
        """The loosest threshold at which a stranger's chance of matching any of that many faces
        is at most `far`. It raises if no rate so low was measured."""
        far_of_a_pair = far / comparisons
        for measured_far, threshold, tar in self.rates.tolist():
            if measured_far <= far_of_a_pair * (1 + _ROUNDING):
                on_trained_people = "overlap" in self.origin
                return OperatingPoint(
                    threshold, measured_far, tar, far_of_a_pair, on_trained_people
                )
        raise self._unsupported(far, comparisons)

    def _unsupported(self, far: float, comparisons: int) -> InputError:
        wanted = f"a false accept rate (FAR) of {far:g}"
        if comparisons > 1:
            wanted += f" among {comparisons:,} faces, which is {far / comparisons:.2g} for each,"
        remedy = "Fit a scorer on more people"
        lowest = _rounded_up(self.lowest_far * comparisons)
        if lowest < 1:
            remedy += f", or accept more strangers with {option('far', lowest)}"
        return InputError(
            f"{wanted} is below the lowest that {self.name} could measure: "
            f"{self.lowest_far:.2g}. {remedy}."
        )

    def require_model_of(self, features: HasOrigin) -> None:
        """Raise unless `features` come from the model and preprocessing that it was fitted for."""
        require_same_origin(self, features, "Fit a scorer on this model's features.", aligner=False)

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
            origin = read_attributes(file, FORMAT_VERSION)
            try:
                scorer = load_estimator(file["scorer"])
                fusion = origin.pop("fusion")
                rates = file["rates"][()]
            except KeyError:
                raise InputError(f"{path} is not a fitted scorer. fit_scorer makes one.") from None
            notes = [file["fitted_on"][()].tobytes()] if "fitted_on" in file else []
        return cls(scorer, fusion, rates, origin, str(path), TrainingRecord.from_notes(notes, path))


def _rounded_up(rate: float) -> float:
    """The rate in two digits, so that a user can type it."""
    context = decimal.Context(prec=2, rounding=decimal.ROUND_CEILING)
    return float(context.create_decimal(f"{rate:.6g}"))


def check_protocol(
    overlaps: Overlaps, tested: Features, fitted: Path | None, people: Iterable[str] | None = None
) -> None:
    """Neither the model nor the saved scorer may know these images, or these `people`."""
    if people is not None:
        people = list(people)  # Both checks go through them.
    check_unseen(overlaps, tested, tested.name, people)
    if not fitted:
        return
    record = Matcher.load(fitted).record
    if record:
        check_unfitted(overlaps, tested, people, fitted, record)


def scoring_for(
    stored: Features, fitted: Path | None, fusion: str | None, name: str = "cosine"
) -> tuple[np.ndarray, Scorer]:
    """The fused features (N x D), and the scorer saved in `fitted` or else the named one."""
    if fitted:
        features, scorer = _saved_scoring(stored, fitted, fusion)
    else:
        features = fuse(stored, fusion)
        scorer = new_scorer(name, stored, fusion or usual_fusion(stored))
    innermost = scorer.scorer if isinstance(scorer, Pca) else scorer
    if innermost.takes_raw_features:
        # Each face must be routed by its own pose, before a protocol pools several faces.
        routed, _ = scorer.embed(features)
        return routed, InnerProduct()
    return features, scorer


def _saved_scoring(stored: Features, fitted: Path, fusion: str | None) -> tuple[np.ndarray, Scorer]:
    matcher = Matcher.load(fitted)
    matcher.require_model_of(stored)
    if fusion not in (None, matcher.fusion):
        raise InputError(
            f"{fitted} was fitted with {option('fusion', matcher.fusion)}, not {fusion}"
        )
    features = fuse(stored, matcher.fusion)
    if isinstance(matcher.scorer, Pca) and features.shape[1] != len(matcher.scorer.mean_):
        raise InputError(
            f"{fitted} is for {len(matcher.scorer.mean_)} dimensions, not {features.shape[1]}"
        )
    return features, matcher.scorer
