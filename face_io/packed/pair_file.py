"""insightface's test files, such as lfw.bin: a pickle of 2K encoded images and K flags."""

from __future__ import annotations

import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Sequence

import numpy as np

from face_io.errors import InputError
from face_io.packed.plain_pickle import Array, read_plain_pickle
from face_io.pixels.headers import ending_of

FOLDS = 10
_ENDINGS = (".bin", ".pkl", ".pickle")


@dataclass(frozen=True)
class PackedPairs:
    """K pairs, with their images.

    Attributes:
        contents: Each different image once, encoded as the file has it, by a name that is made up.
        members: K x 2 indices into `contents`.
        same: K truth values, for whether a pair shows one person.
        folds: K numbers of folds, from 0: ten runs of consecutive pairs, the longer ones first.
    """

    contents: dict[str, bytes]
    members: np.ndarray
    same: np.ndarray
    folds: np.ndarray

    def notes(self) -> list[str]:
        """A warning if the pairs are in an order that spoils the folds."""
        shares = np.bincount(self.folds, self.same) / np.bincount(self.folds)
        one_sided = np.count_nonzero((shares == 0) | (shares == 1))
        if not one_sided:
            return []
        return [
            f"Warning: {one_sided} of the {FOLDS} folds have only one kind of pair, which biases "
            "their thresholds. Pack the two kinds mixed."
        ]


def is_packed_pairs(source: object) -> bool:
    """Whether this is the path of such a file, to judge by its ending."""
    return isinstance(source, Path) and source.suffix.lower() in _ENDINGS


def read_packed_pairs(file: Path) -> PackedPairs:
    """Read such a file, whichever Python wrote it. Nothing in it is run."""
    parts = _items_of(read_plain_pickle(file))
    if len(parts) != 2 or not all(len(_items_of(part)) for part in parts):
        raise InputError(
            f"{file} is a pickle, but not of a list of images and a list of flags, as "
            "insightface's lfw.bin is. Is it the right file?"
        )
    stored_images, flags = map(_items_of, parts)
    if len(stored_images) != 2 * len(flags):
        raise InputError(
            f"{file} has {len(stored_images):,} images for {len(flags):,} pairs. "
            "It must have two for each."
        )
    contents, indices = _distinct_images(stored_images, file)
    same = _same_of(flags, file)
    runs = np.array_split(same, FOLDS)
    folds = np.repeat(np.arange(FOLDS), [len(run) for run in runs])
    return PackedPairs(contents, np.reshape(indices, (-1, 2)), same, folds)


def _items_of(value: Any) -> Sequence[Any]:
    """The items of a list, a tuple or an array. Anything else has none."""
    if isinstance(value, Array):
        return value.values()
    return value if isinstance(value, (list, tuple)) else []


def _distinct_images(stored: Sequence[Any], file: Path) -> tuple[dict[str, bytes], list[int]]:
    """Each different image by its name, and the index among those of each stored one."""
    contents: dict[str, bytes] = {}
    index_of: dict[bytes, int] = {}
    # A pickle can refer to one large image a million times, which must be compared only once.
    index_by_id: dict[int, int] = {}
    indices = []
    for place, item in enumerate(stored):
        content = item.stored if isinstance(item, Array) else item
        ending = ending_of(content) if isinstance(content, bytes) else None
        if ending is None:
            raise InputError(
                f"{file}: image {place} is not the content of a JPEG or PNG file. "
                "Pack each image's encoded bytes, and not its pixels or its name."
            )
        if id(content) not in index_by_id:
            if content not in index_of:
                index_of[content] = len(contents)
                # With the checksum, the features of another file's images cannot pass for these.
                contents[f"{place:05d}-{zlib.crc32(content):08x}{ending}"] = content
            index_by_id[id(content)] = index_of[content]
        indices.append(index_by_id[id(content)])
    return contents, indices


def _same_of(flags: Sequence[Any], file: Path) -> np.ndarray:
    for pair, flag in enumerate(flags):
        if flag not in (0, 1):
            raise InputError(f"{file}: the flag of pair {pair} is neither true nor false")
    same = np.array(flags, bool)
    if len(same) < FOLDS or same.all() or not same.any():
        raise InputError(
            f"{file} has {same.sum():,} same-person and {(~same).sum():,} other pairs, "
            f"but needs both kinds, and {FOLDS} in all"
        )
    return same
