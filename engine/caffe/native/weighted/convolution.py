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
    """Kernel, stride, padding and dilation, with one number per spatial axis."""

    def __init__(self, options: ConvolutionParameter, shape: Shape) -> None:
        self.axis = canonical_axis(options.axis, shape)
        self.axes = len(shape) - self.axis - 1
        if not 1 <= self.axes <= 3:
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
        values = list(getattr(options, field))
        pair = [f"{prefix}_h", f"{prefix}_w"] if prefix else []
        if any(options.HasField(name) for name in pair):
            if values or self.axes != 2:
                raise CaffeError(f"{' and '.join(pair)} are for 2-d input, in place of {field}")
            return [getattr(options, name) for name in pair]
        if len(values) not in (0, 1, self.axes):
            raise CaffeError(f"give {field} once, or once for each of its {self.axes} axes")
        return values if len(values) == self.axes else (values or [default]) * self.axes

    def output_size(self, size: Sequence[int], transposed: bool = False) -> list[int]:
        if len(size) != self.axes:
            raise CaffeError(f"was set up for {self.axes} spatial axes, but now has {len(size)}")
        result = []
        for n, k, s, p, d in zip(
            size, self.kernel, self.stride, self.pad, self.dilation, strict=True
        ):
            reach = d * (k - 1) + 1
            result.append(
                s * (n - 1) + reach - 2 * p if transposed else (n + 2 * p - reach) // s + 1
            )
        if min(result) < 1:
            raise CaffeError(
                f"its input of {list(size)} is too small for a kernel of {self.kernel}"
            )
        return result

    def as_batch(self, x: Tensor) -> Tensor:
        """All axes before the channels, as one."""
        if self.axis != 1:
            x = x.reshape(-1, *x.shape[self.axis :])
        return x.contiguous(memory_format=layout(x.ndim))


@register
class Convolution(NativeLayer):
    """Each bottom goes through the same filters to its own top."""

    bottom_count = top_count = (1, MANY)
    precision = "reduced"
    transposed = False

    def prepare(self, *shapes: Shape) -> None:
        options = self.spec.convolution_param
        self.geometry = geometry = Geometry(options, shapes[0])
        self.channels, self.outputs = shapes[0][geometry.axis], options.num_output
        self.bottoms, group = len(shapes), options.group
        if len(self.spec.top) != self.bottoms:
            raise CaffeError("needs one top for each bottom")
        if not self.outputs or not group or self.channels % group or self.outputs % group:
            raise CaffeError(
                f"its {self.channels} channels and num_output {self.outputs} must be "
                f"positive multiples of group {group}"
            )
        rows, columns = (self.outputs, self.channels)[:: -1 if self.transposed else 1]
        self.add_parameter([rows, columns // group, *geometry.kernel], options.weight_filler)
        if options.bias_term:
            self.add_parameter([self.outputs], options.bias_filler)
        self._arguments = (
            *(geometry.stride, geometry.pad, geometry.dilation),
            *(self.transposed, [0] * geometry.axes, group),
        )

    @property
    def is_planar(self) -> bool:
        return self.bottoms == 1 and (self.geometry.axis, self.geometry.axes) == (1, 2)

    def shapes(self, *shapes: Shape) -> Sequence[Shape]:
        require_equal_shapes(shapes)
        shape, axis = shapes[0], self.geometry.axis
        size = self.geometry.output_size(shape[axis + 1 :], self.transposed)
        if shape[axis] != self.channels:
            raise CaffeError(f"has weights for {self.channels} channels, but its bottom is {shape}")
        return [(*shape[:axis], self.outputs, *size)] * len(shapes)

    def cast(self, inputs: list[Tensor]) -> list[Tensor]:
        """The weights take the activations' layout here, once for both passes."""
        return [x.contiguous(memory_format=layout(x.ndim)) for x in super().cast(inputs)]

    def compute(self, *inputs: Tensor) -> list[Tensor]:
        weight, bias = (*inputs[self.bottoms :], None)[:2]
        return [
            torch.ops.aten.convolution(self.geometry.as_batch(x), weight, bias, *self._arguments)
            for x in inputs[: self.bottoms]
        ]

    def gradients(self, *top_diffs: Tensor) -> Gradients:
        weight = self.inputs[self.bottoms]
        learned = [*self.wanted[self.bottoms :], False][:2]
        downs = []
        for x, dy, wanted in zip(self.inputs, top_diffs, self.wanted, strict=False):
            down, *parameters = torch.ops.aten.convolution_backward(
                self.geometry.as_batch(dy.to(x.dtype)),
                self.geometry.as_batch(x),
                weight,
                [self.outputs],
                *self._arguments,
                [wanted, *learned],
            )
            # oneDNN returns both parameter gradients when either is asked for.
            self.add_to_parameter_diffs(
                [g if w else None for g, w in zip(parameters, learned, strict=True)]
            )
            downs.append(down)
        return downs


@register
class Deconvolution(Convolution):
    transposed = True


@register
class Im2col(AutogradLayer):
    """Each window of the input becomes the channels of one output position."""

    precision = "any"

    def shapes(self, *shapes: Shape) -> Sequence[Shape]:
        shape = shapes[0]
        self.geometry = geometry = Geometry(self.spec.convolution_param, shape)
        channels = shape[geometry.axis] * math.prod(geometry.kernel)
        size = geometry.output_size(shape[geometry.axis + 1 :])
        return [(*shape[: geometry.axis], channels, *size)]

    def compute(self, x: Tensor) -> Tensor:
        geometry, axes = self.geometry, self.geometry.axes
        padding = [side for pad in reversed(geometry.pad) for side in (pad, pad)]
        x = torch.nn.functional.pad(geometry.as_batch(x), padding)
        steps = zip(geometry.kernel, geometry.stride, geometry.dilation, strict=True)
        for axis, (kernel, stride, dilation) in enumerate(steps, 2):
            x = x.unfold(axis, dilation * (kernel - 1) + 1, stride)[..., ::dilation]
        return x.movedim(tuple(range(-axes, 0)), tuple(range(2, 2 + axes)))
