"""Keeps compiled nets between runs. Whatever goes wrong here costs only time.

An entry is one file: a checksum, the length of its facts, the facts as JSON, and a payload. It
appears by a rename, so processes need no lock: two that miss at once each write the same entry.
"""

from __future__ import annotations

import hashlib
import json
import os
import struct
import tempfile
import zlib
from contextlib import suppress
from pathlib import Path
from typing import Any, Mapping, NamedTuple

import numpy as np

from face_io.digests import code_digest
from face_io.models import store
from facecaffe import catalog

MOST_BYTES = 2 << 30
MOST_ENTRIES = 512
_ENDING = ".entry"
_HEADER = struct.Struct("<II")  # The CRC-32 of all that follows, and the length of the facts.
_ALIGNMENT = 64  # A runtime computes on the payload's weights where they lie.
# The code that decides what an entry holds. Between releases, the version does not tell it apart.
_SOURCES = (
    "facecaffe/recognition/runtimes",
    "facecaffe/nets/onnx_export",
    "facecaffe/nets/quantising",
    "facecaffe/nets/winograd",
)


class Entry(NamedTuple):
    """Something that took long to work out."""

    facts: Mapping[str, Any]
    payload: np.ndarray = np.zeros(0, np.uint8)


def folder() -> Path:
    """Where the entries are. It may be deleted at any time."""
    return store.cache_folder() / "compiled"


def key_of(*causes: object) -> str:
    """The name of the entry that these causes, and our own code, lead to."""
    return hashlib.sha256(
        ascii((catalog.VERSION, code_digest(*_SOURCES), causes)).encode()
    ).hexdigest()[:40]


def read(key: str) -> Entry | None:
    """The entry, or None if it is absent, unreadable or damaged."""
    path = folder() / f"{key}{_ENDING}"
    try:
        content = np.fromfile(path, np.uint8)
        checksum, facts_length = _HEADER.unpack_from(content.data)
    except (OSError, struct.error):
        return None
    body = content[_HEADER.size :]
    if checksum != _checksum(key, body[:facts_length].data, body[facts_length:].data):
        return None
    try:
        facts = json.loads(body[:facts_length].tobytes())
    except ValueError:  # The checksum does not cover the length.
        return None
    with suppress(OSError):
        os.utime(path)  # The entries that were used longest ago are the first to go.
    return Entry(facts, body[facts_length:])


def write(key: str, entry: Entry) -> None:
    """Keep the entry, if the folder takes it."""
    facts = json.dumps(entry.facts).encode()
    facts += b" " * (-(_HEADER.size + len(facts)) % _ALIGNMENT)
    header = _HEADER.pack(_checksum(key, facts, entry.payload.data), len(facts))
    with suppress(OSError):
        folder().mkdir(parents=True, exist_ok=True)
        descriptor, unfinished = tempfile.mkstemp(_ENDING, "unfinished-", folder())
        try:
            with open(descriptor, "wb") as file:
                file.write(header + facts)
                file.write(entry.payload.data)
            os.replace(unfinished, folder() / f"{key}{_ENDING}")
        finally:
            Path(unfinished).unlink(missing_ok=True)
        _drop_the_oldest()


def _checksum(key: str, facts: bytes | memoryview, payload: memoryview) -> int:
    """It covers the key, so that a sound entry under another's name counts as damaged."""
    return zlib.crc32(payload, zlib.crc32(facts, zlib.crc32(key.encode())))


def _drop_the_oldest() -> None:
    """What a killed process left unfinished has the same ending, and goes the same way."""
    statuses = {}
    for path in folder().glob(f"*{_ENDING}"):
        with suppress(FileNotFoundError):  # Another process may be tidying too.
            statuses[path] = path.stat()
    newest_first = sorted(statuses, key=lambda path: -statuses[path].st_mtime_ns)
    total = 0
    for count, path in enumerate(newest_first, 1):
        total += statuses[path].st_size
        if total > MOST_BYTES or count > MOST_ENTRIES:
            path.unlink(missing_ok=True)
