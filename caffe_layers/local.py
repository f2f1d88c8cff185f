"""The LocalConvolution layer."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Optional, Sequence, Tuple

import numpy as np

from caffe_layers.base import Blobs, FaceLayer, data, diff, set_data, set_diff
from caffe_layers.maths.local import LocalProduct
from caffe_layers.options import require_at_least
from face_io.errors import InputError


@dataclass(frozen=True)
class LocalOptions:
    """`grid` has the rows and columns of the banks of filters."""

    outputs: int
    kernel: int
    grid: Optional[Tuple[int, ...]] = None  # By default, each position has a bank of its own.
    seed: int = 0

    def __post_init__(self) -> None:
        require_at_least(1, outputs=self.outputs, kernel=self.kernel)
        require_at_least(0, seed=self.seed)


class LocalConvolution(FaceLayer):
    """An unpadded convolution of stride 1, with a bank of filters for each cell of a grid.

    Bottom: N x channels x H x W. Top: N x outputs x (H - kernel + 1) x (W - kernel + 1).
    Blobs: weights (banks x outputs x channels x kernel x kernel) and biases (banks x outputs).
    """

    bottoms = ("x",)
    tops = ("y",)
    options_type = LocalOptions

    def prepare(self, bottom: Blobs, top: Blobs) -> None:
        self._sample_shape = tuple(bottom[0].shape)[1:]
        self._output_size = tuple(side - self.options.kernel + 1 for side in self._sample_shape[1:])
        self._grid = self.options.grid or self._output_size
        if not _fits(self._grid, self._output_size):
            raise InputError(
                f"a grid of {self._grid} does not fit its output of {self._output_size}"
            )
        self._add_banks(math.prod(self._grid), channels=self._sample_shape[0])

    def _add_banks(self, banks: int, channels: int) -> None:
        """All start as one msra-filled convolution, so the net starts as an ordinary one."""
        options = self.options
        bank_shape = (options.outputs, channels, options.kernel, options.kernel)
        self.blobs.add_blob(banks, *bank_shape)
        self.blobs.add_blob(banks, options.outputs)
        std = math.sqrt(2 / (channels * options.kernel**2))
        bank = np.random.default_rng(options.seed).normal(0, std, bank_shape)
        set_data(self.blobs[0], np.tile(bank.astype(np.float32), (banks, 1, 1, 1, 1)))

    def reshape(self, bottom: Blobs, top: Blobs) -> None:
        shape = tuple(bottom[0].shape)
        if shape[1:] != self._sample_shape:
            raise InputError(f"has weights for samples of {self._sample_shape}, not {shape}")
        top[0].reshape(shape[0], self.options.outputs, *self._output_size)

    def forward(self, bottom: Blobs, top: Blobs) -> None:
        weights = data(self.blobs[0])
        bias = data(self.blobs[1])
        self._pass = LocalProduct(data(bottom[0]), weights, bias, self._grid)
        set_data(top[0], self._pass.y)

    def backward(self, top: Blobs, propagate_down: Sequence[bool], bottom: Blobs) -> None:
        weight_diff = diff(self.blobs[0])
        bias_diff = diff(self.blobs[1])
        gradient = self._pass.backward(diff(top[0]), weight_diff, bias_diff)
        set_diff(self.blobs[0], weight_diff)
        set_diff(self.blobs[1], bias_diff)
        if propagate_down[0]:
            set_diff(bottom[0], gradient)


def _fits(grid: tuple[int, ...], size: tuple[int, ...]) -> bool:
    if len(grid) != 2 or len(size) != 2:
        return False
    return all(1 <= parts <= side for parts, side in zip(grid, size))
