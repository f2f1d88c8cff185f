"""LMDBs of Datum records, as Caffe's Data layer reads and `convert_imageset` writes them."""

from __future__ import annotations

import array
import functools
import json
import os
import re
from contextlib import suppress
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
from face_io.errors import InputError
from face_io.pixels.images import decode_image, shape_of
from face_io.versions import read_versioned_json
from face_io.writing.ownership import Layout

# Every record's label, so that opening a database of ours does not mean reading all of it.
_LABELS = "labels.npy"
_FINGERPRINTS, _ABOUT = "fingerprints.npy", "about.json"
_BYTES_PER_COMMIT = 8 << 20


def _key_prefix(index: int) -> bytes:
    return b"%08d_" % index


@functools.lru_cache(maxsize=None)
def _environment(folder: str, _version: object) -> Any:
    """py-lmdb refuses to open one database twice in a process."""
    try:
        return lmdb.open(os.fsencode(folder), readonly=True, lock=False, readahead=False)
    except lmdb.Error as error:
        raise InputError(f"cannot open the LMDB {error}. Is it complete?") from None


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


class LmdbFaces(FaceSet):
    def __init__(self, source: Path) -> None:
        self.source = source
        about = read_versioned_json(source / _ABOUT, FORMAT_VERSION)
        self.provenance = Provenance.from_stored(about or {})
        status = (source / "data.mdb").stat()
        self._identity = os.path.realpath(source), (status.st_ino, status.st_mtime_ns)
        environment = _environment(*self._identity)
        # Touching a page past the end of the file would kill the process with SIGBUS.
        if status.st_size < (environment.info()["last_pgno"] + 1) * environment.stat()["psize"]:
            raise InputError(f"{source}/data.mdb is cut off. Copy or build it again.")
        self._keys: np.ndarray | None = None
        self.labels = np.zeros(0)
        with suppress(OSError, ValueError, EOFError):  # It only spares a scan.
            self.labels = np.load(source / _LABELS)
        if len(self.labels) != environment.stat()["entries"]:
            self._scan(environment)
        if len(self.labels):
            self.shape = shape_of(self._read(0, gray=None)[0])

    def _scan(self, environment: Any) -> None:
        keys, labels = [], []
        with environment.begin() as transaction:
            for key, value in transaction.cursor():
                keys.append(key)
                labels.append(self._parse(key, value).label)
        self._keys, self.labels = np.array(keys), np.array(labels, np.int32)

    @property
    def paths(self) -> list[str]:
        with _environment(*self._identity).begin() as transaction:
            return list(map(_path_in, transaction.cursor().iternext(values=False)))

    def file_fingerprints(self) -> np.ndarray | None:
        with suppress(OSError, ValueError, EOFError):
            stored = np.load(Path(self._identity[0], _FINGERPRINTS))
            return stored if len(stored) == len(self) else None
        return None

    def _parse(self, key: bytes, value: bytes) -> caffe_pb2.Datum:
        try:
            return caffe_pb2.Datum.FromString(value)
        except DecodeError:
            raise InputError(f"{self.source}: record {key!r} is not a Caffe Datum") from None

    def _read(self, index: int, gray: bool | None = False) -> tuple[np.ndarray, str]:
        with _environment(*self._identity).begin() as transaction:
            cursor = transaction.cursor()
            cursor.set_range(_key_prefix(index) if self._keys is None else bytes(self._keys[index]))
            key, value = cursor.item()
        datum, name = self._parse(key, value), f"record {key.decode(errors='replace')}"
        if self._keys is None and datum.label != self.labels[index]:
            raise InputError(f"{self.source / _LABELS} is out of date. Delete it.")
        gray = gray if gray is None else self.shape[0] == 1
        return _image_in(datum, f"{self.source}: {name}", gray), name


class LmdbWriter(FaceWriter):
    layout = Layout(
        inside=("data.mdb", NAMES, MEAN),
        optional=(_LABELS, SKIPPED, _FINGERPRINTS, _ABOUT),
        volatile=("lock.mdb",),
    )

    def __init__(self, path: Path, final_path: Path) -> None:
        # py-lmdb 3 can be told, by the environment, to write a format that Caffe cannot read.
        old_format: dict[str, Any] = {"lib_version": 0} if lmdb.__version__ >= "3" else {}
        self._environment = lmdb.open(os.fsencode(path), metasync=False, lock=False, **old_format)
        self._path, self._final_path = path, final_path
        self._labels = array.array("i")
        self._pending: list[tuple[bytes, bytes]] = []
        self._pending_bytes = 0

    def written(self) -> Iterator[Record]:
        with self._environment.begin() as transaction:
            for key, value in transaction.cursor():
                datum, path = caffe_pb2.Datum.FromString(value), _path_in(key)
                self._labels.append(datum.label)
                image = _image_in(datum, path, datum.channels == 1)
                yield Record(path, datum.label, image.transpose(2, 0, 1), None)

    def append(self, records: Sequence[Record]) -> None:
        longest_key = self._environment.max_key_size()
        for path, label, planes, encoded, _ in records:
            channels, height, width = planes.shape
            datum = caffe_pb2.Datum(channels=channels, height=height, width=width, label=label)
            datum.data = encoded or planes.tobytes()
            datum.encoded = encoded is not None
            key = _key_prefix(len(self._labels)) + os.fsencode(path)
            self._pending.append((key[:longest_key], datum.SerializeToString()))
            self._pending_bytes += len(self._pending[-1][1])
            self._labels.append(label)
        if self._pending_bytes >= _BYTES_PER_COMMIT:
            self._commit()

    def _commit(self) -> None:
        while self._pending:
            try:
                with self._environment.begin(write=True) as transaction:
                    transaction.cursor().putmulti(self._pending, append=True)
                self._pending, self._pending_bytes = [], 0
            except lmdb.MapFullError:
                self._environment.set_mapsize(2 * self._environment.info()["map_size"])
            except lmdb.Error as error:
                raise OSError(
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
