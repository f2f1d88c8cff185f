"""The ScaledNormalize layer, which is SSD's Normalize."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from caffe_layers.base import Blobs, data, rows, set_data
from caffe_layers.forks.ssd.inference import InferenceLayer
from caffe_layers.maths.normalize import normalize
from caffe_layers.options import require_at_least
from face_io.errors import InputError


@dataclass(frozen=True)
class ScaledNormalizeOptions:
    """The options of ScaledNormalize, with SSD's names and defaults."""

    across_spatial: bool = True  # One norm for a whole image, and not one for each position.
    channel_shared: bool = True  # One scale for all channels.
    eps: float = 1e-10
    value: float = 1  # The scale, until weights are loaded.

    def __post_init__(self) -> None:
        require_at_least(0, eps=self.eps)


class ScaledNormalize(InferenceLayer):
    """y = scale * x / sqrt(|x|^2 + eps).

    Bottom: N x C x ... Top: the same shape. Blob: the scale, as one value or C of them.
    """

    bottoms = ("x",)
    tops = ("y",)
    options_type = ScaledNormalizeOptions

    def prepare(self, bottom: Blobs, top: Blobs) -> None:
        shape = tuple(bottom[0].shape)
        if len(shape) < 2:
            raise InputError(f"needs a bottom with channels, not one of shape {shape}")
        scale_shape = () if self.options.channel_shared else shape[1:2]
        self.blobs.add_blob(*scale_shape)
        set_data(self.blobs[0], np.full(scale_shape, self.options.value, np.float32))

    def reshape(self, bottom: Blobs, top: Blobs) -> None:
        top[0].reshape(*bottom[0].shape)

    def forward(self, bottom: Blobs, top: Blobs) -> None:
        x = data(bottom[0])
        unit, _ = normalize(rows(x) if self.options.across_spatial else x, self.options.eps)
        by_channel = unit.reshape(*x.shape[:2], -1)
        set_data(top[0], by_channel * data(self.blobs[0]).reshape(-1, 1))
