"""Classifiers on the angle between a feature and each class's weights.

Bottoms: features (M x ..., D values each) and, for the margins, labels (M).
Top: logits (M x classes), for a SoftmaxWithLoss. The first blob holds the weights (classes x D).
Margins apply in TRAIN only, so that validation accuracy means what it says.
"""

from __future__ import annotations

import functools
import math
from dataclasses import dataclass
from typing import ClassVar, Sequence

import numpy as np

import caffe
from caffe_layers import counter
from caffe_layers.base import Blobs, FaceLayer, class_indices, data, diff, rows, set_data, set_diff
from caffe_layers.class_rows import ClassRowOptions, add_class_rows
from caffe_layers.maths import Array, margins
from caffe_layers.maths.cosine_logits import CosineLogits, Margin
from caffe_layers.options import require_at_least
from face_io.errors import InputError


class _CosineClassifier(FaceLayer):
    bottoms: ClassVar[tuple[str, ...]] = ("features", "labels")
    tops = ("logits",)

    def scale(self) -> Array | float | None:
        return self.options.scale

    def margin(self) -> Margin | None:
        """Called once in each forward pass of training."""
        return None

    def prepare(self, bottom: Blobs, top: Blobs) -> None:
        add_class_rows(self, bottom[0])

    def reshape(self, bottom: Blobs, top: Blobs) -> None:
        top[0].reshape(bottom[0].shape[0], self.options.classes)

    def forward(self, bottom: Blobs, top: Blobs) -> None:
        margin = self.margin() if self.phase == caffe.TRAIN else None
        features = rows(data(bottom[0]))
        labels = class_indices(bottom[1], len(features), self.options.classes) if margin else None
        self._pass = CosineLogits(features, data(self.blobs[0]), self.scale(), labels, margin)
        set_data(top[0], self._pass.logits)

    def backward(self, top: Blobs, propagate_down: Sequence[bool], bottom: Blobs) -> None:
        weight_diff = diff(self.blobs[0])
        gradient, scale_gradient = self._pass.backward(diff(top[0]), weight_diff)
        set_diff(self.blobs[0], weight_diff)
        self.learn_scale(scale_gradient)
        if propagate_down[0]:
            set_diff(bottom[0], gradient)

    def learn_scale(self, gradient: Array) -> None:
        pass


@dataclass(frozen=True)
class NormFaceOptions(ClassRowOptions):
    scale: float = 10

    def __post_init__(self) -> None:
        super().__post_init__()
        require_at_least(0.01, scale=self.scale)


class NormFace(_CosineClassifier):
    """logit = s cos t. A second blob holds s, which is learned; give it `decay_mult: 0`."""

    bottoms = ("features",)
    options_type = NormFaceOptions

    def prepare(self, bottom: Blobs, top: Blobs) -> None:
        super().prepare(bottom, top)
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
class SphereFaceOptions(ClassRowOptions):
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

    lambda = max(lambda_min, base (1 + gamma n)^-power) at the n-th pass; an optional second top
    shows it. A second blob keeps n in snapshots.
    """

    options_type = SphereFaceOptions
    optional_tops = ("lambda",)
    _passes = 0

    def prepare(self, bottom: Blobs, top: Blobs) -> None:
        super().prepare(bottom, top)
        if self.options.keep_count:
            self.blobs.add_blob(counter.BITS)
        for blob in top[1:]:
            blob.reshape(1)

    def scale(self) -> None:
        return None

    def _blend(self) -> float:
        options = self.options
        annealed = (
            options.base
            * (1 + options.gamma * (options.iteration + self._passes)) ** -options.power
        )
        return max(options.lambda_min, annealed)

    def margin(self) -> Margin:
        self._passes = 1 + (
            counter.advance(self.blobs[1]) if self.options.keep_count else self._passes
        )
        return functools.partial(
            margins.sphereface, multiple=self.options.margin, blend=self._blend()
        )

    def forward(self, bottom: Blobs, top: Blobs) -> None:
        super().forward(bottom, top)
        for blob in top[1:]:
            set_data(blob, np.array(self._blend(), np.float32))
