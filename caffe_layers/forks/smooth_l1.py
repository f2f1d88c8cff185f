"""The SmoothL1Loss layer of Fast and Faster R-CNN."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Sequence

from caffe_layers.base import Blobs, FaceLayer, data, loss_weight, set_data, set_diff
from face_io.errors import InputError


@dataclass(frozen=True)
class SmoothL1Options:
    """The loss is a parabola for errors under 1 / sigma^2, and straight beyond."""

    sigma: float = 1

    def __post_init__(self) -> None:
        if self.sigma <= 0:
            raise InputError(f"sigma is {self.sigma}, but must be above 0")


class SmoothL1Loss(FaceLayer):
    """loss = sum(outside * f(inside * (x - target))) / M, for bottoms that all have one size.

    f(d) is (sigma d)^2 / 2 for |d| < 1 / sigma^2, and |d| - 1 / (2 sigma^2) beyond.
    """

    bottoms = ("x", "target")
    optional_bottoms = ("inside weights", "outside weights")
    tops = ("loss",)
    options_type = SmoothL1Options

    def reshape(self, bottom: Blobs, top: Blobs) -> None:
        if any(blob.count != bottom[0].count for blob in bottom):
            shapes = [tuple(blob.shape) for blob in bottom]
            raise InputError(f"needs bottoms of one size, not {shapes}")
        top[0].reshape()

    def forward(self, bottom: Blobs, top: Blobs) -> None:
        x, target, *weights = (data(blob).reshape(-1) for blob in bottom)
        inside, outside = (*weights, 1, 1)[:2]
        share = outside / bottom[0].shape[0]
        steepness = self.options.sigma**2
        errors = inside * (x - target)
        slopes = (errors * steepness).clip(-1, 1)
        losses = slopes * (errors - slopes / (2 * steepness))  # This is f on both of its parts.
        self._gradient = share * inside * slopes
        set_data(top[0], (share * losses).sum())

    def backward(self, top: Blobs, propagate_down: Sequence[bool], bottom: Blobs) -> None:
        for index, sign in enumerate((1, -1)):
            if propagate_down[index]:
                set_diff(bottom[index], self._gradient * (sign * loss_weight(top[0])))
