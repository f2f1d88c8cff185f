"""What to build, and how."""

from __future__ import annotations

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Sequence

from face_io.errors import InputError

PIXEL_RANGES = {"0:1": ((0.0,), 1 / 255), "-1:1": ((127.5,), 1 / 127.5)}  # The mean and the scale.


@dataclass(frozen=True)
class BuildSettings:
    root: Path
    output: Path
    list: Path | None = None
    resize: tuple[int, int] | None = None
    gray: bool = False
    encoded: bool = False
    val: Path | None = None
    val_list: Path | None = None
    val_fraction: float = 0.05
    shuffle: bool = True
    seed: int = 0
    force: bool = False
    allow_overlap: bool = False
    landmarks: Path | None = None
    pixels: str = "0:1"

    def outputs(self) -> Sequence[Path]:
        if self.val and os.path.realpath(self.val) == os.path.realpath(self.output):
            raise InputError(f"--val needs a name of its own, not {self.val}")
        if (
            self.val
            and Path(os.path.realpath(self.output)) in Path(os.path.realpath(self.val)).parents
        ):
            raise InputError(f"{self.val} lies inside {self.output}. Put them side by side.")
        return [self.output, *([self.val] if self.val else [])]
