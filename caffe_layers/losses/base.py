"""What losses over features and labels share."""

from __future__ import annotations

from typing import Sequence

import caffe
from caffe_layers import messages
from caffe_layers.base import Blobs, FaceLayer, diff, loss_weight, set_data, set_diff
from caffe_layers.maths import Array


class FeatureLoss(FaceLayer):
    """A loss whose gradient is computed in the forward pass. A subclass supplies `evaluate`.

    Caffe gives a Python layer no default `loss_weight`, so the prototxt must state one.
    """

    bottoms = ("features", "labels")
    tops = ("loss",)
    _weight_checked = False

    def evaluate(self, bottom: Blobs) -> tuple[list[Array], Array]:
        """Return the tops' values with the loss first, and the loss's gradient for bottom 0."""
        raise NotImplementedError

    def update_parameters(self, weight: Array) -> None:
        """Add to the diffs of the layer's own blobs. `weight` is the diff of the loss's top."""

    def reshape(self, bottom: Blobs, top: Blobs) -> None:
        for blob in top:
            blob.reshape()

    def forward(self, bottom: Blobs, top: Blobs) -> None:
        values, self._gradient = self.evaluate(bottom)
        for blob, value in zip(top, values):
            set_data(blob, value)
        if self.phase == caffe.TRAIN and not self._weight_checked:
            self._weight_checked = True
            if not loss_weight(top[0]):
                messages.warning(
                    f"{type(self).__name__} has no loss_weight, so it trains nothing itself"
                )

    def backward(self, top: Blobs, propagate_down: Sequence[bool], bottom: Blobs) -> None:
        if propagate_down[0]:
            set_diff(bottom[0], self._gradient * diff(top[0]))
        self.update_parameters(diff(top[0]))
