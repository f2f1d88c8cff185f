"""Data-parallel training: one process for each device, kept in step through torch.distributed."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta

import torch
import torch.distributed as dist
from torch import Tensor

from caffe import glog
from caffe.core.blob import Blob
from caffe.errors import CaffeError
from caffe.network.graph import Graph
from caffe.runtime import settings
from caffe.solvers import interfaces, launch
from caffe.solvers.heartbeat import Heartbeat

_VALUES_PER_BUCKET = 1 << 22
_TIME_TO_MEET = timedelta(minutes=30)
# A rank's heartbeat shows that it is alive, so the first may test or snapshot for any time.
_TIME_TO_WAIT = timedelta(days=20)

_heartbeat: Heartbeat | None = None  # It is set once this process has joined a job.


class RankLost(CaffeError):
    """The connection to another rank has broken. This one's weights are still whole."""


def launched_ranks() -> int:
    """Return how many processes have been started for this job, by torchrun or by `launch`."""
    return int(os.environ.get("WORLD_SIZE", 1))


@contextmanager
def _talking() -> Iterator[None]:
    """Turn a failure to reach the other ranks into a CaffeError."""
    try:
        yield
    except RuntimeError as error:
        # Gloo gives its source file, the cause, and then advice to its own developers.
        cause = re.sub(r"^\[.*?\] ", "", str(error)).partition("\n")[0].partition(". ")[0]
        gone = _heartbeat.who_is_gone() if _heartbeat else None
        raise RankLost(
            f"rank {settings.solver_rank} lost touch with {gone or 'another'}, whose log may say "
            f"why ({cause}). Resume from rank 0's last snapshot, if its log names one."
        ) from None


def _give_up(reason: str) -> None:
    """End the process, since nothing can free a thread that waits for another rank."""
    glog.fatal(f"{reason}, so rank {settings.solver_rank} ends. Resume from the last snapshot.")
    os._exit(1)


@contextmanager
def joined() -> Iterator[None]:
    """Within the block, this process is one of the job's ranks. Choose its device first."""
    global _heartbeat
    if _heartbeat:
        raise CaffeError("ranks train together only once. Give all solvers to one call.")
    launch.end_with_launcher()
    try:
        local_store = launch.stay_on_this_machine()
    except OSError as error:
        raise CaffeError(f"cannot listen on MASTER_PORT: {error.strerror}") from None
    store, rank, count = _meet()
    settings.solver_rank = rank
    settings.solver_count = count
    # Small messages go through the host even on a GPU, so that they do not make it wait.
    backend = "gloo" if settings.device == "cpu" else "cpu:gloo,cuda:nccl"
    with _talking():
        _heartbeat = Heartbeat(store, rank, count)
    with _heartbeat.going(_give_up):
        with _talking():
            dist.init_process_group(
                backend, timeout=_TIME_TO_WAIT, world_size=count, rank=rank, store=store
            )
        yield
        highest(0)  # Nobody leaves while the first rank still writes.
    with _talking():  # The store must outlive every heartbeat.
        dist.all_reduce(torch.zeros(1), async_op=True).wait(timedelta(minutes=1))
    dist.destroy_process_group()
    settings.solver_count = 1
    del local_store  # It had to live until here.


def _meet() -> tuple[dist.Store, int, int]:
    """Return the store that all ranks share, this one's number, and how many there are."""
    try:
        store, rank, count = next(dist.rendezvous("env://", timeout=_TIME_TO_MEET))
        # A job that torchrun has restarted must not read what the earlier one stored.
        attempt = os.environ.get("TORCHELASTIC_RESTART_COUNT", "0")
        store = dist.PrefixStore(f"caffe/{attempt}", store)
        interfaces.choose_interface(store, rank, count)
    except (OSError, RuntimeError, ValueError) as error:
        summary = str(error).partition("\n")[0]
        raise CaffeError(
            f"cannot meet the other ranks ({summary}). Start each machine with torchrun, and with "
            "a --master-addr that all can reach."
        ) from None
    return store, rank, count


def highest(*values: float) -> list[float]:
    """Return the highest over the ranks of each of these numbers."""
    found = torch.tensor(values, dtype=torch.float64)
    with _talking():
        dist.all_reduce(found, dist.ReduceOp.MAX)
    return found.tolist()


def mean(*values: float) -> list[float]:
    """Return the mean over the ranks of each of these numbers."""
    total = torch.tensor(values, dtype=torch.float64)
    with _talking():
        dist.all_reduce(total)
    return (total / settings.solver_count).tolist()


def gather(values: Tensor) -> Tensor:
    """Return every rank's `values`, stacked along a new first axis, on the same device."""
    parts = [values.new_empty(values.shape) for _ in range(settings.solver_count)]
    with _talking():
        dist.all_gather(parts, values.contiguous())
    return torch.stack(parts)


def copy_from_first(blobs: Sequence[Blob], *numbers: int) -> list[int]:
    """Give these blobs the first rank's data, and return the first rank's `numbers`."""
    shared_numbers = torch.tensor(numbers)
    with _talking():
        for blob in blobs:
            values = blob.data_tensor
            dist.broadcast(values, 0)
            blob.data_tensor = values
        dist.broadcast(shared_numbers, 0)
    return shared_numbers.tolist()


@dataclass(frozen=True)
class _Bucket:
    """Parameters whose diffs travel together, once the backward pass is down to `first_layer`."""

    blobs: list[Blob]
    first_layer: int


def _buckets(graph: Graph) -> list[_Bucket]:
    """Group the learned parameters, in the order in which the backward pass finishes them."""
    # A shared parameter's diff is whole only after its first layer, which owns it.
    layer_of = {blob: index for index, node in enumerate(graph.nodes) for blob in node.layer.blobs}
    learned = [one.blob for one in reversed(graph.learnables) if one.spec.lr_mult]
    buckets = []
    waiting: list[Blob] = []
    for blob in learned:
        waiting.append(blob)
        if sum(one.count for one in waiting) >= _VALUES_PER_BUCKET or blob is learned[-1]:
            buckets.append(_Bucket(waiting, layer_of[blob]))
            waiting = []
    return buckets


class Averager:
    """Averages the diffs over the ranks, a bucket at a time, while the backward pass goes on."""

    def __init__(self, graph: Graph) -> None:
        self._buckets = _buckets(graph)
        self._sent: list[tuple[Tensor, dist.Work]] = []

    def send(self, done_down_to: int) -> None:
        """Start to sum the buckets that are whole, now that the layer of this index is done."""
        for bucket in self._buckets[len(self._sent) :]:
            if bucket.first_layer < done_down_to:
                return
            flat = torch.cat([blob.diff_tensor.reshape(-1) for blob in bucket.blobs])
            with _talking():
                work = dist.all_reduce(flat, async_op=True)
            self._sent.append((flat, work))

    def receive(self) -> None:
        """Wait for all sums, and leave the means in the parameters' diffs."""
        for bucket, (flat, work) in zip(self._buckets, self._sent, strict=True):
            with _talking():
                work.wait()
            flat.div_(settings.solver_count)
            parts = flat.split([blob.count for blob in bucket.blobs])
            for blob, part in zip(bucket.blobs, parts, strict=True):
                blob.diff_tensor = part
        self._sent = []
