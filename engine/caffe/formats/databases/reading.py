"""A database's records in key order. Reading changes nothing, and any number may read at once.

This file is also the program of the process behind `stream.Records`. So that it starts quickly,
it imports nothing of the package, and its errors are OSErrors.
"""

from __future__ import annotations

import errno
import fcntl
import os
import pickle
import shutil
import signal
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from itertools import islice
from pathlib import Path
from typing import IO, Any

Record = tuple[bytes, bytes]  # This is a key and its value.
# This takes a number, counted round and round, and gives the records from there to the last.
Scan = Callable[[int], Iterator[Record]]

TITLES = {"lmdb": "LMDB", "leveldb": "LevelDB"}
_TELLTALE_FILES = {"lmdb": "data.mdb", "leveldb": "CURRENT"}


def import_plyvel() -> Any:
    """Return the library for LevelDB, which is optional."""
    try:
        import plyvel  # type: ignore[import-untyped]
    except ImportError as error:
        raise OSError(
            f"LevelDB needs the library plyvel ({error}). "
            'Install it with `pip install "facecaffe[leveldb]"`, or use an LMDB.'
        ) from None
    return plyvel


def opened(folder: str, backend: str) -> AbstractContextManager[Scan]:
    """Open the database for the length of a `with` block."""
    if not os.path.isdir(folder):
        raise OSError("there is no such folder")
    kinds = [kind for kind, name in _TELLTALE_FILES.items() if Path(folder, name).exists()]
    if not kinds:
        raise OSError(f"the folder has no file {_TELLTALE_FILES[backend]}")
    if backend not in kinds:
        raise OSError(
            f"it is in the format of {TITLES[kinds[0]]}. Say `backend: {kinds[0].upper()}` "
            f"in a Data layer, or -backend={kinds[0]} to a program."
        )
    return _opened_lmdb(folder) if backend == "lmdb" else _opened_leveldb(folder)


@contextmanager
def _opened_lmdb(folder: str) -> Iterator[Scan]:
    import lmdb

    def scan(start: int) -> Iterator[Record]:
        with environment.begin() as transaction:
            cursor = transaction.cursor()
            cursor.first()
            for _ in range(start % statistics["entries"]):
                cursor.next()
            yield from cursor

    try:
        with lmdb.open(os.fsencode(folder), readonly=True, lock=False) as environment:
            statistics = environment.stat()
            pages = environment.info()["last_pgno"] + 1
            if Path(folder, "data.mdb").stat().st_size < pages * statistics["psize"]:
                raise OSError("it is cut off. Copy or build it again.")
            if not statistics["entries"]:
                raise OSError("it is empty")
            yield scan
    except lmdb.Error as error:
        raise OSError(str(error)) from None


@contextmanager
def _opened_leveldb(folder: str) -> Iterator[Scan]:
    plyvel = import_plyvel()

    def scan(start: int) -> Iterator[Record]:
        keys = database.iterator(include_value=False)
        count = sum(1 for _ in islice(keys, start))
        first_key = next(keys, None)
        if first_key is not None:
            return database.iterator(start=first_key, verify_checksums=True)
        if not count:
            raise OSError("it is empty")
        return scan(start % count)

    try:
        with (
            _safe_from_writers(Path(folder)),
            _private_view(Path(folder)) as view,
            plyvel.DB(os.fsencode(view), paranoid_checks=True) as database,
        ):
            yield scan
    except plyvel.Error as error:
        reason = error.args[0]
        raise OSError(os.fsdecode(reason)) from None


@contextmanager
def _safe_from_writers(folder: Path) -> Iterator[None]:
    """Share LevelDB's own lock, since whoever opens the database in the usual way may change it."""
    with ExitStack() as stack:
        try:
            lock = stack.enter_context(open(folder / "LOCK", "rb"))
            fcntl.lockf(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except OSError as error:
            # Any other error means that the file is missing, or that the disk has no locks.
            if error.errno in (errno.EAGAIN, errno.EACCES):
                raise OSError("a program or a script has it open. Close it there first.") from None
        yield


@contextmanager
def _private_view(folder: Path) -> Iterator[Path]:
    """Yield a temporary folder that holds the same database, mostly as links.

    LevelDB cannot open a folder without locking it against all others and writing to it.
    """
    numbered = [file for file in folder.absolute().iterdir() if file.stem.isdecimal()]
    numbered.sort(key=lambda file: int(file.stem))
    with tempfile.TemporaryDirectory(prefix="leveldb-") as name:
        view = Path(name)
        for file in [folder / "CURRENT", *folder.glob("MANIFEST-*")]:
            shutil.copyfile(file, view / file.name)
        for table in numbered:
            if table.suffix in (".ldb", ".sst"):
                (view / table.name).symlink_to(table)
        # LevelDB numbers its new files after the last log that it has replayed. An empty log that
        # comes after every table, and before the real logs, keeps it from writing through a link.
        unused = max((int(file.stem) for file in numbered), default=0) + 1
        (view / f"{unused:06}.log").touch()
        logs = [file for file in numbered if file.suffix == ".log"]
        for number, log in enumerate(logs, unused + 1):
            (view / f"{number:06}.log").symlink_to(log)
        yield view


def _serve(folder: str, backend: str, start: int, pipe: IO[bytes]) -> None:
    """Send records down the pipe for ever, with None after the last, or else send the error."""
    try:
        with opened(folder, backend) as scan:
            while True:
                for record in scan(start):
                    pickle.dump(record, pipe)
                pickle.dump(None, pipe)
                start = 0
    except BrokenPipeError:
        raise
    except OSError as error:
        pickle.dump(error, pipe)
        pipe.flush()


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())  # This lets the temporary folder go.
    output = open(sys.stdout.fileno(), "wb")  # noqa: SIM115
    with suppress(BrokenPipeError, SystemExit):  # The net has gone.
        _serve(sys.argv[1], sys.argv[2], int(sys.argv[3]), output)
    os._exit(0)  # An orderly exit would wait until someone reads what is left in the buffer.
