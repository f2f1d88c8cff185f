"""Batch normalisation, which in Caffe has no scale or shift of its own."""

from __future__ import annotations

from collections.abc import Sequence

import torch
from torch import Tensor

from caffe.core.storage import Shape
from caffe.errors import CaffeError
from caffe.native.base import Gradients, NativeLayer, canonical_axis, register
from caffe.native.fillers import constant
from caffe.proto.caffe_pb2 import TEST


@register
class BatchNorm(NativeLayer):
    """Its blobs are running sums of the mean and the variance, and the weight of those sums."""

    precision = "any"

    def prepare(self, *shapes: Shape) -> None:
        options = self.spec.batch_norm_param
        self.eps = options.eps
        self.uses_stored_statistics = (
            options.use_global_stats if options.HasField("use_global_stats") else self.phase == TEST
        )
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
        mean, variance, total = (blob.data_tensor for blob in self.blobs)
        factor = torch.where(total == 0, 0, 1 / total)
        return mean * factor, variance * factor

    def run(self, bottoms: list[Tensor]) -> Sequence[Tensor]:
        return [self.normalize(bottoms[0])]

    def normalize(
        self, x: Tensor, weight: Tensor | None = None, bias: Tensor | None = None
    ) -> Tensor:
        """The forward pass, optionally with the affine part of a following Scale."""
        if self.uses_stored_statistics:
            mean, variance = self.stored_statistics()
            y = torch.native_batch_norm(x, weight, bias, mean, variance, False, 0, self.eps)[0]
            inverse_std = torch.rsqrt(variance + self.eps)
        else:
            # With momentum 1, these come back as the batch's mean and unbiased variance.
            mean, variance = torch.zeros(2, self.channels, device=x.device)
            y, _, inverse_std = torch.native_batch_norm(
                x, weight, bias, mean, variance, True, 1, self.eps
            )
            if x.numel() == self.channels:
                variance.zero_()
            keep = self.spec.batch_norm_param.moving_average_fraction
            for blob, value in zip(self.blobs, (mean, variance, 1), strict=True):
                blob.data_tensor = blob.data_tensor.mul_(keep).add_(value)
        # Kept even where this layer wants no gradient, since a fused Scale may.
        self._inputs = [x, mean, variance, inverse_std]
        return y

    def last_output(self) -> Tensor:
        """What the last forward pass gave before any affine part."""
        x, mean, _, inverse_std = self.inputs
        per_channel = (-1, *[1] * (x.ndim - 2))
        return (x - mean.view(per_channel)) * inverse_std.view(per_channel)

    def gradients(self, dy: Tensor) -> Gradients:
        return self.all_gradients(dy, None, self.wanted[:1])[:1]

    def all_gradients(self, dy: Tensor, weight: Tensor | None, wanted: list[bool]) -> Gradients:
        """For the bottom, and for the weight and bias that `normalize` was given."""
        x, mean, variance, inverse_std = self.inputs
        return torch.ops.aten.native_batch_norm_backward(
            *(dy.to(x.dtype), x, weight, mean, variance, mean, inverse_std),
            *(not self.uses_stored_statistics, self.eps, [*wanted, False, False][:3]),
        )
