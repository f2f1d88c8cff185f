"""Finding the images that a protocol names among the paths of a folder or a feature file."""

from __future__ import annotations

import unicodedata
from typing import Sequence

import numpy as np

from face_io.errors import InputError, first_few
from face_io.text.listing import clean_path, is_image_name


def _comparable(path: str) -> str:
    """macOS stores accented names decomposed, while lists usually have them composed."""
    return unicodedata.normalize("NFC", clean_path(path))


def _stem(path: str) -> str:
    return path.rpartition(".")[0] if is_image_name(path) else path


def matches(wanted: Sequence[str], paths: Sequence[str]) -> list[list[int]]:
    """For each name, the paths that are it; else those that differ in the file's ending; else
    those that also lie deeper, under some folder of their own."""
    names, known = list(map(_comparable, wanted)), list(map(_comparable, paths))
    found: list[list[int]] = [[] for _ in names]
    depths = {name.count("/") + 1 for name in names}
    attempts = [(False, 0), (True, 0), *((True, depth) for depth in sorted(depths))]
    for loose, depth in attempts:
        if all(found):
            break
        index: dict[str, list[int]] = {}
        for number, path in enumerate(map(_stem, known) if loose else known):
            index.setdefault("/".join(path.split("/")[-depth:]) if depth else path, []).append(
                number
            )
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
    return np.array([one[0] for one in found], int)
