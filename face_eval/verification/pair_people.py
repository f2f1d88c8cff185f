"""Who the images of some pairs show. The pairs' labels decide which part of a path says so."""

from __future__ import annotations

import re
from contextlib import suppress
from typing import Iterator, Sequence

import numpy as np

from face_io.errors import InputError
from face_io.people import people_of

LEAST_AGREEMENT = 0.9  # Public pairs files have a few wrong labels.
_NAME_AND_NUMBER = re.compile(r"(.+)[_-]\d+(\.\w+)?")


def names_that_fit(
    images: Sequence[str], members: np.ndarray, same: np.ndarray
) -> list[str] | None:
    """A name for each image that is equal in the same-person pairs and differs in the others.

    None if no part of the paths gives such names.
    """
    best_names = None
    best_agreement = 0.0
    for names in _candidates(images):
        share = agreement(names, members, same)
        if share == 1:
            return names
        if share > best_agreement:
            best_names = names
            best_agreement = share
    return best_names if best_agreement >= LEAST_AGREEMENT else None


def agreement(names: Sequence[str], members: np.ndarray, same: np.ndarray) -> float:
    """The share of the pairs whose label the names bear out, in the kind where it is lower."""
    equal = np.array([names[first] == names[second] for first, second in members.tolist()])
    is_borne_out = equal == same
    return min(float(is_borne_out[same == kind].mean()) for kind in np.unique(same))


def _candidates(images: Sequence[str]) -> Iterator[list[str]]:
    """The usual rule, each level of folders, the images' own folders, and their file names."""
    folders = [image.split("/")[:-1] for image in images]
    depth = min(map(len, folders))
    if depth:
        with suppress(InputError):  # The labels can settle what the paths alone leave open.
            yield people_of(images, "the pairs")
        for level in [*range(depth), -1]:
            yield [own[level] for own in folders]
    yield [name_in_file(image) for image in images]


def name_in_file(path: str) -> str:
    """Ann_B for Ann_B_0001.jpg. A file that is not named in this way stands for itself."""
    match = _NAME_AND_NUMBER.fullmatch(path.rpartition("/")[2])
    return match[1] if match else path


def linked_groups(count: int, links: np.ndarray) -> np.ndarray:
    """A number for each of `count` images, which is shared by those that pairs link."""
    from scipy.sparse import coo_matrix  # SciPy is slow to import, and most pairs have names.
    from scipy.sparse.csgraph import connected_components

    first, second = links.T
    graph = coo_matrix((np.ones(len(links)), (first, second)), shape=(count, count))
    _, groups = connected_components(graph, directed=False)
    return groups
