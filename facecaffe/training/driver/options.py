"""What the user asks of train."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Callable, Sequence

from facecaffe.training.driver.results import TrainingStep


@dataclass(frozen=True)
class TrainOptions:
    """train's arguments, apart from the solvers. Its docstring says what they mean."""

    pairs: Path | None
    images: Path | None
    verify_on: Sequence[Path]
    model: Path | None
    weights: Path | None
    snapshot: Path | None
    resume: bool
    every: int | None
    patience: int | None
    watch: str | None
    final_momentum: float | None
    callback: Callable[[TrainingStep], object] | None
    precision: str
    gpu: int | None
    allow_overlap: bool
    require_face_eval: Callable[[], None]  # It raises if a user's file has taken that name.

    def for_the_record(self) -> dict[str, object]:
        """Return those that a run's record keeps as they were given."""
        return {
            "pairs": self.pairs and str(self.pairs),
            "images": self.images and str(self.images),
            "verify_on": [str(named) for named in self.verify_on] or None,
            "model": self.model and str(self.model),
            "watch": self.watch,
            "every": self.every,
            "patience": self.patience,
            "allow_overlap": self.allow_overlap or None,
        }
