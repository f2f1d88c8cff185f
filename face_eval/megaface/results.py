"""What megaface_eval gives, and what its JSON file holds."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, Sequence

import numpy as np

from face_io.results import Result


@dataclass(frozen=True)
class DistractorScores:
    """The figures among one set of distractors. Rates are shares.

    Attributes:
        distractors: The size of the set.
        cmc: Entry k - 1 is the share of the genuine pairs whose mate has rank k or better.
        tar_at_far: For each false accept rate, the true accept rate, or None if it is unmeasurable.
        ranks: Each genuine pair's rank, ordered by the person's name, the probe and the mate.
            A rank past the CMC's end is given as one more than that end.
    """

    distractors: int
    cmc: list[float] = field(repr=False)
    tar_at_far: dict[float, float | None]
    ranks: np.ndarray = field(repr=False)

    def headline_ranks(self) -> dict[int, float]:
        """The rates at rank 1, at rank 10 and at the CMC's end."""
        longest = len(self.cmc)
        return {rank: self.cmc[rank - 1] for rank in sorted({1, min(10, longest), longest})}

    def record(self) -> dict[str, Any]:
        """The figures that are single values."""
        record: dict[str, Any] = {"distractors": self.distractors}
        for rank, rate in self.headline_ranks().items():
            record[f"rank{rank}"] = rate
        for far, tar in self.tar_at_far.items():
            record[f"tar_at_far_{far:g}"] = tar
        return record


@dataclass(frozen=True, repr=False)
class MegaFaceScores(Result):
    """Identification and verification among distractors. Its rows are the sets of distractors.

    Attributes:
        rank1: The share of the genuine pairs whose mate outranks all of the largest set.
        distractors: The size of that set.
        tar_at_far: For each false accept rate, the true accept rate against that set. Both are
            shares, and None stands for unmeasurable.
        cmc: For that set, entry k - 1 is the share of the mates that have rank k or better.
        by_size: The figures for each set, from the smallest.
    """

    rank1: float
    distractors: int
    tar_at_far: dict[float, float | None]
    cmc: list[float] = field(repr=False)
    by_size: list[DistractorScores] = field(repr=False)
    notes: Sequence[str] = ()

    def rows(self) -> list[dict[str, Any]]:
        return [scores.record() for scores in self.by_size]


def as_json(by_size: Sequence[DistractorScores], notes: Sequence[str]) -> dict[str, Any]:
    """The figures of the largest set stand at the top."""
    records = [{**scores.record(), "cmc": scores.cmc} for scores in by_size]
    return {**records[-1], "by_size": records, "notes": notes}
