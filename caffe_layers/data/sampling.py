"""Which images make up a batch. Each answer is a pure function of the seed and the step."""

from __future__ import annotations

from typing import Protocol

import numpy as np

from face_io.errors import InputError
from face_io.lists.balancing import Balancer
from face_io.lists.listing import indices_by_label

# Each use of the seed draws from a stream of its own.
_EPOCH = 0
_PERSON = 1
AUGMENTATION = 2

# Enough are drawn that some are left once the batch's own people have been taken out.
_DRAWS_PER_NEGATIVE = 4


class Sampler(Protocol):
    """Chooses the images of each batch."""

    def indices(self, step: int) -> np.ndarray:
        """The numbers of the images in the batch of that step, for all ranks together."""


class _Epochs:
    """The numbers below `count`, in a new order for each epoch."""

    def __init__(self, count: int, seed: int, shuffle: bool) -> None:
        self.count = count
        self._seed = seed
        self._shuffle = shuffle
        self._latest_epoch: int | None = None
        self._latest_order = np.arange(0)

    def order(self, epoch: int) -> np.ndarray:
        if epoch != self._latest_epoch:
            self._latest_order = self._draw(epoch)
            self._latest_epoch = epoch
        return self._latest_order

    def _draw(self, epoch: int) -> np.ndarray:
        if not self._shuffle:
            return np.arange(self.count)
        return np.random.default_rng([self._seed, _EPOCH, epoch]).permutation(self.count)


class _BalancedEpochs(_Epochs):
    def __init__(self, balancer: Balancer, turn: int | None, seed: int, shuffle: bool) -> None:
        super().__init__(len(balancer), seed, shuffle)
        self._balancer = balancer
        self._turn = turn

    def _draw(self, epoch: int) -> np.ndarray:
        turn = epoch if self._turn is None else self._turn
        images = self._balancer.indices(turn)
        return images[super()._draw(epoch)]


class ImageSampler:
    """Every one of `count` images once per epoch. A batch may span the end of an epoch."""

    def __init__(self, count: int, batch_size: int, seed: int, shuffle: bool) -> None:
        self._epochs = _Epochs(count, seed, shuffle)
        self._batch_size = batch_size

    def indices(self, step: int) -> np.ndarray:
        positions = step * self._batch_size + np.arange(self._batch_size)
        epochs, places = np.divmod(positions, self._epochs.count)
        parts = []
        for epoch in np.unique(epochs):
            order = self._epochs.order(int(epoch))
            parts.append(order[places[epochs == epoch]])
        return np.concatenate(parts)


class SubsetSampler(ImageSampler):
    """As ImageSampler, over only the images whose numbers are in `rows`."""

    def __init__(self, rows: np.ndarray, batch_size: int, seed: int, shuffle: bool) -> None:
        super().__init__(len(rows), batch_size, seed, shuffle)
        self._rows = rows

    def indices(self, step: int) -> np.ndarray:
        return self._rows[super().indices(step)]


class BalancedSampler(ImageSampler):
    """Each epoch is the balancer's next turn. For one member of an ensemble, `turn` fixes that."""

    def __init__(
        self, balancer: Balancer, turn: int | None, batch_size: int, seed: int, shuffle: bool
    ) -> None:
        self._epochs = _BalancedEpochs(balancer, turn, seed, shuffle)
        self._batch_size = batch_size


def people_for_groups(labels: np.ndarray, images_each: int) -> list[np.ndarray]:
    """The numbers of the images of each person who can fill a group of `images_each`.

    Images may be repeated, but a group of two or more needs two different ones.
    """
    least = min(images_each, 2)
    return [images for images in indices_by_label(labels) if len(images) >= least]


class PeopleSampler:
    """P different people with K images each. One with fewer images has them repeated.

    With `negatives`, as in FaceNet, the batch also has that many random images of other people,
    and more of those in place of any repeats. `people` and `negatives` count over all ranks.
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
        self.groups = people_for_groups(labels, images_each)
        if len(self.groups) < people:
            raise InputError(
                f"a batch needs {people} people with {min(images_each, 2)} or more images, but "
                f"there are {len(self.groups)}. Lower batch_size, or let make_prototxt fit it."
            )
        self._epochs = _Epochs(len(self.groups), seed, shuffle=True)
        self._labels = labels
        self._people = people
        self._images_each = images_each
        self._seed = seed
        self._negatives = negatives
        self._ranks = ranks

    def indices(self, step: int) -> np.ndarray:
        random = np.random.default_rng([self._seed, _PERSON, step])
        groups = []
        for person in self._people_of(step):
            groups.append(random.permutation(self.groups[person])[: self._images_each])
        if not self._negatives:
            return np.concatenate([np.resize(group, self._images_each) for group in groups])

        # Triplets are mined within a rank, so each needs both groups and negatives.
        people_per_rank = self._people // self._ranks
        shares = []
        for start in range(0, self._people, people_per_rank):
            grouped = np.concatenate(groups[start : start + people_per_rank])
            shares.append(self._with_negatives(grouped, random))
        return np.concatenate(shares)

    def _people_of(self, step: int) -> np.ndarray:
        """The few people left at the end of an epoch sit it out, so that no batch has one twice."""
        batches_per_epoch = len(self.groups) // self._people
        epoch, batch = divmod(step, batches_per_epoch)
        start = batch * self._people
        return self._epochs.order(epoch)[start : start + self._people]

    def _with_negatives(self, grouped: np.ndarray, random: np.random.Generator) -> np.ndarray:
        """Fill one rank's share of the batch up with images of other people."""
        share_size = (self._people * self._images_each + self._negatives) // self._ranks
        needed = share_size - len(grouped)
        image_count = len(self._labels)
        draws = min(image_count, _DRAWS_PER_NEGATIVE * needed)
        drawn = random.choice(image_count, draws, replace=False)
        others = drawn[~np.isin(self._labels[drawn], self._labels[grouped])]
        if not len(others):  # In a tiny set, there may be nobody else.
            others = drawn
        return np.append(grouped, np.resize(others, needed))


class PairSampler:
    """Rows 2i and 2i + 1 are a pair. Even pairs show one person, and odd pairs two."""

    def __init__(self, labels: np.ndarray, batch_size: int, seed: int) -> None:
        groups = people_for_groups(labels, 2)
        if not groups or labels.min() == labels.max():
            raise InputError("pairs need two people or more, and one of them with two images")
        self._labels = labels
        self._seed = seed
        self._images_by_label = {labels[images[0]]: images for images in groups}
        self._pair_count = batch_size // 2
        different_count = self._pair_count // 2
        same_count = self._pair_count - different_count
        # These two give each pair's first image.
        self._for_same = SubsetSampler(np.concatenate(groups), same_count, seed, shuffle=True)
        self._for_different = ImageSampler(len(labels), different_count, seed + 1, shuffle=True)

    def indices(self, step: int) -> np.ndarray:
        random = np.random.default_rng([self._seed, _PERSON, step])
        pairs = np.zeros((self._pair_count, 2), int)
        same_firsts = self._for_same.indices(step)
        pairs[::2] = [(first, self._same_person(first, random)) for first in same_firsts]
        if self._pair_count > 1:
            different_firsts = self._for_different.indices(step)
            pairs[1::2] = [(first, self._other_person(first, random)) for first in different_firsts]
        return pairs.ravel()

    def _same_person(self, image: int, random: np.random.Generator) -> int:
        images = self._images_by_label[self._labels[image]]
        return random.choice(images[images != image])

    def _other_person(self, image: int, random: np.random.Generator) -> int:
        while True:
            other = int(random.integers(len(self._labels)))
            if self._labels[other] != self._labels[image]:
                return other
