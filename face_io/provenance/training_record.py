"""The people and images that a model was trained on, as numbers that name nobody."""

from __future__ import annotations

import os
import struct
from dataclasses import dataclass
from pathlib import Path
from typing import Iterable, Sequence

import numpy as np

from face_io.errors import InputError
from face_io.people import person_key
from face_io.provenance.fingerprints import UNKNOWN, as_array, fingerprint
from face_io.versions import check_version

FORMAT_VERSION = 1
ANY_FOLDER = "any"  # In place of a folder's code, for a number wherever it comes from.
_KIND = b"trained on"
_HEADER = struct.Struct(f"<{len(_KIND)}sI?QQ")  # Then the version, `lacks_files`, and two counts.


def folder_code(root: Path, paths: Sequence[str]) -> str:
    """A hash of the folder that holds all these images, the same from whichever root."""
    ends = [min(paths, default=""), max(paths, default="")]
    shared = os.path.commonprefix(ends)  # noqa: RUF071 (it is cut at a slash below)
    folder = os.path.realpath(root / shared.rpartition("/")[0])
    return f"{fingerprint(os.fsencode(folder)):016x}"


def person_codes(names: Iterable[str], folder: str) -> np.ndarray:
    """A uint64 for each name, in order.

    Every set numbers its people anew, so a number is a person only within its `folder`.
    """
    keys = map(person_key, names)
    scoped = (f"{folder}/{key}" if key.isdecimal() else key for key in keys)
    return as_array(fingerprint(os.fsencode(key)) for key in scoped)


def people_codes(names: Iterable[str], folder: str) -> np.ndarray:
    """The sorted codes that a record keeps. Numbers also get one that holds in ANY_FOLDER."""
    names = set(filter(None, names))
    return np.union1d(person_codes(names, folder), person_codes(names, ANY_FOLDER))


@dataclass(frozen=True)
class TrainingRecord:
    """What a model has seen. A caffemodel carries it as a note."""

    people: np.ndarray  # From `people_codes`.
    images: np.ndarray  # Their fingerprints, sorted.
    lacks_files: bool = False  # Some are of stored pixels, which may have been resized.

    @classmethod
    def of(
        cls, names: Iterable[str], folder: str, images: np.ndarray, lacks_files: bool = False
    ) -> TrainingRecord:
        """The record of these people and fingerprints, from the folder of that code."""
        return cls(people_codes(names, folder), np.unique(images), lacks_files)

    def has_images(self, fingerprints: np.ndarray) -> np.ndarray:
        """Which of the fingerprints, in an array of any shape, are in the record."""
        if not len(self.images):
            return np.zeros(fingerprints.shape, bool)
        places = np.searchsorted(self.images, fingerprints).clip(max=len(self.images) - 1)
        return (self.images[places] == fingerprints) & (fingerprints != UNKNOWN)

    def as_note(self) -> bytes:
        """The bytes that `from_notes` reads."""
        header = _HEADER.pack(
            _KIND, FORMAT_VERSION, self.lacks_files, len(self.people), len(self.images)
        )
        return header + np.concatenate([self.people, self.images]).astype("<u8").tobytes()

    @classmethod
    def from_notes(cls, notes: Sequence[bytes], place: object) -> TrainingRecord | None:
        """The union of the records among a caffemodel's notes, or None if it has none."""
        return cls.union([cls._from_note(one, place) for one in notes if one.startswith(_KIND)])

    @classmethod
    def union(cls, stages: Sequence[TrainingRecord]) -> TrainingRecord | None:
        """All that these stages of training saw, or None if there are none."""
        if not stages:
            return None
        people = np.unique(np.concatenate([stage.people for stage in stages]))
        images = np.unique(np.concatenate([stage.images for stage in stages]))
        return cls(people, images, any(stage.lacks_files for stage in stages))

    @classmethod
    def _from_note(cls, note: bytes, place: object) -> TrainingRecord:
        padded = note.ljust(_HEADER.size, b"\0")
        _, version, lacks_files, people, images = _HEADER.unpack_from(padded)
        check_version(version, FORMAT_VERSION, place)
        if len(note) != _HEADER.size + 8 * (people + images):
            raise InputError(f"{place} is damaged: its record of the training set is cut off")
        values = np.frombuffer(note, "<u8", offset=_HEADER.size)
        return cls(values[:people], values[people:], lacks_files)
