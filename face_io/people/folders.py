"""Which folder of a path names the person."""

from __future__ import annotations

import operator
import os
import re
from collections import Counter
from typing import Collection, Mapping, Sequence

import numpy as np

from face_io import calls
from face_io.errors import InputError, first_few
from face_io.people.names import NOBODY

# What parts of a data set are called. With a capital, Val and Dev are given names.
_PART = re.compile(
    r"(train(ing)?|test(ing)?|valid(ation)?|(?-i:val|dev)|gallery|probes?|query|actors|actresses"
    r"|images?|imgs?|photos|faces|data|aligned|part|batch|fold|split|shard|set)"
    r"([-_ ]?(set|data|images|faces))?[-_ ]?\d*"
    r"|(train|test|(?-i:val))[-_].+",
    re.I,
)
# What the folders within one person's are called.
_RECORDING = re.compile(r"(video|clip|track|session|camera|cam)[-_ ]?\d+|frontal|profile", re.I)
# As in "2019", "Rome 2021-05" and a camera's "100CANON".
_OCCASION = re.compile(r".*(?<![^\W_])(19|20)\d\d(?![^\W_]).*|\d{3}[A-Z_]{5}")

_FULL_NAME = re.compile(r"[^\W\d_]{2,}([_ ][^\W\d_]+[.']?)+")

_FEW_FOLDERS = 4  # So few top folders may be batches of people,
_FEW_INSIDE = 3  # if they hold this many folders each.
_MANY_INSIDE = 50  # More than a person's videos, however many top folders there are.
_MOST_IMAGES = 0.9  # Of a label's, to be named after a folder. Cleaned lists move a few.


def folders_of(path: str) -> list[str]:
    """The folders of a path, outermost first."""
    return path.split("/")[:-1]


def is_occasion(folder: str) -> bool:
    """Whether the folder's name looks like a date's or a camera's."""
    return bool(_OCCASION.fullmatch(folder))


def people_of(paths: Sequence[str], place: object) -> list[str]:
    """Each path's person, where every image needs one and there must be two people or more."""
    people = folder_people(paths, place)
    require_told_apart(people, place)
    if NOBODY in people:
        strays = [path for path, person in zip(paths, people) if person == NOBODY]
        raise InputError(
            f"{place}: {len(strays):,} images are in no person's folder: {first_few(strays, 3)}. "
            "Move them, or give a list with labels."
        )
    return people


def require_told_apart(people: Collection[str], place: object) -> None:
    """Raise unless there are two people or more."""
    if len(set(people) - {NOBODY}) < 2:
        raise InputError(
            f"{place} does not tell people apart. Give each person a folder, a label in a list, "
            "or a name in a table's column `person`."
        )


def folder_people(paths: Sequence[str], place: object) -> list[str]:
    """Each path's first folder, below any that all of them share, or NOBODY if it has none.

    Folders that may hold people, and not be people, are refused.
    """
    folders = [path[: path.rfind("/") + 1] for path in paths]
    images_in = Counter(folders)
    start = len(_shared_folders(images_in))
    below = Counter({folder[start:]: count for folder, count in images_in.items()})
    person_in = {folder: folder[start:].partition("/")[0] for folder in images_in}
    tops = set(person_in.values()) - {NOBODY}
    batches = _batches(below)
    if batches:
        raise InputError(
            f"{place}: the first folder should name the person, but the images lie in folders "
            f"within {first_few(batches)}. Start from inside one, or merge them into a list with "
            f"{_merging_call()}. If they are people after all, give a list with labels."
        )
    if len(tops) > 1 and all(map(is_no_name, tops)):
        return [NOBODY] * len(paths)
    return [person_in[folder] for folder in folders]


def _merging_call() -> str:
    if calls.current().in_python:
        return "make_list, giving it each of them"
    return "`make_list ROOT/*`"


def is_no_name(folder: str) -> bool:
    """Whether it is called as a part of a data set or a recording is, and not as a person."""
    return bool(_PART.fullmatch(folder) or _RECORDING.fullmatch(folder))


def _shared_folders(images_in: Counter[str]) -> str:
    """The start of the paths that lies above the people, such as `/data/lfw/`."""
    folders = [folder for folder in images_in if folder]
    common = os.path.commonprefix(folders)  # noqa: RUF071  It is cut back to a whole folder.
    common = common[: common.rfind("/") + 1]
    inside = {folder[len(common) :].partition("/")[0] for folder in folders} - {""}
    are_mostly_deeper = 2 * images_in[common] < sum(images_in[folder] for folder in folders)
    if not common or (are_mostly_deeper and not all(map(_RECORDING.fullmatch, inside))):
        return common
    # All the images are of one person, whom the last folder that is no recording names.
    *above, person = folders_of(common)
    while above and _RECORDING.fullmatch(person):
        person = above.pop()
    return "".join(f"{folder}/" for folder in above)


def _batches(images_in: Counter[str]) -> list[str]:
    """The top folders that, by their names or their contents, look like batches of people."""
    inside = _inner_folders(images_in)
    if len(inside) < 2:
        return []
    nested = sorted(top for top, inner in inside.items() if inner)
    named_as_parts = [top for top in nested if is_no_name(top)]
    if named_as_parts:
        return named_as_parts
    if _names_lie_inside(inside):
        return nested
    # A crowded folder may stand beside the people's own, which hold only images.
    crowded = [top for top in nested if len(inside[top]) >= _MANY_INSIDE]
    if crowded and 2 * len(nested) <= len(inside):
        return crowded
    if _hold_many_folders(inside) and _are_mostly_deep(images_in):
        return nested
    return []


def _inner_folders(images_in: Counter[str]) -> dict[str, set[str]]:
    """For each top folder, the folders in it that are not called as recordings are."""
    inside: dict[str, set[str]] = {}
    for folder in filter(None, images_in):
        top, inner, *_ = folder.split("/")
        own = inside.setdefault(top, set())
        if inner and not _RECORDING.fullmatch(inner):
            own.add(inner)
    return inside


def _hold_many_folders(inside: Mapping[str, set[str]]) -> bool:
    tops = len(inside)
    enough_each = _FEW_INSIDE if tops <= _FEW_FOLDERS else max(_MANY_INSIDE, tops)
    return sum(map(len, inside.values())) >= enough_each * tops


def _are_mostly_deep(images_in: Counter[str]) -> bool:
    deep = sum(count for folder, count in images_in.items() if folder.count("/") > 1)
    return 2 * deep > sum(images_in.values())


def _names_lie_inside(inside: Mapping[str, set[str]]) -> bool:
    """Whether the inner folders look like people's names and the top ones not, as in A/Ann_Lee."""
    inner = [name for own in inside.values() for name in own]
    if len(inner) < 2 * len(inside):
        return False
    if all(_is_initial_of(top, own) for top, own in inside.items()):
        return True
    return _share_of_names(inner) > 0.8 and _share_of_names(inside) < 0.2


def _is_initial_of(top: str, names: Collection[str]) -> bool:
    return len(top) == 1 and all(name[0].lower() == top.lower() for name in names)


def _share_of_names(folders: Collection[str]) -> float:
    names = {one for one in folders if _FULL_NAME.fullmatch(one) and not one.islower()}
    return len(names) / len(folders)


def folder_names(paths: Sequence[str], labels: np.ndarray, count: int) -> list[str] | None:
    """Names for a list's `count` labels, if one level of folders agrees with those labels."""
    used, firsts = np.unique(labels, return_index=True)
    folders = [folders_of(paths[first]) for first in firsts]
    depth = min(map(len, folders), default=0)
    if len(used) < count or not depth:
        return None
    for level in [*range(depth), -1]:
        names = [own[level] for own in folders]
        if len(set(names)) < count or "" in names:
            continue
        if 2 * sum(map(is_no_name, names)) >= count:
            continue
        wanted = np.array([f"{name}/" for name in names], object)[labels]
        agreeing = sum(map(operator.contains, paths, wanted))
        if agreeing >= _MOST_IMAGES * len(paths):
            return names
    return None
