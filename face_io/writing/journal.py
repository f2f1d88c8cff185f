"""The arrays that a job has finished, kept until it writes its output from them."""

from __future__ import annotations

import io
from contextlib import closing
from pathlib import Path
from typing import Iterator, Sequence

import numpy as np

from face_io.writing.append_log import CHECKSUMS, AppendLog


class Journal:
    """Entries of one or more arrays each. Those that were appended before a kill survive it."""

    def __init__(self, path: Path) -> None:
        self._log = AppendLog(path, CHECKSUMS)

    def append(self, arrays: Sequence[np.ndarray]) -> None:
        content = io.BytesIO()
        for array in arrays:
            np.save(content, array, allow_pickle=False)
        with closing(self._log):
            self._log.append(content.getvalue())

    def __iter__(self) -> Iterator[list[np.ndarray]]:
        """Reading to the end also removes a last entry that is not whole."""
        for entry in self._log:
            content = io.BytesIO(entry)
            arrays = []
            while content.tell() < len(entry):
                arrays.append(np.load(content))
            yield arrays
