"""A database's records in key order, round and round, read by a process of their own.

py-lmdb allows one handle per database and process, and scripts often open the one that their net
reads, to count its records.
"""

from __future__ import annotations

import os
import pickle
import subprocess
import sys
import weakref
from typing import IO, cast

from caffe.formats.databases import reading


class Records:
    """A stream of records without end, from number `start` on.

    `position` is the number of the next record. It goes on counting when the keys start again.
    `first_lap` is the position at which they first did so, if they have.
    """

    def __init__(self, folder: str, backend: str, start: int) -> None:
        self.position = start
        self.first_lap: int | None = None
        process = subprocess.Popen(
            [sys.executable, reading.__file__, folder, backend, str(start)],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            start_new_session=True,  # Ctrl-C is for the solver, which wants to snapshot first.
        )
        self._pipe = cast(IO[bytes], process.stdout)
        weakref.finalize(self, _stop, process, os.getpid())

    def take(self) -> reading.Record:
        """Return the next key and value. Raises OSError if the database cannot be read."""
        try:
            received = pickle.load(self._pipe)
        except (EOFError, pickle.UnpicklingError):
            raise OSError("its reader process died") from None
        if isinstance(received, OSError):
            raise received
        if received is None:
            self.first_lap = self.first_lap or self.position
            return self.take()
        self.position += 1
        return received


def _stop(process: subprocess.Popen[bytes], owner: int) -> None:
    if os.getpid() == owner:  # A forked child leaves its parent's reader alone.
        with process:
            process.terminate()
