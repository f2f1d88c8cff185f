"""Normalisation within each sample: by neighbours (LRN), or by mean and variance (MVN)."""

from __future__ import annotations

from collections.abc import Sequence

import torch
from torch import Tensor

from caffe.core.storage import Shape
from caffe.errors import CaffeError
from caffe.native.base import Gradients, NativeLayer, register
from caffe.native.shaping.pooling import Windows
from caffe.proto.caffe_pb2 import LRNParameter


@register
class LRN(NativeLayer):
    """x / (k + alpha * the mean of x * x nearby) ** beta, over samples x channels x height x width.

    Its backward pass is written out, since that of autograd is mostly filling in zeros.
    """

    def shapes(self, *shapes: Shape) -> Sequence[Shape]:
        if len(shapes[0]) != 4 or self.spec.lrn_param.local_size % 2 == 0:
            raise CaffeError(f"needs an odd local_size, and a bottom of four axes, not {shapes[0]}")
        return shapes

    def _window_means(self, values: Tensor) -> Tensor:
        """Return the mean around each element, over nearby pixels or nearby channels.

        The windows are symmetric, so the backward pass can use this as its own transpose.
        """
        options = self.spec.lrn_param
        size = options.local_size
        if options.norm_region == LRNParameter.WITHIN_CHANNEL:
            pad = size // 2
            height, width = values.shape[2:]
            return Windows((height, width), (size, size), (1, 1), (pad, pad)).average(values)
        channel = torch.arange(values.shape[1], device=values.device)
        is_near = (channel[:, None] - channel).abs() <= size // 2
        weights = is_near / size
        return (values.movedim(1, -1) @ weights).movedim(-1, 1)

    def compute(self, x: Tensor) -> Tensor:
        options = self.spec.lrn_param
        # Caffe ignores the option k within a channel.
        k = 1 if options.norm_region == LRNParameter.WITHIN_CHANNEL else options.k
        scale = self._window_means(x * x).mul_(options.alpha).add_(k)
        # This is scale ** -beta. `log` and `exp` are vectorised, which `pow` is only in part.
        factor = scale.log().mul_(-options.beta).exp_()
        self._saved: tuple[Tensor, ...] = (scale, factor) if any(self.needs_gradient) else ()
        return x * factor

    def forget(self) -> None:
        super().forget()
        self._saved = ()

    def gradients(self, dy: Tensor) -> Gradients:
        options = self.spec.lrn_param
        (x,) = self.inputs
        scale, factor = self._saved
        direct = dy * factor
        through_neighbours = self._window_means((direct * x).div_(scale))
        return [direct.addcmul_(x, through_neighbours, value=-2 * options.alpha * options.beta)]


@register
class MVN(NativeLayer):
    """Gives each channel of each sample, or each whole sample, mean 0 and optionally variance 1.

    Its backward pass is written out, because autograd gives NaN for a constant channel.
    """

    def _rows(self, x: Tensor) -> Tensor:
        """Return x with one row for each group of values that is normalised together."""
        leading_axes = 1 if self.spec.mvn_param.across_channels else 2
        return x.reshape(x.shape[:leading_axes].numel(), -1)

    def compute(self, x: Tensor) -> Tensor:
        options = self.spec.mvn_param
        rows = self._rows(x)
        centred = rows - rows.mean(1, keepdim=True)
        if not options.normalize_variance:
            return centred
        self._spread = centred.square().mean(1, keepdim=True).sqrt() + options.eps
        self._y = centred / self._spread
        return self._y

    def gradients(self, dy: Tensor) -> Gradients:
        dy = self._rows(dy)
        dx = dy - dy.mean(1, keepdim=True)
        if self.spec.mvn_param.normalize_variance:
            dx = (dx - self._y * (dy * self._y).mean(1, keepdim=True)) / self._spread
        return [dx]
