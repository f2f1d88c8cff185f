"""Steps for layers that need no gradient, whose weights are prepared once for many passes."""

from __future__ import annotations

from collections.abc import Sequence
from typing import cast

import torch
from torch import Tensor

from caffe.core.blob import Parameter
from caffe.native.arithmetic.scale import Scale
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
        self._prepared_from: object = None
        self._prepared: list[Tensor] = []

    @property
    def _parameters(self) -> list[Parameter]:
        # A script may put another blob in a parameter's place at any time.
        return [cast(Parameter, blob) for node in self.nodes for blob in node.layer.blobs]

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
            self._prepared = self.prepare(x)
            self._prepared_from = source
        node.top[0].data_tensor = self.compute(x, *self._prepared)

    def prepare(self, x: Tensor) -> list[Tensor]:
        """Return the weights in the form that `compute` takes, for bottoms like x."""
        return self.layer.cast([blob.data_tensor for blob in self.layer.blobs])

    def compute(self, x: Tensor, *prepared: Tensor) -> Tensor:
        """Return the top for the bottom x."""
        return self.layer.compute(x, *prepared)


class FrozenConvolution(FrozenProduct):
    """A convolution with the fixed BatchNorm, Scale and plain ReLU after it, if any, folded in.

    On a CPU the weights are packed in oneDNN's own layout, which it would otherwise redo each time.
    """

    layer: Convolution

    def __init__(self, nodes: Sequence[Node], first: int, count: int) -> None:
        super().__init__(nodes, first, count)
        self._ends_in_relu = self.nodes[-1].spec.type == "ReLU"
        geometry = self.layer.geometry
        # oneDNN's operators take these, in this order.
        self._arguments = (geometry.pad, geometry.stride, geometry.dilation, self.layer.group)

    def prepare(self, x: Tensor) -> list[Tensor]:
        weight, bias = self.layer.cast(self._folded_weight_and_bias())
        if _suits_onednn(x):
            weight = torch.ops.mkldnn._reorder_convolution_weight(weight, *self._arguments, x.shape)
        return [weight, bias]

    def _folded_weight_and_bias(self) -> list[Tensor]:
        """Return the parameters of one convolution that also does the BatchNorm and the Scale."""
        weight = self.layer.blobs[0].data_tensor
        # For each output channel, the layers so far give factor * (weight applied to x) + shift.
        factor = weight.new_ones(len(weight))
        shift = _bias_of(self.layer, factor)
        for node in self.nodes[1:]:
            if isinstance(node.layer, BatchNorm):
                mean, variance = node.layer.stored_statistics()
                factor = torch.rsqrt(variance + node.layer.eps)
                shift = (shift - mean) * factor
            elif isinstance(node.layer, Scale):
                scale = node.layer.blobs[0].data_tensor
                factor = factor * scale
                shift = shift * scale + _bias_of(node.layer, scale)
        return [weight * factor.view(-1, 1, 1, 1), shift]

    def compute(self, x: Tensor, *prepared: Tensor) -> Tensor:
        weight, bias = prepared
        if weight.is_mkldnn:
            activation = "relu" if self._ends_in_relu else "none"
            convolve = torch.ops.mkldnn._convolution_pointwise.default
            batch = self.layer.geometry.as_batch(x)
            return convolve(batch, weight, bias, *self._arguments, activation, [], "")
        y = self.layer.convolve(x, weight, bias)
        return y.relu_() if self._ends_in_relu else y


def _bias_of(layer: Convolution | Scale, like: Tensor) -> Tensor:
    """Return the layer's bias, or zeros of the shape of `like` if it has none."""
    return layer.blobs[1].data_tensor if len(layer.blobs) == 2 else torch.zeros_like(like)


def _suits_onednn(x: Tensor) -> bool:
    if not (x.is_cpu and x.numel() and torch.backends.mkldnn.is_available()):
        return False
    return x.dtype == torch.float32 or torch.ops.mkldnn._is_mkldnn_bf16_supported()
