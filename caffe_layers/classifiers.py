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
    sample_rate: Optional[float] = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.sample_rate is not None and not 0 < self.sample_rate <= 1:
            raise InputError(f"sample_rate is {self.sample_rate}; give a share above 0, up to 1")


class _CosineClassifier(FaceLayer):
    """Where the number of passes matters, a last blob keeps it in snapshots."""

    bottoms: ClassVar[tuple[str, ...]] = ("features", "labels")
    tops = ("logits",)
    optional_tops: ClassVar[tuple[str, ...]] = ("sampled labels",)
    passes = 0  # of training, this one included

    def scale(self) -> Array | float | None:
        return self.options.scale

    def margin(self) -> Margin | None:
        return None

    def add_own_blobs(self) -> None:
        pass

    def prepare(self, bottom: Blobs, top: Blobs) -> None:
        options = self.options
        if options.sample_rate and min(len(bottom), len(top)) < 2:
            raise InputError("sample_rate needs the labels as a bottom, and a second top for them")
        add_class_rows(self, bottom[0])
        self.add_own_blobs()
        self._counts = getattr(options, "keep_count", False) or bool(options.sample_rate)
        if self._counts:
            self.blobs.add_blob(counter.BITS)
        self._samples = bool(options.sample_rate) and self.phase == caffe.TRAIN

    def reshape(self, bottom: Blobs, top: Blobs) -> None:
        count, classes = bottom[0].shape[0], self.options.classes
        sampled = max(count, int(classes * self.options.sample_rate)) if self._samples else classes
        top[0].reshape(count, min(classes, sampled))
        if self.options.sample_rate:
            top[1].reshape(count)

    def forward(self, bottom: Blobs, top: Blobs) -> None:
        features, weights, labels, margin = rows(data(bottom[0])), data(self.blobs[0]), None, None
        if self.phase == caffe.TRAIN:
            self.passes = 1 + (
                counter.advance(self.blobs[len(self.blobs) - 1]) if self._counts else self.passes
            )
            margin = self.margin()
        if margin or self.options.sample_rate:
            indices = class_indices(bottom[1], len(features), self.options.classes)
            if self._samples:
                random = np.random.default_rng([self.options.seed, self.passes])
                used, indices = sample_classes(indices, len(weights), top[0].shape[1], random)
                self._used = upload(used)
                weights = weights[self._used]
            labels = upload(indices)
        self._weights, self._pass = (
            weights,
            CosineLogits(features, weights, self.scale(), labels, margin),
        )
        set_data(top[0], self._pass.logits)
        if self.options.sample_rate:
            set_data(top[1], indices)

    def backward(self, top: Blobs, propagate_down: Sequence[bool], bottom: Blobs) -> None:
        weight_diff = diff(self.blobs[0])
        used_diff = (
            array_namespace(weight_diff).zeros_like(self._weights) if self._samples else weight_diff
        )
        gradient, scale_gradient = self._pass.backward(diff(top[0]), used_diff)
        if self._samples:
            weight_diff[self._used] += used_diff
        set_diff(self.blobs[0], weight_diff)
        self.learn_scale(scale_gradient)
        if propagate_down[0]:
            set_diff(bottom[0], gradient)

    def learn_scale(self, gradient: Array) -> None:
        pass


@dataclass(frozen=True)
class NormFaceOptions(ClassifierOptions):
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
    scale: float = 30
    margin: float = 0.35

    def __post_init__(self) -> None:
        super().__post_init__()
        if not 0 <= self.margin < math.pi / 2:
            raise InputError(f"margin is {self.margin}; give 0 to 1.57 (in radians, for ArcFace)")


class CosFace(_CosineClassifier):
    """The own class's logit is s (cos t - m). Also known as AM-Softmax."""

    options_type = CosFaceOptions

    def margin(self) -> Margin:
        return functools.partial(margins.cosface, margin=self.options.margin)


@dataclass(frozen=True)
class ArcFaceOptions(CosFaceOptions):
    scale: float = 64
    margin: float = 0.5


class ArcFace(_CosineClassifier):
    """The own class's logit is s cos(t + m)."""

    options_type = ArcFaceOptions

    def margin(self) -> Margin:
        return functools.partial(margins.arcface, margin=self.options.margin)


@dataclass(frozen=True)
class SphereFaceOptions(ClassifierOptions):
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

    def prepare(self, bottom: Blobs, top: Blobs) -> None:
        super().prepare(bottom, top)
        self._lambda_tops = slice(2 if self.options.sample_rate else 1, None)
        for blob in top[self._lambda_tops]:
            blob.reshape(1)

    def scale(self) -> None:
        return None

    def _blend(self) -> float:
        options = self.options
        annealed = (
            options.base * (1 + options.gamma * (options.iteration + self.passes)) ** -options.power
        )
        return max(options.lambda_min, annealed)

    def margin(self) -> Margin:
        return functools.partial(
            margins.sphereface, multiple=self.options.margin, blend=self._blend()
        )

    def forward(self, bottom: Blobs, top: Blobs) -> None:
        super().forward(bottom, top)
        for blob in top[self._lambda_tops]:
            set_data(blob, np.array(self._blend(), np.float32))
