"""The files of a snapshot prefix."""

from __future__ import annotations

import math
import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Iterable

_SNAPSHOT_NAME = re.compile(
    r"(?P<prefix>.*)_iter_(?P<iteration>[0-9]+)\.(caffemodel|solverstate)(\.h5)?", re.DOTALL
)
RECORD_ENDING = "_record.jsonl"


@dataclass(frozen=True)
class Prefix:
    """A solver's snapshot_prefix.

    As in Caffe, names are made by adding to `text`, which may end in a slash or be empty.

    >>> Prefix("run/face").snapshot(500, as_h5=False)
    ('run/face_iter_500.caffemodel', 'run/face_iter_500.solverstate')
    """

    text: str

    @property
    def folder(self) -> Path:
        """The folder that holds the snapshots."""
        return Path(f"{self.text}_iter").parent

    def snapshot(self, iteration: int, as_h5: bool) -> tuple[str, str]:
        """Return the names of the weights and of the solver's state at that iteration."""
        stem = f"{self.text}_iter_{iteration}"
        ending = ".h5" if as_h5 else ""
        return f"{stem}.caffemodel{ending}", f"{stem}.solverstate{ending}"

    def best_weights(self, as_h5: bool) -> Path:
        """Return the name under which the weights that scored best are kept."""
        ending = ".h5" if as_h5 else ""
        return Path(f"{self.text}_best.caffemodel{ending}")

    @property
    def best_record(self) -> Path:
        """The name of the file that says how well the best weights scored."""
        return Path(f"{self.text}_best.json")

    @property
    def record(self) -> Path:
        """The name of the file with the run's settings and history."""
        return Path(f"{self.text}{RECORD_ENDING}")

    @property
    def events(self) -> Path:
        """The name of the run's folder for TensorBoard, which takes each folder for one run."""
        return Path(f"{self.text}_tensorboard")

    def record_patterns(self) -> list[str]:
        """Return glob patterns for the files that hold the run's history."""
        return [f"{self.record.as_posix()}*", f"{self.events.as_posix()}/*"]

    def record_files(self) -> list[Path]:
        """Return the record and the folder for TensorBoard, as far as they exist."""
        return [path for path in (self.record, self.events) if path.exists()]

    def snapshot_files(self) -> dict[Path, int]:
        """Return the weights and solver states that exist, each with its iteration."""
        start = os.path.basename(self.text)
        files = {}
        for file in sorted(self.folder.iterdir()):
            found = _SNAPSHOT_NAME.fullmatch(file.name)
            if found and found["prefix"] == start and file.is_file():
                files[file] = int(found["iteration"])
        return files

    def best_files(self) -> list[Path]:
        """Return the best weights and their record, as far as they exist."""
        files = [self.best_weights(as_h5=False), self.best_weights(as_h5=True), self.best_record]
        return [file for file in files if file.is_file()]


def prefix_of_snapshot(file: Path) -> Prefix | None:
    """Return the prefix that a snapshot has where it lies now, or None if it was renamed."""
    found = _SNAPSHOT_NAME.fullmatch(str(file))
    return Prefix(found["prefix"]) if found else None


def is_solver_state(file: Path) -> bool:
    """Return whether the file has the name of a solver state, binary or HDF5."""
    return file.name.endswith((".solverstate", ".solverstate.h5"))


def latest(files: Iterable[Path]) -> Path | None:
    """Return the snapshot of the highest iteration, or None if there are no files.

    A file without an iteration in its name, such as the best weights, comes after all snapshots.
    """
    return max(files, key=_iteration_or_last, default=None)


def _iteration_or_last(file: Path) -> float:
    found = _SNAPSHOT_NAME.fullmatch(file.name)
    return int(found["iteration"]) if found else math.inf
