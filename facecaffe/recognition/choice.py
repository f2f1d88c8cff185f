"""Which model to run, and how."""

from __future__ import annotations

import argparse
from dataclasses import dataclass, fields
from pathlib import Path


@dataclass(frozen=True)
class ModelChoice:
    """Settings left at None come from the deploy file."""

    model: Path
    weights: Path
    blob: str | None = None
    mean: tuple[float, ...] | None = None
    scale: float | None = None
    rgb: bool | None = None
    patch: str | None = None
    precision: str = "float32"
    gpu: int | None = None
    batch_size: int | None = None

    @classmethod
    def from_arguments(cls, arguments: argparse.Namespace) -> ModelChoice:
        return cls(
            **{f.name: getattr(arguments, f.name) for f in fields(cls) if f.name in arguments}
        )
