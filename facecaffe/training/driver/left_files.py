"""A run's files, which a later run in the same folder moves aside and takes the names of."""

from __future__ import annotations

from pathlib import Path
from typing import NamedTuple


class LeftFile(NamedTuple):
    """A file as a run left it."""

    path: Path
    version: tuple[int, int] | None  # Its size and its time, which a move or a kept copy retains.

    @classmethod
    def at(cls, path: Path) -> LeftFile:
        return cls(path, _version_of(path))

    def place_now(self) -> Path:
        """Return where it lies now. If it is nowhere to be found, that is where it was left."""
        moved = sorted(self.path.parent.glob("earlier-run-*"))
        for place in [self.path, *(folder / self.path.name for folder in moved)]:
            if _version_of(place) == self.version:
                return place
        return self.path


def _version_of(path: Path) -> tuple[int, int] | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_size, status.st_mtime_ns
