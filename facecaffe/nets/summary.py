"""Each layer's output shape, parameters and FLOPs.

FLOPs are counted as in FaceNet's tables: (weights + biases) x output positions, for one image.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from caffe.proto.caffe_pb2 import LayerParameter
from face_io.results import Result
from facecaffe.nets.data_sources import is_ours, type_of
from facecaffe.nets.instance import Instance, is_added_split


@dataclass(frozen=True)
class LayerSummary:
    """One layer of a net.

    Attributes:
        name: Its name.
        type: Its type or, for a Python layer, its class.
        bottoms: The blobs that it reads.
        tops: The blobs that it writes.
        shape: The shape of its first top, batch axis included.
        params: The number of values that it learns. A shared blob counts for its first layer.
        flops: Its multiply-adds for one image.
    """

    name: str
    type: str
    bottoms: list[str]
    tops: list[str]
    shape: tuple[int, ...]
    params: int
    flops: int

    def describe_output(self) -> str:
        """The shape as tables and pictures show it, such as "1 x 64 x 56 x 48"."""
        if not self.tops:
            return ""
        return " x ".join(map(str, self.shape)) or "scalar"


@dataclass(frozen=True, repr=False)
class NetSummary(Result):
    """The size and cost of a net. Its rows are the layers.

    Attributes:
        params: The number of values that it learns.
        flops: Its multiply-adds for one image.
        layers: Its layers in order, without the Split layers that Caffe adds.
    """

    params: int
    flops: int
    layers: list[LayerSummary] = field(repr=False)

    def rows(self) -> list[dict[str, Any]]:
        columns = ("name", "type", "shape", "params", "flops")
        return [{column: getattr(layer, column) for column in columns} for layer in self.layers]


class _LearnedBlob(NamedTuple):
    size: int
    shared_as: str  # The name in its `param { }`, or "" if it has none.


def summarize(instance: Instance) -> NetSummary:
    """Count what each layer of a built net holds and computes."""
    batch_size = _batch_size(instance)
    before_split: dict[str, str] = {}  # For each top of an added Split, the blob that it copies.
    counted_names: set[str] = set()
    summaries = []
    for layer, built in zip(instance.layers, instance.net.layers):
        bottoms = [before_split.get(name, name) for name in layer.bottom]
        if is_added_split(layer):
            before_split.update(dict.fromkeys(layer.top, bottoms[0]))
            continue

        learned = _learned_blobs(layer, built.blobs)
        params = sum(blob.size for blob in learned if blob.shared_as not in counted_names)
        counted_names.update(blob.shared_as for blob in learned if blob.shared_as)

        flops = 0
        if learned:
            flops = sum(blob.size for blob in learned) * _positions(layer, instance) // batch_size
        if is_ours(layer, "LocalConvolution"):  # Each position uses only one bank of filters.
            flops //= built.blobs[0].shape[0]

        shape = instance.shape(layer.top[0]) if layer.top else ()
        summaries.append(
            LayerSummary(layer.name, type_of(layer), bottoms, list(layer.top), shape, params, flops)
        )
    return NetSummary(
        params=sum(summary.params for summary in summaries),
        flops=sum(summary.flops for summary in summaries),
        layers=summaries,
    )


def _batch_size(instance: Instance) -> int:
    first_blob = next(iter(instance.net.blobs))
    shape = instance.shape(first_blob)
    return max(1, shape[0]) if shape else 1


def _learned_blobs(layer: LayerParameter, blobs: Any) -> list[_LearnedBlob]:
    """Statistics, counters and margins are blobs too, but nothing learns them."""
    if layer.type == "BatchNorm":
        return []
    # Any other layer's `lr_mult: 0` only freezes its weights, which still count.
    may_hold_state = layer.python_param.module == "caffe_layers"
    learned = []
    for index in range(len(blobs)):
        if index >= len(layer.param):
            learned.append(_LearnedBlob(blobs[index].count, ""))
        elif layer.param[index].lr_mult != 0 or not may_hold_state:
            learned.append(_LearnedBlob(blobs[index].count, layer.param[index].name))
    return learned


def _positions(layer: LayerParameter, instance: Instance) -> int:
    """How often the layer's parameters are applied, over the whole batch."""
    if layer.type in ("Embed", "Parameter") or not layer.top:
        return 0
    if layer.type == "Deconvolution":
        blobs = list(layer.bottom)
    elif layer.type == "Convolution":
        blobs = list(layer.top)
    else:
        blobs = [layer.top[0]]
    shapes = [instance.shape(name) for name in blobs]
    if len(shapes[0]) < 2:  # A loss has no positions.
        return 0
    channel_axis = -1 if layer.type == "InnerProduct" else layer.convolution_param.axis
    return sum(math.prod(shape) // shape[channel_axis] for shape in shapes)
