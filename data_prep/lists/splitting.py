"""Training and validation parts, such that no copy of a validation image is trained on."""

from __future__ import annotations

import re
from typing import Sequence

import numpy as np

_COPY_MARK = re.compile(r"\.jitter\d+(?=\.\w+$)")


def copy_name(path: str, number: int) -> str:
    stem, dot, ending = path.rpartition(".")
    return (
        f"{stem}.jitter{number}.{ending}"
        if dot and "/" not in ending
        else f"{path}.jitter{number}.png"
    )


def originals(paths: Sequence[str]) -> np.ndarray:
    """For each image, the index of the one that it repeats or is a jittered copy of, or its own."""
    is_copy = np.fromiter((".jitter" in path for path in paths), bool, len(paths))
    sources = (_COPY_MARK.sub("", path) if copy else path for path, copy in zip(paths, is_copy))
    # Hashes take a tenth of a dictionary's memory, and a collision only keeps two images together.
    hashes = np.fromiter(map(hash, sources), np.int64, len(paths))
    order = np.argsort(is_copy, kind="stable")
    _, first, group = np.unique(hashes[order], return_index=True, return_inverse=True)
    result = np.empty_like(order)
    result[order] = order[first][group]
    return result


def split_by_image(
    paths: Sequence[str],
    usable: np.ndarray,
    kept: np.ndarray,
    fraction: float,
    random: np.random.Generator,
) -> tuple[np.ndarray, np.ndarray]:
    """`kept` always trains. The copies of a validation image go to neither part."""
    source = originals(paths)
    distinct = usable[source[usable] == usable]
    spare = distinct[~np.isin(distinct, source[kept])]
    held_out = np.sort(random.permutation(spare)[: max(1, round(fraction * len(distinct)))])
    return usable[~np.isin(source[usable], held_out)], held_out


def one_image_each(labels: np.ndarray, random: np.random.Generator) -> np.ndarray:
    shuffled = random.permutation(len(labels))
    return shuffled[np.unique(labels[shuffled], return_index=True)[1]]


def split_by_person(
    labels: np.ndarray, fraction: float, random: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    people = random.permutation(np.unique(labels))
    held_out = np.isin(labels, people[: max(1, round(fraction * len(people)))])
    return np.flatnonzero(~held_out), np.flatnonzero(held_out)
