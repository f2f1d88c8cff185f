"""The CenterLoss layer."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from caffe_layers.base import Blobs, class_indices, data, diff, rows, set_data, set_diff
from caffe_layers.losses.base import FeatureLoss
from caffe_layers.maths import Array
from caffe_layers.maths.center import add_center_updates, center_loss
from caffe_layers.options import require_at_least


@dataclass(frozen=True)
class CenterOptions:
    classes: int
    seed: int = 0

    def __post_init__(self) -> None:
        require_at_least(1, classes=self.classes)
        require_at_least(0, seed=self.seed)


class CenterLoss(FeatureLoss):
    """loss = sum_i |x_i - c[y_i]|^2 / 2M.

    Bottoms: features (M x ..., D values each), labels (M). Top: the loss.
    Its one blob holds the centres (classes x D), which the solver moves like any weight.
    """

    options_type = CenterOptions

    def prepare(self, bottom: Blobs, top: Blobs) -> None:
        shape = self.options.classes, math.prod(tuple(bottom[0].shape)[1:])
        uniform = np.random.default_rng(self.options.seed).random(shape, np.float32)
        xavier = (2 * uniform - 1) * math.sqrt(3 / shape[1])
        self.blobs.add_blob(*shape)
        set_data(self.blobs[0], xavier)

    def evaluate(self, bottom: Blobs) -> tuple[list[Array], Array]:
        self._labels = class_indices(bottom[1], self.options.classes)
        self._offsets = rows(data(bottom[0])) - data(self.blobs[0])[self._labels]
        loss, gradient = center_loss(self._offsets)
        return [loss], gradient

    def update_parameters(self) -> None:
        center_diff = diff(self.blobs[0])
        add_center_updates(center_diff, self._offsets, self._labels)
        set_diff(self.blobs[0], center_diff)
