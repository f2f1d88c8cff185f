"""The CenterLoss layer."""

from __future__ import annotations

from caffe_layers.base import Blobs, class_indices, data, diff, of_each_rank, rows, set_diff, upload
from caffe_layers.class_rows import ClassRowOptions, add_class_rows
from caffe_layers.losses.base import FeatureLoss
from caffe_layers.maths import Array
from caffe_layers.maths.center import add_center_updates, center_loss


class CenterLoss(FeatureLoss):
    """loss = sum_i |x_i - c[y_i]|^2 / 2M.

    Bottoms: features (M x ..., D values each), labels (M). Top: the loss.
    Its one blob holds the centres (classes x D), which the solver moves like any weight.
    """

    options_type = ClassRowOptions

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
        center_diff = diff(self.blobs[0])
        add_center_updates(center_diff, self._offsets, self._labels, of_each_rank(self._labels))
        set_diff(self.blobs[0], center_diff)
