"""Convolution and its transpose, over one to three spatial axes."""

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
    canonical_axis,
    register,
    require_equal_shapes,
)
from caffe.proto.caffe_pb2 import ConvolutionParameter


class Geometry:
    """Kernel, stride, padding and dilation, in pixels, with one number per spatial axis.

    The spatial axes are all that follow the bottom's `channel_axis`.
    """

    def __init__(self, options: ConvolutionParameter, shape: Shape) -> None:
        self.channel_axis = canonical_axis(options.axis, shape)
        self.spatial_axes = len(shape) - self.channel_axis - 1
        if not 1 <= self.spatial_axes <= 3:
            raise CaffeError(f"needs 1 to 3 axes after the channels, but its bottom is {shape}")
        self.kernel = self._read(options, "kernel_size", "kernel", 0)
        self.stride = self._read(options, "stride", "stride", 1)
        self.pad = self._read(options, "pad", "pad", 0)
        self.dilation = self._read(options, "dilation", None, 1)
        if 0 in self.kernel + self.stride + self.dilation:
            raise CaffeError("kernel_size must be given; it, stride and dilation must be above 0")

    def _read(
        self, options: ConvolutionParameter, field: str, prefix: str | None, default: int
    ) -> list[int]:
        """Read an option given once for all axes, once for each, or as PREFIX_h and PREFIX_w."""
        values = list(getattr(options, field))
        pair = [f"{prefix}_h", f"{prefix}_w"] if prefix else []
        if any(options.HasField(name) for name in pair):
            if values or self.spatial_axes != 2:
                raise CaffeError(f"{' and '.join(pair)} are for 2-d input, in place of {field}")
            return [getattr(options, name) for name in pair]
        if len(values) == self.spatial_axes:
            return values
        if len(values) > 1:
            raise CaffeError(f"give {field} once, or once for each of its {self.spatial_axes} axes")
        value = values[0] if values else default
        return [value] * self.spatial_axes

    def output_size(self, size: Sequence[int], transposed: bool = False) -> list[int]:
        """Return the top's spatial size, for a bottom of this spatial size."""
        if len(size) != self.spatial_axes:
            raise CaffeError(
                f"was set up for {self.spatial_axes} spatial axes, but now has {len(size)}"
            )
        result = []
        for axis, length in enumerate(size):
            reach = self.reach(axis)
            if transposed:
                result.append(self.stride[axis] * (length - 1) + reach - 2 * self.pad[axis])
            else:
                result.append((length + 2 * self.pad[axis] - reach) // self.stride[axis] + 1)
        if min(result) < 1:
            raise CaffeError(
                f"its input of {list(size)} is too small for a kernel of {self.kernel}"
            )
        return result

    def reach(self, spatial_axis: int) -> int:
        """Return how many pixels the dilated kernel spans on that axis."""
        return self.dilation[spatial_axis] * (self.kernel[spatial_axis] - 1) + 1

    def as_batch(self, x: Tensor) -> Tensor:
        """Return x with all axes before the channels merged into one, in the fastest layout."""
        if self.channel_axis != 1:
            x = x.reshape(-1, *x.shape[self.channel_axis :])
        return x.contiguous(memory_format=layout(x.ndim))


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
        return torch.ops.aten.convolution(self.geometry.as_batch(x), weight, bias, *self._arguments)

    def gradients(self, *top_diffs: Tensor) -> Gradients:
        weight = self.inputs[self.num_bottoms]
        learns_weight = self.needs_gradient[self.num_bottoms]
        learns_bias = len(self.blobs) == 2 and self.needs_gradient[-1]
        bottom_gradients = []
        for x, dy, needs_dx in zip(self.inputs, top_diffs, self.needs_gradient, strict=False):
            dx, weight_gradient, bias_gradient = torch.ops.aten.convolution_backward(
                self.geometry.as_batch(dy.to(x.dtype)),
                self.geometry.as_batch(x),
                weight,
                [self.num_output],
                *self._arguments,
                [needs_dx, learns_weight, learns_bias],
            )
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
        geometry = self.geometry
        axes = geometry.spatial_axes
        padding = []
        for pad in reversed(geometry.pad):  # PyTorch takes both sides of the last axis first.
            padding += [pad, pad]
        x = torch.nn.functional.pad(geometry.as_batch(x), padding)
        for axis in range(axes):
            # Each of these adds a last axis, which runs over the kernel.
            x = x.unfold(2 + axis, geometry.reach(axis), geometry.stride[axis])
            x = x[..., :: geometry.dilation[axis]]
        kernel_axes = tuple(range(-axes, 0))
        after_the_channels = tuple(range(2, 2 + axes))
        return x.movedim(kernel_axes, after_the_channels)
