"""The CenterLoss layer."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Optional

from caffe_layers.base import (
    Blobs,
    class_indices,
    data,
    diff,
    of_each_rank,
    rows,
    set_data,
    set_diff,
    upload,
)
from caffe_layers.class_rows import ClassRowOptions, add_class_rows
from caffe_layers.losses.base import FeatureLoss
from caffe_layers.maths import Array
from caffe_layers.maths.center import add_center_updates, center_loss, moved_centers
from face_io.errors import InputError


@dataclass(frozen=True)
class CenterOptions(ClassRowOptions):
    """`alpha` is the paper's rate for the centres. Without it, they are left to the solver."""

    alpha: Optional[float] = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.alpha is not None and not 0 < self.alpha <= 1:
            raise InputError(f"alpha is {self.alpha}; give a rate above 0, up to 1")


class CenterLoss(FeatureLoss):
    """loss = sum_i |x_i - c[y_i]|^2 / 2M.

    Bottoms: features (M x ..., D values each), labels (M). Top: the loss.
    Its one blob holds the centres (classes x D), which the solver moves like any weight.

    With `alpha`, the backward pass moves them itself; give the blob `lr_mult: 0`. That suits many
    classes, whose centres a solver's weight decay would pull back to 0 between their batches.
    """

    options_type = CenterOptions

    def prepare(self, bottom: Blobs, top: Blobs) -> None:
        add_class_rows(self, bottom[0])

    def evaluate(self, bottom: Blobs) -> tuple[list[Array], Array]:
        features = rows(data(bottom[0]))
        centers = data(self.blobs[0])
        self._labels = upload(class_indices(bottom[1], len(features), self.options.classes))
        self._offsets = features - centers[self._labels]
        loss, gradient = center_loss(self._offsets)
        return [loss], gradient

    def update_parameters(self, weight: Array) -> None:
        if self.options.alpha:
            self._move_centers(self.options.alpha)
            return
        center_diff = diff(self.blobs[0])
        add_center_updates(center_diff, self._offsets, self._labels, of_each_rank(self._labels))
        set_diff(self.blobs[0], center_diff)

    def _move_centers(self, alpha: float) -> None:
        """No ranks average this step, so each takes it for the samples of all."""
        labels = of_each_rank(self._labels).reshape(-1)
        offsets = of_each_rank(self._offsets).reshape(len(labels), -1)
        set_data(self.blobs[0], moved_centers(data(self.blobs[0]), offsets, labels, alpha))
