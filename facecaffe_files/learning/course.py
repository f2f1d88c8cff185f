"""The course of one loss over a run, and the rules that judge it. They need only plain numbers."""

from __future__ import annotations

import math
from collections import Counter, deque
from statistics import fmean
from typing import Sequence

from facecaffe_files.learning.heads import Head, Kind
from facecaffe_files.learning.measures import Look

_RECENT_LOOKS = 5
_KEPT_LOOKS = 100
_IMAGES_FOR_MATCHING = 128  # With these, its standard error is about 0.04.
_GOOD_MATCHING = 0.6
_NEAR_CHANCE = 0.95
_A_FALL = 0.9
_NEAR_CLAMP = 70  # Caffe cuts an image's softmax loss off at 87.3365.

# Features are collapsed if they differ by less than this share of their length. At the second
# figure, embeddings of unit length have a squared distance of 0.01, a twentieth of a usual margin.
_COLLAPSED = 0.02
_COLLAPSED_EMBEDDING = 0.07


class Course:
    """The looks at one head. `first` is that of the run's first step, before any update."""

    def __init__(self, head: Head, first: Look) -> None:
        self.head = head
        self.first = first
        self.looks: deque[Look] = deque(maxlen=_KEPT_LOOKS)
        self.label_counts: Counter[int] = Counter()
        self.was_spread = False
        self.has_spiked = False
        self._was_negative = False
        self._are_high: deque[bool] = deque(maxlen=3)
        self._high_since: int | None = None
        self.add(first)

    def add(self, look: Look) -> None:
        """Take the next look."""
        self.looks.append(look)
        self.label_counts.update(look.labels)
        self.was_spread |= self._spread_of(look) > 3 * self._least_spread
        self._was_negative |= look.loss < 0
        is_high = self._is_high(look)
        self.has_spiked |= is_high and look.loss > 2 * self.first.loss
        self._are_high.append(is_high)
        if is_high and self._high_since is None:
            self._high_since = look.since
        elif not is_high and sum(self._are_high) < 2:  # One dip does not end a blow-up.
            self._high_since = None

    @property
    def recent(self) -> list[Look]:
        """The last few looks."""
        return list(self.looks)[-_RECENT_LOOKS:]

    @property
    def loss(self) -> float:
        """The mean loss of late."""
        return _mean_loss(self.recent)

    @property
    def chance(self) -> float | None:
        """A softmax's loss if it knows the classes' shares alone. Other losses have none."""
        if self.head.kind is not Kind.SOFTMAX:
            return None
        total = sum(self.label_counts.values())
        if len(self.label_counts) < 2 or total < 10 * len(self.label_counts):
            return self._even_chance  # So few labels would understate the entropy.
        return -sum(n / total * math.log(n / total) for n in self.label_counts.values())

    @property
    def has_margin(self) -> bool:
        """Whether a margin makes up a part of the loss that matters, or one that is not known."""
        last = self.looks[-1]
        return bool(self.head.margin_labels) and (last.handicap >= 1 or not last.matching.images)

    @property
    def _even_chance(self) -> float:
        return math.log(max(2, self.looks[-1].classes))

    @property
    def _far_above_chance(self) -> float:
        return max(3 * self._even_chance, self._even_chance + 5)

    @property
    def tells_images_apart(self) -> bool | None:
        """Whether the outputs have suited their labels of late, or None if that cannot be seen."""
        right = 0.0
        images = 0
        for count, look in enumerate(reversed(self.looks), 1):
            right += look.matching.share * look.matching.images
            images += look.matching.images
            if images >= _IMAGES_FOR_MATCHING and count >= _RECENT_LOOKS:
                break
        if images < _IMAGES_FOR_MATCHING / 2:
            return None
        return right / images >= _GOOD_MATCHING

    # Blowing up

    @property
    def high_since(self) -> int | None:
        """The iteration from which the loss has been far too high, or None if it is not."""
        return self._high_since

    @property
    def is_blown_up(self) -> bool:
        """Whether the loss is far too high now, and not for the first look."""
        return self._are_high[-1] and sum(self._are_high) >= 2

    @property
    def is_coming_down(self) -> bool:
        """Whether a loss that is far too high is on its way back."""
        since = self._high_since
        high = [look for look in self.looks if since is not None and look.since >= since]
        third = len(high) // 3
        return third > 0 and _has_fallen(high[-2 * third : -third], high[-third:])

    def _is_high(self, look: Look) -> bool:
        if self._was_negative:
            return False  # Such a loss has no scale to go by.
        start = self.first.loss
        if self.head.kind is not Kind.SOFTMAX:
            if self.tells_images_apart is False and look.loss > 10 * start > 0:
                return True
            return look.loss > 100 * max(start, 1)  # Fine-tuning may start at next to nothing.
        if not look.labels:
            return False
        if look.loss > _NEAR_CLAMP and (look.loss > 2 * start or not self.tells_images_apart):
            return True
        limit = self._far_above_chance
        if self.head.margin_labels:
            if not look.matching.images:
                return False  # The margin's part of the loss is not known.
            # The large scale that goes with a margin starts even a healthy loss far above chance.
            limit = max(limit, 2 * (start - self.first.handicap))
        has_climbed = look.handicap < 1 and look.loss > 3 * start
        return look.loss - look.handicap > limit and (has_climbed or not self.tells_images_apart)

    # Not learning

    @property
    def is_learning(self) -> bool:
        """Whether anything shows that it is."""
        chance = self.chance
        beats_chance = chance is not None and self.loss < _NEAR_CHANCE * chance
        if self.tells_images_apart is False and chance == self._even_chance:
            # Uneven classes alone bring the loss below the logarithm of their number.
            beats_chance = self.loss < self._even_chance / 2
        return beats_chance or bool(self.tells_images_apart)

    @property
    def is_stuck(self) -> bool:
        """Whether it shows that it is not learning. Some losses show neither."""
        if self.is_learning or self._was_negative:
            return False
        if self.head.kind is Kind.SOFTMAX and not self.head.margin_labels:
            return True
        if self.tells_images_apart is None:
            return False
        # Of a loss that is not known, the labels may mean something else.
        return self.head.kind is not Kind.EMBEDDING or self.is_level

    @property
    def is_level(self) -> bool:
        """Whether the loss is still where it started, or above."""
        return self.loss >= _A_FALL * self.first.loss

    @property
    def is_of_no_use(self) -> bool:
        """Whether a softmax is far worse than an even guess, or no better and still level."""
        if self.head.kind is not Kind.SOFTMAX or self.has_margin:
            return False
        if self.loss > self._far_above_chance and not self.has_spiked:
            return True
        return self.is_level and self.loss >= _NEAR_CHANCE * self._even_chance

    # Collapse

    @property
    def spread(self) -> float:
        """The most that the features of a batch have differed of late, as a share of their size."""
        return max(self._spread_of(look) for look in self.recent)

    @property
    def is_collapsed(self) -> bool:
        """Whether the feature has been nearly the same for all images, batch after batch."""
        if self.head.kind is Kind.OTHER or any(look.batch_size < 4 for look in self.recent):
            return False
        # A classifier can work with small differences, but a margin between embeddings cannot.
        is_harmless = self.head.kind is not Kind.EMBEDDING and self.is_learning
        return self.spread < self._least_spread and not is_harmless

    @property
    def _least_spread(self) -> float:
        return _COLLAPSED_EMBEDDING if self.head.kind is Kind.EMBEDDING else _COLLAPSED

    def _spread_of(self, look: Look) -> float:
        # Features that all shrink towards 0 have collapsed too.
        size = max(look.size, min(self.first.size, 1) / 10)
        return look.deviation / size if size else 0

    # Labels

    @property
    def only_label(self) -> int | None:
        """The one label that all images have had, if that can no longer be luck."""
        if len(self.label_counts) != 1 or not self.first.has_label_per_image:
            return None
        ((label, count),) = self.label_counts.items()
        # A rare class may have slipped between the looks, but would have left a loss.
        return label if count >= 2000 or (count >= 80 and self.loss < 0.01) else None

    @property
    def has_one_class_a_batch(self) -> bool:
        """Whether most batches hold a single class, and not always the most common one."""
        batches = self._batches_of_labels()
        alone = [labels[0] for labels in batches if len(set(labels)) == 1]
        return len(set(alone)) > 1 and len(alone) > len(batches) / 2

    @property
    def has_sorted_labels(self) -> bool:
        """Whether the labels go upwards within most batches that have several classes."""
        mixed = [labels for labels in self._batches_of_labels() if len(set(labels)) > 1]
        return len(mixed) >= 5 and fmean(labels == sorted(labels) for labels in mixed) > 0.6

    def _batches_of_labels(self) -> list[list[int]]:
        looks = [look for look in self.looks if look.has_label_per_image]
        return [look.labels for look in looks if len(look.labels) >= 8]


def _mean_loss(looks: Sequence[Look]) -> float:
    return fmean(look.loss for look in looks)


def _has_fallen(earlier: Sequence[Look], later: Sequence[Look]) -> bool:
    return _mean_loss(later) < _A_FALL * _mean_loss(earlier)
