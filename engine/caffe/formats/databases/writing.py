"""A new database, which has its name only once it is whole."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from caffe.errors import CaffeError
from caffe.formats.databases.reading import TITLES, Record, import_plyvel

Put = Callable[[bytes, bytes], None]

_BYTES_PER_COMMIT = 8 << 20
_LONGEST_LMDB_KEY = 511


@contextmanager
def created(folder: str, backend: str) -> Iterator[Put]:
    """Yield a function that adds a key and its value. The keys must come in rising order.

    As in Caffe, an existing database is neither replaced nor added to.
    """
    final = Path(os.path.realpath(folder))
    try:
        if final.exists() and (final.is_file() or any(final.iterdir())):
            raise OSError("it exists already. Delete it, or choose another name.")
        if not final.parent.is_dir():
            raise OSError(f"there is no folder {final.parent}")
        with tempfile.TemporaryDirectory(prefix=f"{final.name}.partial-", dir=final.parent) as work:
            partial = Path(work, "database")
            with (_new_lmdb if backend == "lmdb" else _new_leveldb)(partial) as put:
                yield put
            partial.rename(final)
    except OSError as error:
        raise CaffeError(f"cannot write the {TITLES[backend]} {folder}: {error}") from None


@contextmanager
def _new_lmdb(folder: Path) -> Iterator[Put]:
    import lmdb

    pending: list[Record] = []
    pending_bytes = 0

    def commit() -> None:
        while pending:
            try:
                with environment.begin(write=True) as transaction:
                    _, added = transaction.cursor().putmulti(pending, append=True)
            except lmdb.MapFullError:
                environment.set_mapsize(2 * environment.info()["map_size"])
                continue
            if added < len(pending):
                raise OSError("its keys are not in rising order")
            pending.clear()

    def put(key: bytes, value: bytes) -> None:
        nonlocal pending_bytes
        if len(key) > _LONGEST_LMDB_KEY:
            raise OSError(f"the key {os.fsdecode(key)} is over {_LONGEST_LMDB_KEY} bytes long")
        pending.append((key, value))
        pending_bytes += len(value)
        if pending_bytes >= _BYTES_PER_COMMIT:
            commit()
            pending_bytes = 0

    # py-lmdb 3 can be told, by the environment, to write a format that Caffe cannot read.
    old_format: dict[str, Any] = {"lib_version": 0} if lmdb.__version__ >= "3" else {}
    try:
        with lmdb.open(
            os.fsencode(folder), map_size=1 << 28, sync=False, **old_format
        ) as environment:
            yield put
            commit()
            environment.sync(True)
    except lmdb.Error as error:
        raise OSError(str(error)) from None


@contextmanager
def _new_leveldb(folder: Path) -> Iterator[Put]:
    plyvel = import_plyvel()
    try:
        with plyvel.DB(os.fsencode(folder), create_if_missing=True) as database:
            yield database.put
        # Opening it again moves the log into a table on disk, which each reader would have to do.
        plyvel.DB(os.fsencode(folder)).close()
    except plyvel.Error as error:
        raise OSError(os.fsdecode(error.args[0])) from None
