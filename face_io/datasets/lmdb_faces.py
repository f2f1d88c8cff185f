"""LMDBs of Datum records, as Caffe's Data layer reads and `convert_imageset` writes them."""

from __future__ import annotations

import array
import functools
import json
import os
import re
import weakref
from pathlib import Path
from typing import Any, Iterator, Sequence

import lmdb
import numpy as np
from google.protobuf.message import DecodeError

from caffe.proto import caffe_pb2
from face_io.datasets.base import (
    FORMAT_VERSION,
    MEAN,
    NAMES,
    SKIPPED,
    FaceSet,
    FaceWriter,
    Provenance,
    Record,
)
from face_io.errors import FileError, InputError
from face_io.pixels.images import decode_image, shape_of
from face_io.versions import read_versioned_json
from face_io.writing.ownership import Layout

# Every record's label, so that opening a database of ours does not mean reading all of it.
_LABELS = "labels.npy"
_FINGERPRINTS = "fingerprints.npy"
_ABOUT = "about.json"
_BYTES_PER_COMMIT = 8 << 20

# py-lmdb refuses to open one database twice in a process, so readers share it. It closes with the
# last of them, so that the user can then open it.
_open_databases: weakref.WeakValueDictionary[tuple[str, int, int], Any]
_open_databases = weakref.WeakValueDictionary()


def _key_prefix(index: int) -> bytes:
    return b"%08d_" % index


def _open_for_reading(folder: Path) -> Any:
    status = (folder / "data.mdb").stat()
    identity = (str(folder), status.st_ino, status.st_mtime_ns)
    database = _open_databases.get(identity)
    if database is not None:
        return database
    try:
        database = lmdb.open(os.fsencode(folder), readonly=True, lock=False, readahead=False)
    except lmdb.Error as error:
        raise InputError(f"cannot open the LMDB {error}. Is it complete?") from None
    _open_databases[identity] = database
    return database


def _path_in(key: bytes) -> str:
    return os.fsdecode(re.sub(rb"^\d{8,}_", b"", key))


def _image_in(datum: caffe_pb2.Datum, name: str, gray: bool | None) -> np.ndarray:
    if datum.encoded:
        return decode_image(datum.data, name, gray)
    shape = datum.channels, datum.height, datum.width
    values: np.ndarray = np.frombuffer(datum.data, np.uint8)
    if not values.size:
        values = np.array(datum.float_data, np.float32)
    if not values.size or values.size != shape[0] * shape[1] * shape[2]:
        raise InputError(f"{name} holds {values.size} values for shape {shape}")
    return values.reshape(shape).transpose(1, 2, 0)


def _datum_of(record: Record) -> caffe_pb2.Datum:
    channels, height, width = record.planes.shape
    datum = caffe_pb2.Datum(channels=channels, height=height, width=width, label=record.label)
    datum.data = record.encoded or record.planes.tobytes()
    datum.encoded = record.encoded is not None
    return datum


class LmdbFaces(FaceSet):
    """The faces in an LMDB. Without a `labels.npy`, opening it reads every record."""

    def __init__(self, source: Path) -> None:
        self.source = source
        self._folder = source.resolve()
        about = read_versioned_json(source / _ABOUT, FORMAT_VERSION)
        self.provenance = Provenance.from_stored(about or {})
        self._require_whole()
        self._keys: np.ndarray | None = None  # Known only from a scan. Ours follow from the index.
        stored = self._stored_array(_LABELS)
        self.labels = self._scan() if stored is None else stored
        if len(self.labels):
            first, _ = self._read_as(0, gray=None)
            self.shape = shape_of(first)

    @functools.cached_property
    def _database(self) -> Any:
        return _open_for_reading(self._folder)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_database"}

    def _require_whole(self) -> None:
        """Touching a page past the end of the file would kill the process with SIGBUS."""
        pages = self._database.info()["last_pgno"] + 1
        if (self._folder / "data.mdb").stat().st_size < pages * self._database.stat()["psize"]:
            raise InputError(f"{self.source}/data.mdb is cut off. Copy or build it again.")

    def _stored_array(self, name: str) -> np.ndarray | None:
        """The array in that file of the folder, if it has a value for every record."""
        try:
            stored: np.ndarray = np.load(self._folder / name)
        except (OSError, ValueError, EOFError):
            return None
        return stored if len(stored) == self._database.stat()["entries"] else None

    def _scan(self) -> np.ndarray:
        """Note every record's key, and return their labels."""
        keys = []
        labels = []
        with self._database.begin() as transaction:
            for key, value in transaction.cursor():
                keys.append(key)
                labels.append(self._parse(key, value).label)
        self._keys = np.array(keys)
        return np.array(labels, np.int32)

    @property
    def paths(self) -> list[str]:
        with self._database.begin() as transaction:
            return list(map(_path_in, transaction.cursor().iternext(values=False)))

    def file_fingerprints(self) -> np.ndarray | None:
        return self._stored_array(_FINGERPRINTS)

    def _parse(self, key: bytes, value: bytes) -> caffe_pb2.Datum:
        try:
            return caffe_pb2.Datum.FromString(value)
        except DecodeError:
            raise InputError(f"{self.source}: record {key!r} is not a Caffe Datum") from None

    def _read(self, index: int) -> tuple[np.ndarray, str]:
        return self._read_as(index, gray=self.shape[0] == 1)

    def _read_as(self, index: int, gray: bool | None) -> tuple[np.ndarray, str]:
        start = _key_prefix(index) if self._keys is None else bytes(self._keys[index])
        with self._database.begin() as transaction:
            cursor = transaction.cursor()
            cursor.set_range(start)
            key, value = cursor.item()
        datum = self._parse(key, value)
        if self._keys is None and datum.label != self.labels[index]:
            raise InputError(f"{self.source / _LABELS} is out of date. Delete it.")
        name = f"record {key.decode(errors='replace')}"
        return _image_in(datum, f"{self.source}: {name}", gray), name


class LmdbWriter(FaceWriter):
    """Writes an LMDB. What it has committed survives a kill."""

    layout = Layout(
        inside=("data.mdb", NAMES, MEAN),
        optional=(_LABELS, SKIPPED, _FINGERPRINTS, _ABOUT),
        volatile=("lock.mdb",),
    )

    def __init__(self, path: Path, final_path: Path) -> None:
        # py-lmdb 3 can be told, by the environment, to write a format that Caffe cannot read.
        old_format: dict[str, Any] = {"lib_version": 0} if lmdb.__version__ >= "3" else {}
        self._environment = lmdb.open(os.fsencode(path), metasync=False, lock=False, **old_format)
        self._path = path
        self._final_path = final_path
        self._labels = array.array("i")
        self._pending: list[tuple[bytes, bytes]] = []
        self._pending_bytes = 0

    def written(self) -> Iterator[Record]:
        with self._environment.begin() as transaction:
            for key, value in transaction.cursor():
                datum = caffe_pb2.Datum.FromString(value)
                path = _path_in(key)
                self._labels.append(datum.label)
                image = _image_in(datum, path, datum.channels == 1)
                yield Record(path, datum.label, image.transpose(2, 0, 1), None)

    def append(self, records: Sequence[Record]) -> None:
        longest_key = self._environment.max_key_size()
        for record in records:
            key = _key_prefix(len(self._labels)) + os.fsencode(record.path)
            value = _datum_of(record).SerializeToString()
            self._pending.append((key[:longest_key], value))
            self._pending_bytes += len(value)
            self._labels.append(record.label)
        if self._pending_bytes >= _BYTES_PER_COMMIT:
            self._commit()

    def _commit(self) -> None:
        while self._pending:
            try:
                with self._environment.begin(write=True) as transaction:
                    transaction.cursor().putmulti(self._pending, append=True)
                self._pending = []
                self._pending_bytes = 0
            except lmdb.MapFullError:
                self._environment.set_mapsize(2 * self._environment.info()["map_size"])
            except lmdb.Error as error:
                raise FileError(
                    f"cannot write {self._final_path}: {error}. If the disk is full, free some "
                    "space; the same command resumes."
                ) from None

    def finish(self, fingerprints: np.ndarray, provenance: Provenance) -> None:
        self._commit()
        np.save(self._path / _FINGERPRINTS, fingerprints)
        (self._path / _ABOUT).write_text(json.dumps(provenance.to_store()))
        np.save(self._path / _LABELS, np.array(self._labels, np.int32))

    def close(self) -> None:
        self._environment.close()
