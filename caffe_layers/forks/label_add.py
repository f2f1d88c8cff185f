"""The LabelSpecificAdd layer."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Optional, Sequence

import numpy as np
from array_api_compat import array_namespace, device

import caffe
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
from face_io.errors import InputError


@dataclass(frozen=True)
class LabelAddOptions:
    bias: float = 0
    # With bias_base, the bias at pass n is bias_base + (1 + bias_gamma n)^bias_power - 1.
    bias_base: Optional[float] = None
    bias_gamma: float = 0
    bias_power: float = 1
    bias_min: Optional[float] = None
    bias_max: Optional[float] = None
    iteration: int = 0

    def __post_init__(self) -> None:
        if self.bias_base is not None and None in (self.bias_min, self.bias_max):
            raise InputError("bias_base needs bias_min and bias_max")


class LabelSpecificAdd(FaceLayer):
    """In TRAIN, adds a bias to each sample's score for its own class, if that leaves it above 0.

    The optional second top shows the bias.
    """

    bottoms = ("scores", "labels")
    tops = ("scores",)
    optional_tops = ("bias",)
    options_type = LabelAddOptions
    _passes = 0

    def reshape(self, bottom: Blobs, top: Blobs) -> None:
        for blob, shape in zip(top, (bottom[0].shape, (1,))):
            blob.reshape(*shape)

    def _next_bias(self) -> float:
        options, self._passes = self.options, self._passes + 1
        if options.bias_base is None:
            return options.bias
        progress = 1 + options.bias_gamma * (options.iteration + self._passes - 1)
        progress = progress if options.bias_power % 1 == 0 else max(progress, 0)
        bias = options.bias_base + progress**options.bias_power - 1
        return min(max(bias, options.bias_min), options.bias_max)

    def forward(self, bottom: Blobs, top: Blobs) -> None:
        bias = self._next_bias() if self.phase == caffe.TRAIN else 0
        scores = rows(data(bottom[0])) * 1
        if bias:
            xp = array_namespace(scores)
            own = (
                xp.arange(len(scores), device=device(scores)),
                upload(class_indices(bottom[1], *scores.shape)),
            )
            scores[own] += bias * (scores[own] > -bias)
        for blob, value in zip(top, (scores, np.array(bias, np.float32))):
            set_data(blob, value)

    def backward(self, top: Blobs, propagate_down: Sequence[bool], bottom: Blobs) -> None:
        if propagate_down[0]:
            set_diff(bottom[0], diff(top[0]))
