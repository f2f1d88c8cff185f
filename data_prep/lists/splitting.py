"""Training and validation parts, such that no copy of a validation image is trained on."""

from __future__ import annotations

from typing import Sequence

import numpy as np

from face_io.provenance.fingerprints import UNKNOWN
from face_io.writing.copy_names import FRAME_ENDING, original_name


def are_jittered(paths: Sequence[str]) -> np.ndarray:
    """For each path, whether it may name a jittered copy or a video's frame."""
    marked = (".jitter" in path or path.endswith(FRAME_ENDING) for path in paths)
    return np.fromiter(marked, bool, len(paths))


def originals(paths: Sequence[str], fingerprints: np.ndarray) -> np.ndarray:
    """For each image, the index of the one that it is a copy of, or its own.

    A copy repeats another's path or content, or was jittered from it, or from a copy of it.
    """
    # Hashes take a tenth of a dictionary's memory, and a collision only keeps two images together.
    names = np.fromiter(map(hash, map(original_name, paths)), np.int64, len(paths))
    contents = np.where(fingerprints == UNKNOWN, names, fingerprints.view(np.int64))
    # The first of a group stands for it, so jittered copies go last.
    order = np.argsort(are_jittered(paths), kind="stable")
    firsts = _first_linked([_group_numbers(names[order]), _group_numbers(contents[order])])
    original_of = np.empty_like(order)
    original_of[order] = order[firsts]
    return original_of


def _group_numbers(keys: np.ndarray) -> np.ndarray:
    _, numbers = np.unique(keys, return_inverse=True)
    return numbers


def _first_linked(groupings: Sequence[np.ndarray]) -> np.ndarray:
    """For each item, the first that it is linked to by any chain of shared groups."""
    count = len(groupings[0])
    firsts = np.arange(count)
    while True:
        before = firsts
        for groups in groupings:
            first_of_group = np.full(count, count)
            np.minimum.at(first_of_group, groups, firsts)
            firsts = first_of_group[groups]
        if np.array_equal(firsts, before):
            return firsts


def split_by_image(
    original_of: np.ndarray,
    usable: np.ndarray,
    kept: np.ndarray,
    fraction: float,
    random: np.random.Generator,
) -> tuple[np.ndarray, np.ndarray]:
    """Divide the `usable` indices into those that train and a `fraction` that validates.

    `original_of` is from `originals`. The images in `kept` always train. The copies of a
    validation image go to neither part.
    """
    distinct = usable[original_of[usable] == usable]
    spare = distinct[~np.isin(distinct, original_of[kept])]
    count = _share_of(len(distinct), fraction)
    validation = np.sort(random.permutation(spare)[:count])
    training = usable[~np.isin(original_of[usable], validation)]
    return training, validation


def split_by_person(
    original_of: np.ndarray, labels: np.ndarray, fraction: float, random: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """The indices of the images that train, and of those of a `fraction` of the people.

    A validation image that is also filed under somebody else is not trained on.
    """
    people = random.permutation(np.unique(labels))
    count = _share_of(len(people), fraction)
    is_validation = np.isin(labels, people[:count])
    is_training = ~np.isin(original_of, original_of[is_validation])
    return np.flatnonzero(is_training), np.flatnonzero(is_validation)


def _share_of(count: int, fraction: float) -> int:
    """That fraction of a count, but at least one."""
    return max(1, round(fraction * count))


def one_image_each(labels: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """The index of one random image of each label."""
    shuffled = random.permutation(len(labels))
    _, firsts = np.unique(labels[shuffled], return_index=True)
    return shuffled[firsts]
