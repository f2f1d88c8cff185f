"""Training and validation parts, such that no copy of a validation image is trained on."""

from __future__ import annotations

from typing import Sequence

import numpy as np

from face_io.provenance.fingerprints import UNKNOWN
from face_io.writing.copy_names import original_name


def originals(paths: Sequence[str], fingerprints: np.ndarray) -> np.ndarray:
    """For each image, the index of the one that it is a copy of, or its own.

    A copy repeats another's path or content, or was jittered from it, or from a copy of it.
    """
    is_jittered = np.fromiter((".jitter" in path for path in paths), bool, len(paths))
    # Hashes take a tenth of a dictionary's memory, and a collision only keeps two images together.
    names = np.fromiter(map(hash, map(original_name, paths)), np.int64, len(paths))
    contents = np.where(fingerprints == UNKNOWN, names, fingerprints.view(np.int64))
    order = np.argsort(is_jittered, kind="stable")  # The first of a group stands for it.
    groupings = [np.unique(keys[order], return_inverse=True)[1] for keys in (names, contents)]
    firsts = np.arange(len(paths))
    while True:
        before = firsts
        for groups in groupings:
            lowest = np.full(len(paths), len(paths))
            np.minimum.at(lowest, groups, firsts)
            firsts = lowest[groups]
        if np.array_equal(firsts, before):
            break
    result = np.empty_like(order)
    result[order] = order[firsts]
    return result


def split_by_image(
    sources: np.ndarray,
    usable: np.ndarray,
    kept: np.ndarray,
    fraction: float,
    random: np.random.Generator,
) -> tuple[np.ndarray, np.ndarray]:
    """`sources` is from `originals`. `kept` always trains.

    The copies of a validation image go to neither part.
    """
    distinct = usable[sources[usable] == usable]
    spare = distinct[~np.isin(distinct, sources[kept])]
    held_out = np.sort(random.permutation(spare)[: max(1, round(fraction * len(distinct)))])
    return usable[~np.isin(sources[usable], held_out)], held_out


def one_image_each(labels: np.ndarray, random: np.random.Generator) -> np.ndarray:
    shuffled = random.permutation(len(labels))
    return shuffled[np.unique(labels[shuffled], return_index=True)[1]]


def split_by_person(
    sources: np.ndarray, labels: np.ndarray, fraction: float, random: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """A validation image that is also filed under somebody else is not trained on."""
    people = random.permutation(np.unique(labels))
    held_out = np.isin(labels, people[: max(1, round(fraction * len(people)))])
    return np.flatnonzero(~np.isin(sources, sources[held_out])), np.flatnonzero(held_out)
