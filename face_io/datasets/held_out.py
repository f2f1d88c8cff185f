"""Keeping some people of a set out of training, so that they can show how the net does."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from face_io.datasets.base import FaceSet
from face_io.errors import InputError

FEWEST_HELD_OUT = 2
_FEWEST_TRAINED = 2
_FEW_IMAGES = 10


class PartOfSet(FaceSet):
    """Some images of a set. Its people keep the labels that they have in the whole."""

    def __init__(self, whole: FaceSet, rows: np.ndarray) -> None:
        self._whole = whole
        self._rows = rows
        self.source = whole.source
        self.labels = whole.labels[rows]
        self.shape = whole.shape
        self.provenance = whole.provenance
        self.has_paths = whole.has_paths

    @property
    def classes(self) -> int:
        return self._whole.classes

    @property
    def names(self) -> list[str] | None:
        return self._whole.names

    @property
    def paths(self) -> list[str]:
        paths = self._whole.paths
        return [paths[row] for row in self._rows]

    def file_fingerprints(self) -> np.ndarray | None:
        of_all = self._whole.file_fingerprints()
        return None if of_all is None else of_all[self._rows]

    def _read(self, index: int) -> tuple[np.ndarray, str]:
        return self._whole._read(int(self._rows[index]))


class Parted(NamedTuple):
    """A set's two parts, which share no person."""

    trained: FaceSet
    held_out: FaceSet


def hold_out(faces: FaceSet, people: int) -> Parted:
    """Part the set, holding out that many of the people who have two images or more.

    The choice takes no seed, so that all runs on one set are judged on the same people.
    """
    labels, images_each = np.unique(faces.labels, return_counts=True)
    can_be_paired = labels[images_each >= 2]
    most = min(len(can_be_paired), len(labels) - _FEWEST_TRAINED)
    if not FEWEST_HELD_OUT <= people <= most:
        advice = f"Hold out {FEWEST_HELD_OUT} to {most:,}"
        if most < FEWEST_HELD_OUT:
            advice = "That is too few to hold any out"
        raise InputError(
            f"cannot hold out {people:,} of the people of {faces.source}. It has {len(labels):,}, "
            f"and {len(can_be_paired):,} of them have two images or more. {advice}."
        )
    # Unlike a Generator's, a RandomState's numbers stay the same in every release of NumPy.
    order = np.random.RandomState(0).permutation(len(can_be_paired))
    # Training cannot spare the few who have most of the images, so they are the last to go.
    sizes = images_each[images_each >= 2][order]
    excess = np.where(sizes > max(_FEW_IMAGES, 3 * np.median(images_each)), sizes, 0)
    chosen = can_be_paired[order[np.argsort(excess, kind="stable")]][:people]
    is_held_out = np.isin(faces.labels, chosen)
    return Parted(
        trained=PartOfSet(faces, np.flatnonzero(~is_held_out)),
        held_out=PartOfSet(faces, np.flatnonzero(is_held_out)),
    )
