"""Data-parallel training: one process for each device, kept in step through torch.distributed."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta
from typing import Any

import torch
import torch.distributed as dist
from torch import Tensor

from caffe.core.blob import Blob
from caffe.errors import CaffeError
from caffe.network.graph import Graph
from caffe.runtime import settings
from caffe.solvers import launch

_VALUES_PER_BUCKET = 1 << 22
_PATIENCE = timedelta(hours=2)  # The others wait this long while the first rank tests.


def launched_ranks() -> int:
    """How many processes torchrun has started for this job."""
    return int(os.environ.get("WORLD_SIZE", 1))


@contextmanager
def _talking() -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:
        raise CaffeError(
            f"rank {settings.solver_rank} lost touch with another, whose log may say why "
            f"({str(error).splitlines()[0]}). Resume with -snapshot."
        ) from None


@contextmanager
def joined() -> Iterator[None]:
    """Set the device first. Small messages go through the host, so that they make no GPU wait."""
    launch.end_with_launcher()
    try:
        store = launch.stay_on_this_machine()
    except OSError as error:
        raise CaffeError(f"cannot listen on MASTER_PORT: {error.strerror}") from None
    backend = "gloo" if settings.device == "cpu" else "cpu:gloo,cuda:nccl"
    with _talking():
        dist.init_process_group(backend, timeout=_PATIENCE)
    settings.solver_rank, settings.solver_count = dist.get_rank(), dist.get_world_size()
    yield
    with _talking():
        dist.all_reduce(torch.zeros(1))  # Nobody leaves while the first rank still writes.
    dist.destroy_process_group()
    del store


def mean(*values: float) -> list[float]:
    with _talking():
        dist.all_reduce(total := torch.tensor(values, dtype=torch.float64))
    return (total / settings.solver_count).tolist()


def gather(values: Tensor) -> Tensor:
    """Every rank's `values`, along a new first axis. They stay on their device."""
    parts = [values.new_empty(values.shape) for _ in range(settings.solver_count)]
    with _talking():
        dist.all_gather(parts, values.contiguous())
    return torch.stack(parts)


def copy_from_first(blobs: Sequence[Blob], *numbers: int) -> list[int]:
    with _talking():
        for blob in blobs:
            dist.broadcast(values := blob.data_tensor, 0)
            blob.data_tensor = values
        dist.broadcast(shared := torch.tensor(numbers), 0)
    return shared.tolist()


class Averager:
    """Averages the diffs over the ranks, a bucket at a time, while the backward pass goes on."""

    def __init__(self, graph: Graph) -> None:
        # A shared parameter's diff is whole only after its first layer, which owns it.
        places = {blob: n for n, node in enumerate(graph.nodes) for blob in node.layer.blobs}
        self._buckets: list[tuple[int, list[Blob]]] = []
        bucket: list[Blob] = []
        blobs = [one.blob for one in reversed(graph.learnables) if one.spec.lr_mult]
        for blob in blobs:
            bucket.append(blob)
            if sum(one.count for one in bucket) >= _VALUES_PER_BUCKET or blob is blobs[-1]:
                self._buckets.append((places[blob], bucket))
                bucket = []
        self._sent: list[tuple[Tensor, Any]] = []

    def send(self, done_down_to: int) -> None:
        for place, blobs in self._buckets[len(self._sent) :]:
            if place < done_down_to:
                return
            flat = torch.cat([blob.diff_tensor.reshape(-1) for blob in blobs])
            with _talking():
                self._sent.append((flat, dist.all_reduce(flat, async_op=True)))

    def receive(self) -> None:
        for (_, blobs), (flat, work) in zip(self._buckets, self._sent, strict=True):
            with _talking():
                work.wait()
            parts = flat.div_(settings.solver_count).split([blob.count for blob in blobs])
            for blob, part in zip(blobs, parts, strict=True):
                blob.diff_tensor = part
        self._sent = []
