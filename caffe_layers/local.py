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
    outputs: int
    kernel: int
    grid: Optional[Tuple[int, ...]] = (
        None  # Rows and columns of banks; by default, one per position.
    )
    seed: int = 0

    def __post_init__(self) -> None:
        require_at_least(1, outputs=self.outputs, kernel=self.kernel)
        require_at_least(0, seed=self.seed)


class LocalConvolution(FaceLayer):
    """An unpadded convolution of stride 1, with a bank of filters for each cell of a grid.

    Blobs: weights (banks x outputs x channels x kernel x kernel) and biases (banks x outputs).
    """

    bottoms = ("x",)
    tops = ("y",)
    options_type = LocalOptions

    def prepare(self, bottom: Blobs, top: Blobs) -> None:
        options, self._sample = self.options, tuple(bottom[0].shape)[1:]
        self._size = tuple(side - options.kernel + 1 for side in self._sample[1:])
        self._grid = options.grid or self._size
        fits = len(self._size) == len(self._grid) == 2
        if not fits or not all(1 <= parts <= side for parts, side in zip(self._grid, self._size)):
            raise InputError(f"a grid of {self._grid} does not fit its output of {self._size}")
        shape = (
            math.prod(self._grid),
            options.outputs,
            self._sample[0],
            options.kernel,
            options.kernel,
        )
        self.blobs.add_blob(*shape)
        self.blobs.add_blob(*shape[:2])
        # All banks start as one msra-filled convolution, so the net starts as an ordinary one.
        bank = np.random.default_rng(options.seed).normal(
            0, math.sqrt(2 / math.prod(shape[2:])), shape[1:]
        )
        set_data(self.blobs[0], np.tile(bank.astype(np.float32), (shape[0], 1, 1, 1, 1)))

    def reshape(self, bottom: Blobs, top: Blobs) -> None:
        if tuple(bottom[0].shape)[1:] != self._sample:
            raise InputError(
                f"has weights for samples of {self._sample}, not {tuple(bottom[0].shape)}"
            )
        top[0].reshape(bottom[0].shape[0], self.options.outputs, *self._size)

    def forward(self, bottom: Blobs, top: Blobs) -> None:
        self._pass = LocalProduct(
            data(bottom[0]), data(self.blobs[0]), data(self.blobs[1]), self._grid
        )
        set_data(top[0], self._pass.y)

    def backward(self, top: Blobs, propagate_down: Sequence[bool], bottom: Blobs) -> None:
        diffs = [diff(self.blobs[index]) for index in range(2)]
        gradient = self._pass.backward(diff(top[0]), *diffs)
        for index, values in enumerate(diffs):
            set_diff(self.blobs[index], values)
        if propagate_down[0]:
            set_diff(bottom[0], gradient)
