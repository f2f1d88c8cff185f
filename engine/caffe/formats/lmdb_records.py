"""An LMDB's records in key order, round and round, read by a process of their own.

py-lmdb allows one handle per database and process, and scripts often open the one that their net
reads, to count its records. This file is also that process's program.
"""

from __future__ import annotations

import os
import pickle
import subprocess
import sys
import weakref
from typing import IO, TYPE_CHECKING, cast

if TYPE_CHECKING:
    import lmdb


class Records:
    """A stream of records without end, from number `start` on.

    `position` is the number of the next record. It goes on counting when the keys start again.
    """

    def __init__(self, folder: str, start: int) -> None:
        self.position = start
        process = subprocess.Popen(
            [sys.executable, __file__, folder, str(start)],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            start_new_session=True,  # Ctrl-C is for the solver, which wants to snapshot first.
        )
        self._pipe = cast(IO[bytes], process.stdout)
        weakref.finalize(self, _stop, process, os.getpid())

    def take(self) -> tuple[bytes, bytes]:
        """Return the next key and value. Raises OSError if the database cannot be read."""
        try:
            received = pickle.load(self._pipe)
        except (EOFError, pickle.UnpicklingError):
            raise OSError("its reader process died") from None
        if isinstance(received, OSError):
            raise received
        self.position += 1
        return received


def _stop(process: subprocess.Popen[bytes], owner: int) -> None:
    if os.getpid() == owner:  # A forked child leaves its parent's reader alone.
        with process:
            process.kill()


def _open_at(folder: str, start: int) -> lmdb.Cursor:
    """Return a cursor on record number `start`, counted round and round."""
    import lmdb

    environment = lmdb.open(folder, readonly=True, lock=False)
    statistics = environment.stat()
    pages = environment.info()["last_pgno"] + 1
    if os.path.getsize(os.path.join(folder, "data.mdb")) < pages * statistics["psize"]:
        raise lmdb.Error("it is cut off. Copy or build it again.")
    if not statistics["entries"]:
        raise lmdb.Error("it is empty")
    cursor = environment.begin().cursor()
    cursor.first()
    for _ in range(start % statistics["entries"]):
        cursor.next()
    return cursor


def _serve(folder: str, start: int, pipe: IO[bytes]) -> None:
    """Send records down the pipe for ever, or until there is an error to send instead."""
    import lmdb

    try:
        cursor = _open_at(folder, start)
        while True:
            pickle.dump(cursor.item(), pipe)
            if not cursor.next():
                cursor.first()
    except lmdb.Error as error:
        pickle.dump(OSError(str(error)), pipe)


if __name__ == "__main__":
    try:
        with open(sys.stdout.fileno(), "wb") as output:
            _serve(sys.argv[1], int(sys.argv[2]), output)
    except BrokenPipeError:  # The net has gone.
        os._exit(0)
