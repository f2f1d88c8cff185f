"""What deepid2 returns."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, Sequence

from face_eval.verification.results import VerificationScores
from face_io.results import Result


class PatchVector(NamedTuple):
    """One of the two features that a patch's net gives: of the face, or of its mirror image."""

    patch: str
    mirrored: bool


@dataclass(frozen=True, repr=False)
class DeepId2System(Result):
    """The nets that deepid2 trained, the vectors that it selected, and how they scored.

    Its rows are the best single vector, the first group, and all groups fused by an SVM. That
    last row is missing if there is only one group.

    Attributes:
        accuracy: The headline accuracy on the pairs, from 0 to 1. Each fold is scored by the row
            that its training folds favour.
        stderr: Its standard error.
        patches: The patches that have a net.
        fitted_faces: The number of faces that selection, PCA and Joint Bayesian used.
        weights: Each patch's caffemodel. Its deploy.prototxt lies beside it.
        groups: Each group's vectors, as (patch, mirrored), in the order of their selection.
        scores: All the figures, as lfw_eval gives them.
    """

    accuracy: float
    stderr: float
    patches: list[str]
    fitted_faces: int
    weights: dict[str, Path] = field(repr=False)
    groups: list[list[PatchVector]] = field(repr=False)
    scores: VerificationScores = field(repr=False)
    notes: Sequence[str] = ()

    def rows(self) -> list[dict[str, Any]]:
        return self.scores.rows()
