"""Which images make up a batch. Each answer is a pure function of the seed and the step."""

from __future__ import annotations

from typing import Protocol

import numpy as np

from face_io.errors import InputError
from face_io.lists.balancing import Balancer
from face_io.lists.listing import indices_by_label

# Each use of the seed draws from a stream of its own.
_EPOCH, _PERSON, AUGMENTATION = range(3)


class Sampler(Protocol):
    def indices(self, step: int) -> np.ndarray: ...


class _Epochs:
    """The numbers below `count`, in a new order for each epoch."""

    def __init__(self, count: int, seed: int, shuffle: bool) -> None:
        self.count, self.seed, self.shuffle = count, seed, shuffle
        self._latest: tuple[int, np.ndarray] | None = None

    def draw(self, epoch: int) -> np.ndarray:
        random = np.random.default_rng([self.seed, _EPOCH, epoch])
        return random.permutation(self.count) if self.shuffle else np.arange(self.count)

    def order(self, epoch: int) -> np.ndarray:
        if self._latest is None or self._latest[0] != epoch:
            self._latest = epoch, self.draw(epoch)
        return self._latest[1]


class ImageSampler:
    """Every image once per epoch. A batch may span the end of one."""

    def __init__(self, count: int, batch_size: int, seed: int, shuffle: bool) -> None:
        self.epochs, self.batch_size = _Epochs(count, seed, shuffle), batch_size

    def indices(self, step: int) -> np.ndarray:
        positions = step * self.batch_size + np.arange(self.batch_size)
        epochs, places = np.divmod(positions, self.epochs.count)
        parts = [self.epochs.order(int(e))[places[epochs == e]] for e in np.unique(epochs)]
        return np.concatenate(parts)


class _BalancedEpochs(_Epochs):
    def __init__(self, balancer: Balancer, turn: int | None, seed: int, shuffle: bool) -> None:
        super().__init__(len(balancer), seed, shuffle)
        self.balancer, self.turn = balancer, turn

    def draw(self, epoch: int) -> np.ndarray:
        return self.balancer.indices(epoch if self.turn is None else self.turn)[super().draw(epoch)]


class BalancedSampler(ImageSampler):
    """Each epoch is the balancer's next turn or, for one member of an ensemble, always the same."""

    def __init__(
        self, balancer: Balancer, turn: int | None, batch_size: int, seed: int, shuffle: bool
    ) -> None:
        self.epochs, self.batch_size = _BalancedEpochs(balancer, turn, seed, shuffle), batch_size


def people_for_groups(labels: np.ndarray, images_each: int) -> list[np.ndarray]:
    """The images of each person who can give a positive pair, if the groups need one."""
    return [own for own in indices_by_label(labels) if len(own) >= min(images_each, 2)]


class PeopleSampler:
    """P different people with K images each. One with fewer images has them repeated.

    With `negatives`, as in FaceNet, the batch also has that many random images of other people,
    and more of those in place of any repeats.
    """

    def __init__(
        self,
        labels: np.ndarray,
        people: int,
        images_each: int,
        seed: int,
        negatives: int = 0,
        ranks: int = 1,
    ) -> None:
        self.labels, self.negatives, self.ranks = labels, negatives, ranks
        self.groups = people_for_groups(labels, images_each)
        if len(self.groups) < people:
            raise InputError(
                f"a batch needs {people} people with {min(images_each, 2)} or more images, but "
                f"there are {len(self.groups)}. Lower batch_size, or let make_prototxt fit it."
            )
        self.epochs = _Epochs(len(self.groups), seed, shuffle=True)
        self.people, self.images_each, self.seed = people, images_each, seed

    def indices(self, step: int) -> np.ndarray:
        # The few people left at the end of an epoch sit it out, so that no batch has one twice.
        epoch, batch = divmod(step, len(self.groups) // self.people)
        chosen = self.epochs.order(epoch)[batch * self.people :][: self.people]
        random = np.random.default_rng([self.seed, _PERSON, step])
        groups = [random.permutation(self.groups[one])[: self.images_each] for one in chosen]
        if not self.negatives:
            return np.concatenate([np.resize(own, self.images_each) for own in groups])
        each = self.people // self.ranks  # Triplets are mined within a rank, so each gets groups.
        shares = (groups[start : start + each] for start in range(0, self.people, each))
        return np.concatenate([self._filled(np.concatenate(own), random) for own in shares])

    def _filled(self, grouped: np.ndarray, random: np.random.Generator) -> np.ndarray:
        missing = (self.people * self.images_each + self.negatives) // self.ranks - len(grouped)
        drawn = random.choice(len(self.labels), min(len(self.labels), 4 * missing), replace=False)
        others = drawn[~np.isin(self.labels[drawn], self.labels[grouped])]
        return np.append(grouped, np.resize(others if len(others) else drawn, missing))


class PairSampler:
    """Rows 2i and 2i + 1 are a pair. Even pairs show one person, and odd pairs two."""

    def __init__(self, labels: np.ndarray, batch_size: int, seed: int) -> None:
        self.labels, self.seed, self.pairs = labels, seed, batch_size // 2
        self.groups = {labels[own[0]]: own for own in people_for_groups(labels, 2)}
        if not self.groups or labels.min() == labels.max():
            raise InputError("pairs need two people or more, and one of them with two images")
        self.repeated = np.concatenate(list(self.groups.values()))
        self.same = ImageSampler(len(self.repeated), (self.pairs + 1) // 2, seed, True)
        self.different = ImageSampler(len(labels), self.pairs // 2, seed + 1, True)

    def indices(self, step: int) -> np.ndarray:
        random, pairs = (
            np.random.default_rng([self.seed, _PERSON, step]),
            np.zeros((self.pairs, 2), int),
        )
        pairs[::2, 0] = self.repeated[self.same.indices(step)]
        pairs[1::2, 0] = self.different.indices(step) if self.pairs > 1 else []
        for pair in pairs[::2]:
            own = self.groups[self.labels[pair[0]]]
            pair[1] = random.choice(own[own != pair[0]])
        pairs[1::2, 1] = pairs[1::2, 0]
        for pair in pairs[1::2]:
            while self.labels[pair[0]] == self.labels[pair[1]]:
                pair[1] = random.integers(len(self.labels))
        return pairs.ravel()


class SubsetSampler(ImageSampler):
    def __init__(self, rows: np.ndarray, batch_size: int, seed: int, shuffle: bool) -> None:
        super().__init__(len(rows), batch_size, seed, shuffle)
        self.rows = rows

    def indices(self, step: int) -> np.ndarray:
        return self.rows[super().indices(step)]
