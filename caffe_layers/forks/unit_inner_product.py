"""The UnitInnerProduct layer."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Sequence

from caffe_layers.base import Blobs, FaceLayer, data, diff, rows, set_data, set_diff
from caffe_layers.class_rows import ClassRowOptions, add_class_rows
from caffe_layers.maths.normalize import normalize

EPS = 1e-6


@dataclass(frozen=True)
class UnitProductOptions(ClassRowOptions):
    """UnitInnerProduct's options. With `bias`, a second blob holds a bias for each class."""

    bias: bool = False


class UnitInnerProduct(FaceLayer):
    """InnerProduct with `normalize: true`: projected SGD, not differentiation through the norm.

    Each forward pass overwrites the stored rows with unit rows; the gradient is the plain one.
    Bottom: features (M x ..., D values each). Top: M x classes. The first blob is classes x D.
    """

    bottoms = ("x",)
    tops = ("y",)
    options_type = UnitProductOptions

    def prepare(self, bottom: Blobs, top: Blobs) -> None:
        add_class_rows(self, bottom[0])
        if self.options.bias:
            self.blobs.add_blob(self.options.classes)

    def reshape(self, bottom: Blobs, top: Blobs) -> None:
        top[0].reshape(bottom[0].shape[0], self.options.classes)

    def forward(self, bottom: Blobs, top: Blobs) -> None:
        unit_rows, _ = normalize(data(self.blobs[0]), EPS)
        set_data(self.blobs[0], unit_rows)
        y = rows(data(bottom[0])) @ data(self.blobs[0]).T
        if self.options.bias:
            y += data(self.blobs[1])
        set_data(top[0], y)

    def backward(self, top: Blobs, propagate_down: Sequence[bool], bottom: Blobs) -> None:
        dy = diff(top[0])
        set_diff(self.blobs[0], diff(self.blobs[0]) + dy.T @ rows(data(bottom[0])))
        if self.options.bias:
            set_diff(self.blobs[1], diff(self.blobs[1]) + dy.sum(0))
        if propagate_down[0]:
            set_diff(bottom[0], dy @ data(self.blobs[0]))
