"""Where a convolution's windows lie."""

from __future__ import annotations

from collections.abc import Sequence

import torch
from torch import Tensor

from caffe.core.storage import Shape, layout
from caffe.errors import CaffeError
from caffe.native.base import canonical_axis
from caffe.proto.caffe_pb2 import ConvolutionParameter


class Geometry:
    """Kernel, stride, padding and dilation, in pixels, with one number per spatial axis.

    The spatial axes are all that follow the bottom's `channel_axis`.
    """

    def __init__(self, options: ConvolutionParameter, shape: Shape) -> None:
        self.channel_axis = canonical_axis(options.axis, shape)
        self.spatial_axes = len(shape) - self.channel_axis - 1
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
        if min(result, default=1) < 1:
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

    def windows(self, batch: Tensor) -> Tensor:
        """Return a view of samples x channels x the kernel's axes x the top's spatial axes."""
        axes = self.spatial_axes
        padding = []
        for pad in reversed(self.pad):  # PyTorch takes both sides of the last axis first.
            padding += [pad, pad]
        x = torch.nn.functional.pad(batch, padding)
        for axis in range(axes):
            # Each of these adds a last axis, which runs over the kernel.
            x = x.unfold(2 + axis, self.reach(axis), self.stride[axis])
            x = x[..., :: self.dilation[axis]]
        kernel_axes = tuple(range(-axes, 0))
        after_the_channels = tuple(range(2, 2 + axes))
        return x.movedim(kernel_axes, after_the_channels)
