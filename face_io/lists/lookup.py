"""Finding the images that a protocol names among the paths of a folder or a feature file."""

from __future__ import annotations

import unicodedata
from typing import Iterable, Sequence

import numpy as np

from face_io.errors import InputError, first_few
from face_io.text.paths import clean_path, is_image_name


def _comparable(path: str) -> str:
    """macOS stores accented names decomposed, while lists usually have them composed."""
    return unicodedata.normalize("NFC", clean_path(path))


def _stem(path: str) -> str:
    return path.rpartition(".")[0] if is_image_name(path) else path


def matches(wanted: Sequence[str], paths: Sequence[str]) -> list[list[int]]:
    """For each wanted name, the indices of the paths that it may mean.

    Those are the paths that are it; else those that differ only in the file's ending; else those
    that also lie deeper, under some folder of their own.

    >>> matches(["a/1.jpg", "2", "3.jpg"], ["a/1.png", "b/2.jpg"])
    [[0], [1], []]
    """
    names = list(map(_comparable, wanted))
    known = list(map(_comparable, paths))
    found = _look_up(names, known)
    if all(found):
        return found

    stems = list(map(_stem, names))
    known_stems = list(map(_stem, known))
    depths = sorted({name.count("/") + 1 for name in names})
    for depth in [None, *depths]:
        tails = known_stems if depth is None else (_tail(stem, depth) for stem in known_stems)
        found = [earlier or later for earlier, later in zip(found, _look_up(stems, tails))]
        if all(found):
            break
    return found


def _tail(path: str, parts: int) -> str:
    return "/".join(path.split("/")[-parts:])


def _look_up(names: Sequence[str], known: Iterable[str]) -> list[list[int]]:
    indices: dict[str, list[int]] = {}
    for index, name in enumerate(known):
        indices.setdefault(name, []).append(index)
    return [indices.get(name, []) for name in names]


def _with_ending(name: str) -> str:
    """LFW's pairs give no ending, but a user looks for a file."""
    return name if "." in name[-5:] else f"{name}.jpg"


def locate(
    wanted: Sequence[str], paths: Sequence[str], place: object, protocol: object
) -> np.ndarray:
    """The index in `paths` of each wanted image. Errors name the `place` and the `protocol`."""
    found = matches(wanted, paths)
    missing = [_with_ending(name) for name, one in zip(wanted, found) if not one]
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
    is_shared = np.bincount(indices)[indices] > 1
    for shared in np.flatnonzero(is_shared).tolist():
        name = _comparable(wanted[shared])
        if not is_image_name(name):
            continue
        other = names.setdefault(indices[shared], name)
        if other.rpartition(".")[2].lower() != name.rpartition(".")[2].lower():
            raise InputError(
                f"{protocol} names both {other} and {name}, but {place} has only "
                f"{paths[indices[shared]]}"
            )
