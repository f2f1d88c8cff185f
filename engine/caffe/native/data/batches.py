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

_PER_BATCH = 0  # This is the purpose of the generator that `read` is given.


class BatchLayer(NativeLayer):
    """A layer that reads a data set, one batch for each forward pass.

    Batch n depends on n and a seed alone, so a resumed run goes on where it stopped. A thread makes
    the next batch while PyTorch, which releases the interpreter, computes.
    """

    bottom_count = (0, 0)
    batch_size: int

    def open(self) -> None:
        """Read the options, set `batch_size` and open the source."""
        raise NotImplementedError

    def read(self, positions: range, random: np.random.Generator) -> Sequence[np.ndarray]:
        """Return an array for each top, with a row for each position.

        Positions count records from the start of the first epoch, and go on through later epochs.
        `random` is this batch's own generator, for crops and mirrors.
        """
        raise NotImplementedError

    def record_count(self) -> int | None:
        """Return how many records the source has, or None if that is not known so far."""
        return None

    def generator(self, *purpose: int) -> np.random.Generator:
        """Return a generator that depends only on the seed, this layer and these numbers.

        A subclass numbers its own purposes from 1, and may add an epoch or the like.
        """
        return np.random.default_rng([*self._seed, *purpose])

    def setup(self, bottom: Sequence[Blob], top: Sequence[Blob]) -> None:
        super().setup(bottom, top)
        # This is the same in every run, even without a random_seed, or resuming would reshuffle.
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
        # In training the ranks take records in turn. A test net runs on one rank alone.
        ranks = settings.solver_count if self.phase == TRAIN else 1
        rank = settings.solver_rank if self.phase == TRAIN else 0
        size = self.batch_size * ranks
        positions = range(number * size + rank, (number + 1) * size, ranks)
        return self.read(positions, self.generator(_PER_BATCH, number, rank))

    def forward(self, bottom: Sequence[Blob], top: Sequence[Blob]) -> None:
        arrays = self._next.result()
        self.seek(self._number + 1)
        for blob, values in zip(top, arrays, strict=False):
            blob.reshape(*values.shape)
            blob.data_tensor = torch.from_numpy(values)
