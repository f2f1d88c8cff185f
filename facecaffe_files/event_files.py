"""A run's record once more, as an event file that TensorBoard can follow.

TensorBoard's own writer needs a newer protobuf than stock Caffe can have. The field numbers are
those of its event.proto and summary.proto, and the framing is that of its record_writer.py.
"""

from __future__ import annotations

import functools
import struct
import time
from pathlib import Path
from typing import Iterable

from facecaffe_files import run_record, wire
from facecaffe_files.run_record import Entry

# The fields of an Event, of its Summary, of a value in that, and of its SessionLog.
_WALL_TIME = 1
_STEP = 2
_FILE_VERSION = 3
_SUMMARY = 5
_SESSION_LOG = 7
_VALUE = 1
_TAG = 1
_SIMPLE_VALUE = 2
_STATUS = 1
_STATUS_START = 1

_CASTAGNOLI = 0x82F63B78  # The polynomial of CRC-32C, with its bits reversed.
_MASK_OFFSET = 0xA282EAD8
_ALL_BITS = 0xFFFFFFFF


class EventFile:
    """A new file in a run's folder of events. It takes the place of any earlier one there.

    TensorBoard reads a folder's files in the order of their names. This one says that the run has
    restarted at step 0, and then tells all of the history, so nothing shows twice after a resume.
    """

    def __init__(self, folder: Path, history: list[Entry]) -> None:
        self._path = folder / f"events.out.tfevents.{time.time_ns()}"
        began = history[0]["time"]
        version = wire.bytes_field(_FILE_VERSION, b"brain.Event:2")
        restart = wire.bytes_field(_SESSION_LOG, wire.count_field(_STATUS, _STATUS_START))
        folder.mkdir(exist_ok=True)
        self._path.write_bytes(_event(began, 0, version) + _event(began, 0, restart))
        self.append(history)

    def append(self, entries: Iterable[Entry]) -> None:
        with self._path.open("ab") as file:
            file.write(b"".join(map(_event_of, entries)))


def _event_of(entry: Entry) -> bytes:
    """Return the entry's figures as scalars, or nothing if it has none."""
    group = entry["set"] if entry["kind"] == run_record.CHECK else "train"
    values = b""
    for name, figure in run_record.figures_of(entry).items():
        tag = wire.bytes_field(_TAG, f"{group}/{name}".encode(errors="replace"))
        values += wire.bytes_field(_VALUE, tag + wire.float_field(_SIMPLE_VALUE, figure))
    if not values:
        return b""
    return _event(entry["time"], entry["step"], wire.bytes_field(_SUMMARY, values))


def _event(wall_time: float, step: int, content: bytes) -> bytes:
    event = wire.double_field(_WALL_TIME, wall_time) + wire.count_field(_STEP, step) + content
    length = struct.pack("<Q", len(event))
    return length + _masked_checksum(length) + event + _masked_checksum(event)


def _masked_checksum(content: bytes) -> bytes:
    checksum = crc32c(content)
    rotated = checksum >> 15 | checksum << 17
    return struct.pack("<I", (rotated + _MASK_OFFSET) & _ALL_BITS)


def crc32c(content: bytes) -> int:
    """Return the CRC-32C, which the standard library lacks."""
    remainders = _remainders()
    checksum = _ALL_BITS
    for byte in content:
        checksum = remainders[(checksum ^ byte) & 0xFF] ^ checksum >> 8
    return checksum ^ _ALL_BITS


@functools.lru_cache(maxsize=None)
def _remainders() -> list[int]:
    """Return what each value of a byte leaves when it is divided by the polynomial."""
    remainders = []
    for value in range(256):
        for _ in range(8):
            value = value >> 1 ^ _CASTAGNOLI if value & 1 else value >> 1
        remainders.append(value)
    return remainders
