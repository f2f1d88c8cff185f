"""What the layers that read a data set share."""

from __future__ import annotations

import zlib
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor

import numpy as np
import torch

from caffe.core.blob import Blob
from caffe.errors import CaffeError
from caffe.native.base import NativeLayer
from caffe.proto.caffe_pb2 import TRAIN
from caffe.runtime import settings


class BatchLayer(NativeLayer):
    """Batch n depends on n and a seed alone, so a resumed run goes on where it stopped.

    A thread makes the next batch while PyTorch, which releases the interpreter, computes.
    """

    bottom_count = (0, 0)
    batch_size: int

    def open(self) -> None:
        """Read the options, set `batch_size` and open the source."""
        raise NotImplementedError

    def read(self, positions: range, random: np.random.Generator) -> Sequence[np.ndarray]:
        """The tops for these records, counted without end from the first epoch's first."""
        raise NotImplementedError

    def random(self, *purpose: int) -> np.random.Generator:
        return np.random.default_rng([*self._seed, *purpose])

    def setup(self, bottom: Sequence[Blob], top: Sequence[Blob]) -> None:
        super().setup(bottom, top)
        # The same in every run, even without a random_seed, or resuming would reshuffle.
        self._seed = [settings.seed, self.phase, zlib.crc32(self.spec.name.encode())]
        self.open()
        if not self.batch_size:
            raise CaffeError("needs a batch_size above 0")
        self._thread = ThreadPoolExecutor(1)
        self.seek(0)
        for blob, values in zip(top, self._next.result(), strict=False):
            blob.reshape(*values.shape)

    def seek(self, number: int) -> None:
        """Make batch `number` the next."""
        self._number = number
        self._next: Future[Sequence[np.ndarray]] = self._thread.submit(self._batch, number)

    def _batch(self, number: int) -> Sequence[np.ndarray]:
        ranks, rank = (
            (settings.solver_count, settings.solver_rank) if self.phase == TRAIN else (1, 0)
        )
        size = self.batch_size * ranks
        positions = range(number * size + rank, (number + 1) * size, ranks)
        return self.read(positions, self.random(0, number, rank))

    def forward(self, bottom: Sequence[Blob], top: Sequence[Blob]) -> None:
        arrays = self._next.result()
        self.seek(self._number + 1)
        for blob, values in zip(top, arrays, strict=False):
            blob.reshape(*values.shape)
            blob.data_tensor = torch.from_numpy(values)
