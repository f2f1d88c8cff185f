"""Batch normalisation, which in Caffe has no scale or shift of its own."""

from __future__ import annotations

from collections.abc import Sequence

import torch
from torch import Tensor

from caffe.core.storage import Shape
from caffe.errors import CaffeError
from caffe.native.base import Gradients, NativeLayer, canonical_axis, per_channel, register
from caffe.native.fillers import constant
from caffe.proto.caffe_pb2 import TEST


@register
class BatchNorm(NativeLayer):
    """Gives each channel (axis 1) mean 0 and variance 1. The top has the bottom's shape.

    Its three blobs are running sums of the mean and of the variance, one value per channel each,
    and the total weight of those sums.
    """

    precision = "any"

    def prepare(self, *shapes: Shape) -> None:
        options = self.spec.batch_norm_param
        self.eps = options.eps
        if options.HasField("use_global_stats"):
            self.uses_stored_statistics = options.use_global_stats
        else:
            self.uses_stored_statistics = self.phase == TEST
        self.channels = shapes[0][canonical_axis(1, shapes[0])]
        for size in (self.channels, self.channels, 1):
            self.add_parameter([size], constant(0))
        # The solver must leave the statistics alone, whatever an old prototxt says.
        while len(self.spec.param) < 3:
            self.spec.param.add()
        for param in self.spec.param:
            param.lr_mult = 0

    def shapes(self, *shapes: Shape) -> Sequence[Shape]:
        if shapes[0][1:2] != (self.channels,):
            raise CaffeError(f"is set up for {self.channels} channels, but gets {shapes[0]}")
        return shapes

    def stored_statistics(self) -> tuple[Tensor, Tensor]:
        """Return each channel's running mean and variance, which are 0 before any training."""
        mean, variance, total = (blob.data_tensor for blob in self.blobs)
        factor = torch.where(total == 0, 0, 1 / total)
        return mean * factor, variance * factor

    def run(self, bottoms: list[Tensor]) -> Sequence[Tensor]:
        return [self.normalize(bottoms[0])]

    def rehearse(self, bottoms: list[Tensor]) -> None:
        running_sums = [blob.data_tensor.clone() for blob in self.blobs]
        super().rehearse(bottoms)
        for blob, values in zip(self.blobs, running_sums, strict=True):
            blob.data_tensor = values

    def normalize(
        self, x: Tensor, weight: Tensor | None = None, bias: Tensor | None = None
    ) -> Tensor:
        """Return the top. A following Scale may pass its weight and bias, one per channel."""
        if self.uses_stored_statistics:
            mean, variance = self.stored_statistics()
            y, _, _ = torch.native_batch_norm(x, weight, bias, mean, variance, False, 0, self.eps)
            inverse_std = torch.rsqrt(variance + self.eps)
        else:
            # With momentum 1, PyTorch fills these with the batch's mean and unbiased variance.
            mean, variance = torch.zeros(2, self.channels, device=x.device)
            y, _, inverse_std = torch.native_batch_norm(
                x, weight, bias, mean, variance, True, 1, self.eps
            )
            if x.numel() == self.channels:  # The unbiased variance of one value is NaN.
                variance.zero_()
            self._add_to_running_sums(mean, variance)
        # These are kept even where this layer needs no gradient, since a fused Scale may.
        self._inputs = [x, mean, variance, inverse_std]
        return y

    def _add_to_running_sums(self, mean: Tensor, variance: Tensor) -> None:
        kept_share = self.spec.batch_norm_param.moving_average_fraction
        additions: list[Tensor | int] = [mean, variance, 1]
        for blob, value in zip(self.blobs, additions, strict=True):
            blob.data_tensor = blob.data_tensor.mul_(kept_share).add_(value)

    def last_output(self) -> Tensor:
        """Return what the last forward pass gave before any weight and bias."""
        x, mean, _, inverse_std = self.inputs
        return (x - per_channel(mean, x)) * per_channel(inverse_std, x)

    def gradients(self, dy: Tensor) -> Gradients:
        dx, _, _ = self.all_gradients(dy, None, [self.needs_gradient[0], False, False])
        return [dx]

    def all_gradients(self, dy: Tensor, weight: Tensor | None, needed: list[bool]) -> Gradients:
        """Return the gradients of the bottom, and of the weight and bias given to `normalize`.

        `needed` says for each of those three whether to compute it.
        """
        x, mean, variance, inverse_std = self.inputs
        dy = dy.to(x.dtype)
        is_of_batch = not self.uses_stored_statistics
        return torch.ops.aten.native_batch_norm_backward(
            dy, x, weight, mean, variance, mean, inverse_std, is_of_batch, self.eps, needed
        )
