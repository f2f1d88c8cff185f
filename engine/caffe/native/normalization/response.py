"""Normalisation within each sample: by neighbours (LRN), or by mean and variance (MVN)."""

from __future__ import annotations

from collections.abc import Sequence

import torch.nn.functional as F
from torch import Tensor

from caffe.core.storage import Shape
from caffe.errors import CaffeError
from caffe.native.base import AutogradLayer, Gradients, NativeLayer, register
from caffe.proto.caffe_pb2 import LRNParameter


@register
class LRN(AutogradLayer):
    def shapes(self, *shapes: Shape) -> Sequence[Shape]:
        if len(shapes[0]) != 4 or self.spec.lrn_param.local_size % 2 == 0:
            raise CaffeError(f"needs an odd local_size, and a bottom of four axes, not {shapes[0]}")
        return shapes

    def compute(self, x: Tensor) -> Tensor:
        options, size = self.spec.lrn_param, self.spec.lrn_param.local_size
        if options.norm_region == LRNParameter.WITHIN_CHANNEL:  # Caffe ignores k here.
            scale = 1 + options.alpha * F.avg_pool2d(x * x, size, 1, size // 2)
        else:
            padded = F.pad(x * x, (0, 0, 0, 0, size // 2, size // 2))
            sums = sum(
                (padded[:, n : n + x.shape[1]] for n in range(1, size)), padded[:, : x.shape[1]]
            )
            scale = options.k + options.alpha / size * sums
        return x * (scale.log() * -options.beta).exp()  # Vectorised, which `pow` is only in part.


@register
class MVN(NativeLayer):
    """Its backward pass is written out, because autograd gives NaN for a constant channel."""

    def _rows(self, x: Tensor) -> Tensor:
        per_channel = x.ndim > 1 and not self.spec.mvn_param.across_channels
        return x.reshape(x.shape[: 1 + per_channel].numel(), -1)

    def compute(self, x: Tensor) -> Tensor:
        options, y = self.spec.mvn_param, self._rows(x)
        y = y - y.mean(1, keepdim=True)
        if options.normalize_variance:
            self._spread = y.square().mean(1, keepdim=True).sqrt() + options.eps
            y = self._y = y / self._spread
        return y

    def gradients(self, dy: Tensor) -> Gradients:
        dy = self._rows(dy)
        dx = dy - dy.mean(1, keepdim=True)
        if self.spec.mvn_param.normalize_variance:
            dx = (dx - self._y * (dy * self._y).mean(1, keepdim=True)) / self._spread
        return [dx]
