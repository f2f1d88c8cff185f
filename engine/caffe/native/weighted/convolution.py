"""Convolution and its transpose, over any number of spatial axes."""

from __future__ import annotations

import math
from collections.abc import Sequence

import torch
from torch import Tensor

from caffe.core.storage import Shape, layout
from caffe.errors import CaffeError
from caffe.native.base import (
    MANY,
    AutogradLayer,
    Gradients,
    NativeLayer,
    register,
    require_equal_shapes,
)
from caffe.native.weighted.geometry import Geometry
from caffe.native.weighted.unrolled import Unrolled


@register
class Convolution(NativeLayer):
    """Filters samples x channels x spatial axes into samples x num_output x spatial axes.

    The weights are num_output x (channels / group) x kernel. With several bottoms, each goes
    through the same filters to its own top.
    """

    bottom_count = (1, MANY)
    top_count = (1, MANY)
    precision = "reduced"
    transposed = False

    def prepare(self, *shapes: Shape) -> None:
        options = self.spec.convolution_param
        self.geometry = Geometry(options, shapes[0])
        self.channels = shapes[0][self.geometry.channel_axis]
        self.num_output = options.num_output
        self.group = options.group
        self.num_bottoms = len(shapes)
        if len(self.spec.top) != self.num_bottoms:
            raise CaffeError("needs one top for each bottom")
        self._require_whole_groups()

        self.add_parameter(self._weight_shape(), options.weight_filler)
        if options.bias_term:
            self.add_parameter([self.num_output], options.bias_filler)

        # PyTorch's forward and backward operators both take these, in this order.
        output_padding = [0] * self.geometry.spatial_axes
        self._arguments = (
            self.geometry.stride,
            self.geometry.pad,
            self.geometry.dilation,
            self.transposed,
            output_padding,
            self.group,
        )
        self._is_strided_depthwise = self.group == self.channels > 1 and any(
            stride > 1 for stride in self.geometry.stride
        )
        self._unrolled: Unrolled | None = None
        if self.geometry.spatial_axes not in (1, 2, 3):  # PyTorch has operators for only these.
            self._unrolled = Unrolled(self.geometry, self.group, self.transposed)

    def _require_whole_groups(self) -> None:
        group = self.group
        if not self.num_output or not group or self.channels % group or self.num_output % group:
            raise CaffeError(
                f"its {self.channels} channels and num_output {self.num_output} must be "
                f"positive multiples of group {group}"
            )

    def _weight_shape(self) -> list[int]:
        if self.transposed:
            return [self.channels, self.num_output // self.group, *self.geometry.kernel]
        return [self.num_output, self.channels // self.group, *self.geometry.kernel]

    @property
    def is_planar(self) -> bool:
        """Whether this is the usual case: one bottom of samples x channels x height x width."""
        geometry = self.geometry
        return self.num_bottoms == 1 and geometry.channel_axis == 1 and geometry.spatial_axes == 2

    def shapes(self, *shapes: Shape) -> Sequence[Shape]:
        require_equal_shapes(shapes)
        shape = shapes[0]
        axis = self.geometry.channel_axis
        size = self.geometry.output_size(shape[axis + 1 :], self.transposed)
        if shape[axis] != self.channels:
            raise CaffeError(f"has weights for {self.channels} channels, but its bottom is {shape}")
        return [(*shape[:axis], self.num_output, *size)] * len(shapes)

    def cast(self, inputs: list[Tensor]) -> list[Tensor]:
        """Also give the weights the activations' layout, once for both passes."""
        return [x.contiguous(memory_format=layout(x.ndim)) for x in super().cast(inputs)]

    def compute(self, *inputs: Tensor) -> list[Tensor]:
        weight = inputs[self.num_bottoms]
        bias = inputs[-1] if len(self.blobs) == 2 else None
        return [self.convolve(x, weight, bias) for x in inputs[: self.num_bottoms]]

    def convolve(self, x: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        """Return the top for one bottom, with these parameters in place of the layer's own."""
        batch = self.geometry.as_batch(x)
        if self._unrolled:
            return self._unrolled.forward(batch, weight, bias)
        return torch.ops.aten.convolution.default(batch, weight, bias, *self._arguments)

    def _gradients_of_one(
        self, dy: Tensor, x: Tensor, weight: Tensor, needed: list[bool]
    ) -> Gradients:
        """Return the gradients of one bottom, the weights and the bias, if they are needed."""
        dy = self.geometry.as_batch(dy.to(x.dtype))
        x = self.geometry.as_batch(x)
        if self._unrolled:
            return self._unrolled.gradients(dy, x, weight)
        if self._is_strided_depthwise and x.is_cpu and x.dtype == torch.bfloat16:
            # oneDNN has no fast bfloat16 kernel for the bottom's gradient: it is 20 times slower.
            dy, x, weight = dy.float(), x.float(), weight.float()
        backward = torch.ops.aten.convolution_backward.default
        return backward(dy, x, weight, [self.num_output], *self._arguments, needed)

    def gradients(self, *top_diffs: Tensor) -> Gradients:
        weight = self.inputs[self.num_bottoms]
        learns_weight = self.needs_gradient[self.num_bottoms]
        learns_bias = len(self.blobs) == 2 and self.needs_gradient[-1]
        bottom_gradients = []
        for x, dy, needs_dx in zip(self.inputs, top_diffs, self.needs_gradient, strict=False):
            needed = [needs_dx, learns_weight, learns_bias]
            dx, weight_gradient, bias_gradient = self._gradients_of_one(dy, x, weight, needed)
            # oneDNN returns both parameter gradients when either is asked for.
            self.add_to_parameter_diffs(
                [weight_gradient if learns_weight else None, bias_gradient if learns_bias else None]
            )
            bottom_gradients.append(dx)
        return bottom_gradients


@register
class Deconvolution(Convolution):
    """The transpose of a convolution. The weights are channels x (num_output / group) x kernel."""

    transposed = True


@register
class Im2col(AutogradLayer):
    """Each window of the input becomes the channels of one output position."""

    precision = "any"

    def shapes(self, *shapes: Shape) -> Sequence[Shape]:
        shape = shapes[0]
        geometry = Geometry(self.spec.convolution_param, shape)
        self.geometry = geometry
        channels = shape[geometry.channel_axis] * math.prod(geometry.kernel)
        size = geometry.output_size(shape[geometry.channel_axis + 1 :])
        return [(*shape[: geometry.channel_axis], channels, *size)]

    def compute(self, x: Tensor) -> Tensor:
        return self.geometry.windows(self.geometry.as_batch(x))
