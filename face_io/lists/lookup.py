"""Finding the images that a protocol names among the paths of a folder or a feature file."""

from __future__ import annotations

import unicodedata
from typing import Sequence

import numpy as np

from face_io.errors import InputError, first_few
from face_io.text.paths import clean_path, is_image_name


def _comparable(path: str) -> str:
    """macOS stores accented names decomposed, while lists usually have them composed."""
    return unicodedata.normalize("NFC", clean_path(path))


def _stem(path: str) -> str:
    return path.rpartition(".")[0] if is_image_name(path) else path


def matches(wanted: Sequence[str], paths: Sequence[str]) -> list[list[int]]:
    """For each name, the paths that are it; else those that differ in the file's ending; else
    those that also lie deeper, under some folder of their own."""
    names = list(map(_comparable, wanted))
    known = list(map(_comparable, paths))
    found: list[list[int]] = [[] for _ in names]
    depths = {name.count("/") + 1 for name in names}
    attempts = [(False, 0), (True, 0), *((True, depth) for depth in sorted(depths))]
    for loose, depth in attempts:
        if all(found):
            break
        index: dict[str, list[int]] = {}
        for number, path in enumerate(map(_stem, known) if loose else known):
            tail = "/".join(path.split("/")[-depth:]) if depth else path
            index.setdefault(tail, []).append(number)
        found = [one or index.get(_stem(n) if loose else n, []) for one, n in zip(found, names)]
    return found


def locate(
    wanted: Sequence[str], paths: Sequence[str], place: object, protocol: object
) -> np.ndarray:
    """For each of `wanted`, its index in `paths`."""
    found = matches(wanted, paths)
    missing = [
        name if "." in name[-5:] else f"{name}.jpg" for name, one in zip(wanted, found) if not one
    ]
    if missing:
        raise InputError(
            f"{place} lacks {len(missing):,} of the {len(wanted):,} images that "
            f"{protocol} names: {first_few(missing)}"
        )
    for name, one in zip(wanted, found):
        if len(one) > 1:
            choices = first_few([paths[index] for index in one])
            raise InputError(f"{place} has several images for {name}: {choices}. Keep one.")
    indices = np.array([one[0] for one in found], int)
    _refuse_stand_ins(wanted, paths, indices, place, protocol)
    return indices


def _refuse_stand_ins(
    wanted: Sequence[str],
    paths: Sequence[str],
    indices: np.ndarray,
    place: object,
    protocol: object,
) -> None:
    """Endings may differ, but a/1.jpg cannot serve as both a/1.jpg and a/1.png."""
    names: dict[int, str] = {}
    for shared in np.flatnonzero(np.bincount(indices)[indices] > 1).tolist():
        name = _comparable(wanted[shared])
        if not is_image_name(name):
            continue
        other = names.setdefault(indices[shared], name)
        if other.rpartition(".")[2].lower() != name.rpartition(".")[2].lower():
            raise InputError(
                f"{protocol} names both {other} and {name}, but {place} has only "
                f"{paths[indices[shared]]}"
            )
