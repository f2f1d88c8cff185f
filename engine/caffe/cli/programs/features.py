"""extract_features: a net's blobs, as databases with a record for each sample."""

from __future__ import annotations

import os
from argparse import Namespace
from contextlib import ExitStack
from typing import TYPE_CHECKING

from caffe import glog, runtime
from caffe.cli.gflags import Parser
from caffe.errors import CaffeError
from caffe.formats.databases.writing import Put, created
from caffe.proto.caffe_pb2 import TEST, Datum

if TYPE_CHECKING:
    from caffe.core.blob import Blob
    from caffe.network.net import Net

_USAGE = "WEIGHTS NET BLOB[,BLOB...] DB[,DB...] BATCHES lmdb|leveldb [CPU|GPU] [DEVICE_ID]"


def extract_features(words: list[str]) -> None:
    """Run a net that has a data layer in the TEST phase, and store each blob in a new database.

    Each sample is a Datum of floats, whose key is its number in ten digits.
    """
    parser = Parser("extract_features", _USAGE, extract_features.__doc__)
    for name in ("weights", "net"):
        parser.add_argument(name)
    for name in ("blobs", "databases"):
        parser.add_argument(name, type=lambda text: text.split(","))
    parser.add_argument("batches", type=int)
    parser.add_argument("backend", choices=["lmdb", "leveldb"])
    parser.add_argument("mode", nargs="?", default="CPU")
    parser.add_argument("device_id", nargs="?", default="0")
    flags = parser.start(words)
    _check(flags)

    from caffe.cli import commands  # This imports PyTorch.

    runtime.reuse_freed_memory()
    with ExitStack() as stack:
        stack.enter_context(commands.memory_explained())
        puts = [stack.enter_context(created(name, flags.backend)) for name in flags.databases]
        gpu = flags.device_id if flags.mode == "GPU" else None
        net = commands.load_net(flags.net, TEST, flags.weights, gpu)
        for name in flags.blobs:
            if name not in net.blobs:
                raise CaffeError(f"{flags.net} has no blob {name!r}. It has {', '.join(net.blobs)}")
        _extract(net, flags.blobs, puts, flags.batches)
        _report_repeats(net, flags.batches)
    glog.info("Successfully extracted the features!")


def _check(flags: Namespace) -> None:
    if len({os.path.realpath(name) for name in flags.databases}) != len(flags.blobs):
        raise CaffeError(f"give a database of its own for each of the {len(flags.blobs)} blobs")
    if flags.batches < 1:
        raise CaffeError(f"the number of batches is {flags.batches}; it must be above 0")
    if flags.mode not in ("CPU", "GPU"):
        glog.notice(f"Running on the CPU, since {flags.mode!r} is not 'GPU'.")


def _extract(net: Net, names: list[str], puts: list[Put], batches: int) -> None:
    glog.info("Extracting Features")
    counts = [0] * len(names)
    for _ in range(batches):
        net.run_forward()
        for slot, (name, put) in enumerate(zip(names, puts, strict=True)):
            for record in _records(name, net.blobs[name]):
                put(b"%010d" % counts[slot], record)
                counts[slot] += 1
                if counts[slot] % 1000 == 0:
                    _log_progress(name, counts[slot])
    for name, count in zip(names, counts, strict=True):
        _log_progress(name, count)


def _records(name: str, blob: Blob) -> list[bytes]:
    if len(blob.shape) > 4:
        raise CaffeError(f"the blob {name!r} is {blob.shape}; a Datum holds three axes of a sample")
    channels = blob.channels
    height = blob.height
    width = blob.width
    rows = blob.host_data.reshape(blob.num, channels * height * width).tolist()
    datums = [Datum(channels=channels, height=height, width=width, float_data=row) for row in rows]
    return [datum.SerializeToString() for datum in datums]


def _log_progress(name: str, count: int) -> None:
    glog.info(f"Extracted features of {count} query images for feature blob {name}")


def _report_repeats(net: Net, batches: int) -> None:
    """Say if a data layer has started again, as it does for a last batch that is not full."""
    from caffe.native.data.batches import BatchLayer

    for layer in net.layers:
        if not isinstance(layer, BatchLayer):
            continue
        taken = batches * layer.batch_size
        count = layer.record_count()
        if count is not None and taken > count:
            glog.notice(
                f"Layer '{layer.spec.name}' has {count} records, so the last {taken - count} "
                f"of the {taken} samples are repeats."
            )
