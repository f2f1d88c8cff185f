"""What the user asks of train."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Callable

from facecaffe.training.driver.results import TrainingStep


@dataclass(frozen=True)
class TrainOptions:
    """train's arguments, apart from the solvers. Its docstring says what they mean."""

    pairs: Path | None
    images: Path | None
    model: Path | None
    weights: Path | None
    snapshot: Path | None
    every: int | None
    patience: int | None
    watch: str | None
    final_momentum: float | None
    callback: Callable[[TrainingStep], object] | None
    precision: str
    gpu: int | None
    allow_overlap: bool
