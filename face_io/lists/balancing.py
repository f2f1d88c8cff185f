"""Evening out how many images each person has, for lists and for the data layer alike."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from face_io.errors import InputError


class BalanceChanges(NamedTuple):
    """What balancing does to a list in one turn."""

    people_filled: int
    copies: int
    people_cut: int
    left_out: int

    def __str__(self) -> str:
        return (
            f"{self.people_filled:,} people filled up with {self.copies:,} copies, "
            f"{self.people_cut:,} cut down by {self.left_out:,} images"
        )


class Balancer:
    """Chooses between `least` and `most` images of each person, repeating those of small classes.

    Successive turns take a person's images in rotation, so a large class is spread over the turns
    without repeats until it is used up. With least = most, the turns are the lists of EasyEnsemble
    (Liu et al. 2009).

    >>> labels = np.array([0, 1, 1, 1])
    >>> labels[Balancer(labels, least=2, most=2, seed=0).indices()].tolist()
    [0, 0, 1, 1]
    """

    def __init__(self, labels: np.ndarray, least: int, most: int, seed: int) -> None:
        if not 1 <= least <= most:
            raise InputError(f"a range of {least} to {most} images per person is empty")
        shuffled = np.random.default_rng(seed).permutation(len(labels))
        self._by_person = shuffled[np.argsort(labels[shuffled], kind="stable")]
        people, self._starts, self._counts = np.unique(
            labels[self._by_person], return_index=True, return_counts=True
        )
        self._wanted = np.clip(self._counts, least, most)
        self._wanted[people < 0] = 0  # That marks images with no label, which are no class.

    def __len__(self) -> int:
        return int(self._wanted.sum())

    def indices(self, turn: int = 0) -> np.ndarray:
        """The indices into `labels` of that turn's images, person by person."""
        wanted = self._wanted
        first_place = np.cumsum(wanted) - wanted
        places = np.arange(len(self)) + np.repeat(turn * wanted - first_place, wanted)
        places %= np.repeat(self._counts, wanted)
        return self._by_person[places + np.repeat(self._starts, wanted)]

    def changes(self) -> BalanceChanges:
        change = self._wanted - self._counts
        added = change[change > 0]
        removed = -change[change < 0]
        return BalanceChanges(len(added), int(added.sum()), len(removed), int(removed.sum()))
