"""The files of a snapshot prefix."""

from __future__ import annotations

import os
import re
from dataclasses import dataclass
from pathlib import Path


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

    def snapshot_files(self) -> dict[Path, int]:
        """Return the weights and solver states that exist, each with its iteration."""
        start = re.escape(os.path.basename(self.text))
        pattern = re.compile(rf"{start}_iter_([0-9]+)\.(caffemodel|solverstate)(\.h5)?")
        files = {}
        for file in sorted(self.folder.iterdir()):
            found = pattern.fullmatch(file.name)
            if found and file.is_file():
                files[file] = int(found[1])
        return files

    def best_files(self) -> list[Path]:
        """Return the best weights and their record, as far as they exist."""
        files = [self.best_weights(as_h5=False), self.best_weights(as_h5=True), self.best_record]
        return [file for file in files if file.is_file()]


def is_solver_state(file: Path) -> bool:
    """Return whether the file has the name of a solver state, binary or HDF5."""
    return file.name.endswith((".solverstate", ".solverstate.h5"))
