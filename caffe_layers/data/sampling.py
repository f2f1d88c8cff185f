"""Which images make up a batch. Each answer is a pure function of the seed and the step."""

from __future__ import annotations

from typing import Protocol

import numpy as np

from data_prep.lists.balancing import Balancer
from face_io.errors import InputError
from face_io.text.listing import indices_by_label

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
    """P different people with K images each. One with fewer images has them repeated."""

    def __init__(self, labels: np.ndarray, people: int, images_each: int, seed: int) -> None:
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
        return np.concatenate(
            [np.resize(random.permutation(self.groups[one]), self.images_each) for one in chosen]
        )
