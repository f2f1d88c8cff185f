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
    copy_of,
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
    """A fixed `bias`, or a schedule that starts at pass `iteration`.

    With `bias_base`, the bias at pass n is bias_base + (1 + bias_gamma n)^bias_power - 1, kept
    between `bias_min` and `bias_max`.
    """

    bias: float = 0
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

    Bottoms: scores (M x classes), labels (M). Tops: the new scores and, optionally, the bias.
    """

    bottoms = ("scores", "labels")
    tops = ("scores",)
    optional_tops = ("bias",)
    options_type = LabelAddOptions
    _passes = 0

    def reshape(self, bottom: Blobs, top: Blobs) -> None:
        top[0].reshape(*bottom[0].shape)
        if len(top) == 2:
            top[1].reshape(1)

    def forward(self, bottom: Blobs, top: Blobs) -> None:
        bias = 0.0
        if self.phase == caffe.TRAIN:
            bias = self._bias_at(self.options.iteration + self._passes)
            self._passes += 1
        scores = copy_of(rows(data(bottom[0])))
        if bias:
            count, classes = scores.shape
            samples = array_namespace(scores).arange(count, device=device(scores))
            labels = upload(class_indices(bottom[1], count, classes))
            stays_positive = scores[samples, labels] > -bias
            scores[samples, labels] += bias * stays_positive
        set_data(top[0], scores)
        if len(top) == 2:
            set_data(top[1], np.array(bias, np.float32))

    def _bias_at(self, passes: int) -> float:
        options = self.options
        if options.bias_base is None:
            return options.bias
        progress = 1 + options.bias_gamma * passes
        if options.bias_power % 1 != 0:  # A negative number has no such power.
            progress = max(progress, 0)
        bias = options.bias_base + progress**options.bias_power - 1
        return min(max(bias, options.bias_min), options.bias_max)

    def backward(self, top: Blobs, propagate_down: Sequence[bool], bottom: Blobs) -> None:
        if propagate_down[0]:
            set_diff(bottom[0], diff(top[0]))
