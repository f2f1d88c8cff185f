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
from typing import IO, cast


class Records:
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
        """The key and value at `position`. Raises OSError if the database cannot be read."""
        try:
            message = pickle.load(self._pipe)
        except (EOFError, pickle.UnpicklingError):
            message = "its reader process died"
        if isinstance(message, str):
            raise OSError(message)
        self.position += 1
        return message


def _stop(process: subprocess.Popen[bytes], owner: int) -> None:
    if os.getpid() == owner:  # A forked child leaves its parent's reader alone.
        with process:
            process.kill()


def _serve(folder: str, start: int, pipe: IO[bytes]) -> str:
    """Returns only with a problem."""
    import lmdb

    try:
        environment = lmdb.open(folder, readonly=True, lock=False)
        statistics = environment.stat()
        size = os.path.getsize(os.path.join(folder, "data.mdb"))
        if size < (environment.info()["last_pgno"] + 1) * statistics["psize"]:
            return "it is cut off. Copy or build it again."
        if not statistics["entries"]:
            return "it is empty"
        cursor = environment.begin().cursor()
        cursor.first()
        for _ in range(start % statistics["entries"]):
            cursor.next()
        while True:
            pickle.dump(cursor.item(), pipe)
            if not cursor.next():
                cursor.first()
    except lmdb.Error as error:
        return str(error)


if __name__ == "__main__":
    try:
        with open(1, "wb") as output:
            pickle.dump(_serve(sys.argv[1], int(sys.argv[2]), output), output)
    except BrokenPipeError:  # The net has gone.
        os._exit(0)
