"""Which of the faces under a name are that person's.

The faces are grouped by likeness, since a face's fit to all the rest would hide a folder that
holds two people. The largest group has the name, unless it is better known under another.
"""

from __future__ import annotations

from typing import Iterator, List

import numpy as np
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform

from face_eval.cleaning.faults import MIXED_FOLDER, NONE, WRONG_LABEL, Fault
from face_eval.cleaning.people import People
from face_eval.clustering.linkage import Thresholds, average_linkage
from face_eval.clustering.neighbours import nearest_neighbours
from face_eval.scorers.base import InnerProduct
from face_io.lists.listing import indices_by_label
from face_io.parallel import progress

Folder = List[np.ndarray]  # The rows of each group, from the largest down.

_MOST_FOR_ALL_PAIRS = 3000  # Faces. A larger folder is grouped on a graph, in less memory.
_RIVALS = 4


def misfits(people: People, wrong_below: float, same_above: float) -> list[Fault]:
    """The faces whose group has a mean score under `wrong_below` with the group of its name."""
    by_name = [people.rows[places] for places in indices_by_label(people.labels[people.rows])]
    folders = [
        _groups(people.vectors, rows, wrong_below)
        for rows in progress(by_name, "Checking labels", "person")
    ]
    faults: list[Fault] = []
    for folder, own in zip(folders, _own_groups(people.vectors, folders, same_above)):
        if len(folder) > 1:
            faults += _outside(people.vectors, folder, own)
    return faults


def _groups(vectors: np.ndarray, rows: np.ndarray, level: float) -> Folder:
    """Average linkage, for as long as the mean score between two groups is above `level`."""
    own = vectors[rows]
    if len(rows) > _MOST_FOR_ALL_PAIRS:
        groups = average_linkage(InnerProduct(), own, Thresholds(level, level))
    else:
        scores = own @ own.T
        if len(rows) == 1 or scores.min() > level:
            return [rows]
        tree = hierarchy.linkage(np.maximum(0, squareform(1 - scores, checks=False)), "average")
        groups = hierarchy.fcluster(tree, 1 - level, "distance")
    return sorted((rows[places] for places in indices_by_label(groups)), key=len, reverse=True)


def _is_contender(group: np.ndarray, folder: Folder) -> bool:
    """Whether it is too large a part of the folder to be a stray."""
    largest = len(folder[0])
    return largest <= 2 or len(group) >= max(2, largest / 4)


def _own_groups(vectors: np.ndarray, folders: list[Folder], same_above: float) -> list[int]:
    """For each folder, the number of the group that has its name."""
    counts = [sum(_is_contender(group, folder) for group in folder) for folder in folders]
    if max(counts) == 1:
        return [0] * len(folders)
    contenders = [group for folder, count in zip(folders, counts) for group in folder[:count]]
    labels = np.full(len(vectors), NONE)
    for number, group in enumerate(contenders):
        labels[group] = number
    groups = People(vectors, labels, len(contenders))

    # A person belongs to the folder of which they fill the larger share.
    shares = groups.sizes / np.repeat([sum(map(len, folder)) for folder in folders], counts)
    rivals = nearest_neighbours(groups.means, np.zeros(len(shares)), _RIVALS, len(shares))
    rival_shares = np.take(shares, rivals.rows, mode="clip")
    claims = np.where(rival_shares > shares[:, None], rivals.scores, -np.inf).max(axis=1)

    def rank(contender: int) -> tuple[bool, int, float]:
        return claims[contender] > same_above, -groups.sizes[contender], claims[contender]

    starts = (np.cumsum(counts) - counts).tolist()
    return [min(range(start, start + n), key=rank) - start for start, n in zip(starts, counts)]


def _outside(vectors: np.ndarray, folder: Folder, own: int) -> Iterator[Fault]:
    kept = folder[own]
    mean = vectors[kept].mean(axis=0)
    for group in folder:
        if group is kept:
            continue
        kind = MIXED_FOLDER
        if len(group) > len(kept):
            reason = f"one of {len(group)} faces of somebody who is better known by another name"
        elif len(group) == len(kept):
            reason = "unlike the faces that are kept, though those are no majority"
        elif len(group) > 1 and _is_contender(group, folder):
            reason = f"one of {len(group)} faces of a second person under this name"
        else:
            kind = WRONG_LABEL
            reason = "unlike the person's other faces"
        for row, score in zip(group.tolist(), (vectors[group] @ mean).tolist()):
            yield Fault(kind, row, score, reason)
