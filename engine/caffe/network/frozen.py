"""Steps for layers that need no gradient, whose weights are prepared once for many passes."""

from __future__ import annotations

from collections.abc import Sequence
from typing import cast

import torch
from torch import Tensor

from caffe.core.blob import Parameter
from caffe.native.base import NativeLayer
from caffe.native.normalization.batch_norm import BatchNorm
from caffe.native.weighted.convolution import Convolution
from caffe.network.node import Node
from caffe.network.step import Step
from caffe.runtime import settings


class FrozenProduct(Step):
    """A layer with its weights kept in the precision that it computes in."""

    def __init__(self, nodes: Sequence[Node], first: int, count: int = 1) -> None:
        super().__init__(nodes, first, count)
        self.layer = cast(NativeLayer, self.nodes[0].layer)
        self._parameters = [cast(Parameter, b) for node in self.nodes for b in node.layer.blobs]
        self._prepared_from: object = None
        self._prepared: list[Tensor] = []

    @property
    def usable(self) -> bool:
        # NumPy may write to a parameter that it holds at any time, unseen.
        return not any(blob.data_storage.handed_out for blob in self._parameters)

    def forward(self) -> None:
        node = self.nodes[0]
        node.reshape()
        (x,) = self.layer.cast([node.bottom[0].data_tensor])
        versions = [(blob.data_storage, blob.data_storage.version) for blob in self._parameters]
        source = (versions, settings.device, settings.precision)
        if source != self._prepared_from:
            self._prepared, self._prepared_from = self.prepare(x), source
        node.top[0].data_tensor = self.compute(x, *self._prepared)

    def prepare(self, x: Tensor) -> list[Tensor]:
        return self.layer.cast([blob.data_tensor for blob in self.layer.blobs])

    def compute(self, x: Tensor, *prepared: Tensor) -> Tensor:
        return self.layer.compute(x, *prepared)


class FrozenConvolution(FrozenProduct):
    """With any fixed BatchNorm and Scale after it folded in, and any plain ReLU after those.

    On a CPU the weights are packed in oneDNN's own layout, which it would otherwise redo each time.
    """

    layer: Convolution

    def prepare(self, x: Tensor) -> list[Tensor]:
        weight, *bias = (blob.data_tensor for blob in self.layer.blobs)
        factor = weight.new_ones(len(weight))
        shift = bias[0] if bias else 0 * factor
        self._rectifies = self.nodes[-1].spec.type == "ReLU"
        for node in self.nodes[1 : len(self.nodes) - self._rectifies]:
            if isinstance(node.layer, BatchNorm):
                mean, variance = node.layer.stored_statistics()
                factor = torch.rsqrt(variance + node.layer.eps)
                shift = (shift - mean) * factor
            else:
                scale, *offset = (blob.data_tensor for blob in node.layer.blobs)
                factor, shift = factor * scale, shift * scale + sum(offset)
        weight, shift = self.layer.cast([weight * factor.view(-1, 1, 1, 1), shift])
        geometry, group = self.layer.geometry, self.layer.spec.convolution_param.group
        self._geometry = geometry.pad, geometry.stride, geometry.dilation, group
        if _suits_onednn(x):
            weight = torch.ops.mkldnn._reorder_convolution_weight(weight, *self._geometry, x.shape)
        return [weight, shift]

    def compute(self, x: Tensor, *prepared: Tensor) -> Tensor:
        if prepared[0].is_mkldnn:
            after = "relu" if self._rectifies else "none"
            convolve = torch.ops.mkldnn._convolution_pointwise.default
            return convolve(
                self.layer.geometry.as_batch(x), *prepared, *self._geometry, after, [], ""
            )
        (y,) = self.layer.compute(x, *prepared)
        return y.relu_() if self._rectifies else y


def _suits_onednn(x: Tensor) -> bool:
    if not (x.is_cpu and x.numel() and torch.backends.mkldnn.is_available()):
        return False
    return x.dtype == torch.float32 or torch.ops.mkldnn._is_mkldnn_bf16_supported()
