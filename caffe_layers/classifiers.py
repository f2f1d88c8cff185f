"""Classifiers on the angle between a feature and each class's weights.

Bottoms: features (M x ..., D values each) and, for the margins, labels (M).
Top: logits (M x classes), for a SoftmaxWithLoss. The first blob holds the weights (classes x D).
Margins apply in TRAIN only, so that validation accuracy means what it says.

With `sample_rate` (Partial FC; An et al. 2021), a training step uses the batch's own classes and
random others, up to that share. A second top then has the labels for those logits.
"""

from __future__ import annotations

import functools
import math
from dataclasses import dataclass
from typing import ClassVar, Optional, Sequence

import numpy as np
from array_api_compat import array_namespace

import caffe
from caffe_layers import counter
from caffe_layers.base import (
    Blobs,
    FaceLayer,
    class_indices,
    data,
    diff,
    rows,
    set_data,
    set_diff,
    upload,
)
from caffe_layers.class_rows import ClassRowOptions, add_class_rows
from caffe_layers.maths import Array, margins
from caffe_layers.maths.cosine_logits import CosineLogits, Margin, sample_classes
from caffe_layers.options import require_at_least
from face_io.errors import InputError


@dataclass(frozen=True)
class ClassifierOptions(ClassRowOptions):
    """`sample_rate` is the share of the classes that a training step uses."""

    sample_rate: Optional[float] = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.sample_rate is not None and not 0 < self.sample_rate <= 1:
            raise InputError(f"sample_rate is {self.sample_rate}; give a share above 0, up to 1")


class _CosineClassifier(FaceLayer):
    """A subclass supplies the scale and the margin, and any blobs that those need.

    Where the number of training passes matters, a last blob keeps it in snapshots.
    """

    bottoms: ClassVar[tuple[str, ...]] = ("features", "labels")
    tops = ("logits",)
    optional_tops: ClassVar[tuple[str, ...]] = ("sampled labels",)
    passes = 0  # The number of training passes so far, the current one included.

    def scale(self) -> Array | float | None:
        """What the cosines are multiplied by. None stands for each feature's own length."""
        return self.options.scale

    def margin(self) -> Margin | None:
        """What becomes of the cosine to a sample's own class, in TRAIN."""
        return None

    def keeps_count(self) -> bool:
        """Whether there is a blob for the number of passes. Sampling takes its seed from that."""
        return bool(self.options.sample_rate)

    def add_own_blobs(self) -> None:
        """Add blobs that come after the weights."""

    def learn_scale(self, gradient: Array) -> None:
        """Take the scale's gradient, if the scale is learned."""

    def fill_own_tops(self, top: Blobs) -> None:
        """Fill tops that come after the logits and the sampled labels."""

    def prepare(self, bottom: Blobs, top: Blobs) -> None:
        if self.options.sample_rate and (len(bottom) < 2 or len(top) < 2):
            raise InputError("sample_rate needs the labels as a bottom, and a second top for them")
        self._is_sampling = bool(self.options.sample_rate) and self.phase == caffe.TRAIN
        add_class_rows(self, bottom[0])
        self.add_own_blobs()
        if self.keeps_count():
            self.blobs.add_blob(counter.BITS)

    def reshape(self, bottom: Blobs, top: Blobs) -> None:
        count = bottom[0].shape[0]
        top[0].reshape(count, self._classes_per_pass(count))
        if self.options.sample_rate:
            top[1].reshape(count)

    def _classes_per_pass(self, batch_size: int) -> int:
        classes = self.options.classes
        if not self._is_sampling:
            return classes
        # There must be room for the batch's own classes, which may all differ.
        sampled = max(batch_size, int(classes * self.options.sample_rate))
        return min(classes, sampled)

    def forward(self, bottom: Blobs, top: Blobs) -> None:
        features = rows(data(bottom[0]))
        self._weights = data(self.blobs[0])
        margin = None
        if self.phase == caffe.TRAIN:
            self._count_pass()
            margin = self.margin()

        own_classes = None
        if margin or self.options.sample_rate:
            labels = class_indices(bottom[1], len(features), self.options.classes)
            if self._is_sampling:
                labels = self._sample_weights(labels, top[0].shape[1])
            if self.options.sample_rate:
                set_data(top[1], labels)
            own_classes = upload(labels)

        self._pass = CosineLogits(features, self._weights, self.scale(), own_classes, margin)
        set_data(top[0], self._pass.logits)
        self.fill_own_tops(top)

    def _count_pass(self) -> None:
        if self.keeps_count():
            last_blob = self.blobs[len(self.blobs) - 1]
            self.passes = counter.advance(last_blob)
        self.passes += 1

    def _sample_weights(self, labels: np.ndarray, count: int) -> np.ndarray:
        """Keep the weights of `count` classes for this pass. Return the labels among those."""
        random = np.random.default_rng([self.options.seed, self.passes])
        sampled, new_labels = sample_classes(labels, self.options.classes, count, random)
        self._sampled = upload(sampled)
        self._weights = self._weights[self._sampled]
        return new_labels

    def backward(self, top: Blobs, propagate_down: Sequence[bool], bottom: Blobs) -> None:
        weight_diff = diff(self.blobs[0])
        if self._is_sampling:
            sampled_diff = array_namespace(weight_diff).zeros_like(self._weights)
            gradient, scale_gradient = self._pass.backward(diff(top[0]), sampled_diff)
            weight_diff[self._sampled] += sampled_diff
        else:
            gradient, scale_gradient = self._pass.backward(diff(top[0]), weight_diff)
        set_diff(self.blobs[0], weight_diff)
        self.learn_scale(scale_gradient)
        if propagate_down[0]:
            set_diff(bottom[0], gradient)


@dataclass(frozen=True)
class NormFaceOptions(ClassifierOptions):
    """`scale` is the first value of s."""

    scale: float = 10

    def __post_init__(self) -> None:
        super().__post_init__()
        require_at_least(0.01, scale=self.scale)


class NormFace(_CosineClassifier):
    """logit = s cos t. A second blob holds s, which is learned; give it `decay_mult: 0`."""

    bottoms = ("features",)
    optional_bottoms = ("labels",)
    options_type = NormFaceOptions

    def add_own_blobs(self) -> None:
        self.blobs.add_blob(1)
        set_data(self.blobs[1], np.array(self.options.scale, np.float32))

    def scale(self) -> Array:
        return data(self.blobs[1])

    def learn_scale(self, gradient: Array) -> None:
        set_diff(self.blobs[1], diff(self.blobs[1]) + gradient)


@dataclass(frozen=True)
class CosFaceOptions(NormFaceOptions):
    """`scale` is s, and `margin` is m, to which it rises evenly over `margin_steps` passes."""

    scale: float = 30
    margin: float = 0.35
    margin_steps: int = 0

    def __post_init__(self) -> None:
        super().__post_init__()
        require_at_least(0, margin_steps=self.margin_steps)
        if not 0 <= self.margin < math.pi / 2:
            raise InputError(f"margin is {self.margin}; give 0 to 1.57 (in radians, for ArcFace)")


class _AdditiveMargin(_CosineClassifier):
    """A classifier whose margin may rise from 0 at the start of training."""

    def keeps_count(self) -> bool:
        return bool(self.options.margin_steps) or super().keeps_count()

    def present_margin(self) -> float:
        options = self.options
        if self.passes >= options.margin_steps:
            return float(options.margin)
        return float(options.margin * self.passes / options.margin_steps)


class CosFace(_AdditiveMargin):
    """The own class's logit is s (cos t - m). Also known as AM-Softmax."""

    options_type = CosFaceOptions

    def margin(self) -> Margin:
        return functools.partial(margins.cosface, margin=self.present_margin())


@dataclass(frozen=True)
class ArcFaceOptions(CosFaceOptions):
    """`scale` is s, and `margin` is m, in radians."""

    scale: float = 64
    margin: float = 0.5


class ArcFace(_AdditiveMargin):
    """The own class's logit is s cos(t + m)."""

    options_type = ArcFaceOptions

    def margin(self) -> Margin:
        return functools.partial(margins.arcface, margin=self.present_margin())


@dataclass(frozen=True)
class SphereFaceOptions(ClassifierOptions):
    """`margin` multiplies the angle. The rest set lambda, with n starting after `iteration`."""

    margin: int = 4
    base: float = 1000
    gamma: float = 0.12
    power: float = 1
    lambda_min: float = 5
    iteration: int = 0
    keep_count: bool = True  # False leaves out the second blob, as the authors' models do.

    def __post_init__(self) -> None:
        super().__post_init__()
        require_at_least(1, margin=self.margin)
        require_at_least(0, base=self.base, gamma=self.gamma, iteration=self.iteration)


class SphereFace(_CosineClassifier):
    """The own class's logit is |x| (lambda cos t + psi(t)) / (1 + lambda).

    lambda = max(lambda_min, base (1 + gamma n)^-power) at the n-th pass; an optional last top
    shows it.
    """

    options_type = SphereFaceOptions
    optional_tops = ("sampled labels, if any", "lambda")

    def scale(self) -> None:
        return None

    def margin(self) -> Margin:
        multiple = self.options.margin
        return functools.partial(margins.sphereface, multiple=multiple, blend=self._lambda())

    def keeps_count(self) -> bool:
        return self.options.keep_count or super().keeps_count()

    def prepare(self, bottom: Blobs, top: Blobs) -> None:
        super().prepare(bottom, top)
        for blob in self._lambda_tops(top):
            blob.reshape(1)

    def fill_own_tops(self, top: Blobs) -> None:
        for blob in self._lambda_tops(top):
            set_data(blob, np.array(self._lambda(), np.float32))

    def _lambda_tops(self, top: Blobs) -> Blobs:
        return top[2:] if self.options.sample_rate else top[1:]

    def _lambda(self) -> float:
        options = self.options
        passes = options.iteration + self.passes
        annealed = options.base * (1 + options.gamma * passes) ** -options.power
        return max(options.lambda_min, annealed)
