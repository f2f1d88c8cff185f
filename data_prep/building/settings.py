"""What to build, and how."""

from __future__ import annotations

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Sequence

from face_io.calls import option
from face_io.errors import ArgumentError


@dataclass(frozen=True)
class BuildSettings:
    """The arguments of build_lmdb and build_h5, whose docstrings say what each one means."""

    root: Path
    output: Path
    list: Path | None
    resize: tuple[int, int] | None
    gray: bool
    val: Path | None
    val_list: Path | None
    val_fraction: float
    shuffle: bool
    seed: int
    force: bool
    allow_overlap: bool
    # Only one of the two builders has each of these.
    encoded: bool = False
    landmarks: Path | None = None
    pixels: str = ""

    @property
    def has_keypoints(self) -> bool:
        """Whether points are given: in `landmarks`, or in a table that stands in for `root`."""
        return self.landmarks is not None or self.root.is_file()

    def outputs(self) -> Sequence[Path]:
        """The training set, and then the validation set if there is to be one."""
        if self.val is None:
            return [self.output]
        training = Path(os.path.realpath(self.output))
        validation = Path(os.path.realpath(self.val))
        if validation == training:
            raise ArgumentError(f"{option('val')} needs a name of its own, not {self.val}")
        if training in validation.parents:
            raise ArgumentError(f"{self.val} lies inside {self.output}. Put them side by side.")
        return [self.output, self.val]
