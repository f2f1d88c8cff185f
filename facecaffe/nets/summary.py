"""Each layer's output shape, parameters and FLOPs.

FLOPs are counted as in FaceNet's tables: (weights + biases) x output positions, for one image.
"""

from __future__ import annotations

import json
import math
import re
from dataclasses import asdict, dataclass
from typing import Any

from tabulate import tabulate

from caffe.proto import caffe_pb2
from facecaffe.nets.data_sources import is_ours
from facecaffe.nets.instance import Instance


@dataclass(frozen=True)
class LayerSummary:
    name: str
    type: str
    bottoms: list[str]
    tops: list[str]
    shape: tuple[int, ...]  # of its first top
    params: int
    flops: int


def summarize(instance: Instance) -> list[LayerSummary]:
    """The Split layers that Caffe inserts are left out, and a shared blob counts once."""
    batch = max(1, (*instance.shape(next(iter(instance.net.blobs))), 1)[0])
    original: dict[str, str] = {}
    shared: set[str] = set()
    rows = []
    for index, layer in enumerate(instance.layers):
        bottoms = [original.get(name, name) for name in layer.bottom]
        if layer.type == "Split" and re.search(r"_\d+_split$", layer.name):
            original.update(dict.fromkeys(layer.top, bottoms[0]))
            continue
        sizes = _learned_sizes(layer, instance.net.layers[index].blobs)
        names = [spec.name for spec in layer.param] + [""] * len(sizes)
        params = sum(size for size, name in zip(sizes, names) if name not in shared)
        shared.update(filter(None, names))
        shape = instance.shape(layer.top[0]) if layer.top else ()
        flops = sum(sizes) * _positions(layer, instance) // batch if sizes else 0
        if is_ours(layer, "LocalConvolution"):  # Each position uses one bank.
            flops //= instance.net.layers[index].blobs[0].shape[0]
        kind = layer.python_param.layer or layer.type
        rows.append(LayerSummary(layer.name, kind, bottoms, list(layer.top), shape, params, flops))
    return rows


def _learned_sizes(layer: caffe_pb2.LayerParameter, blobs: Any) -> list[int]:
    """Statistics, counters and margins are blobs too, but nothing learns them."""
    sizes = [] if layer.type == "BatchNorm" else [blobs[index].count for index in range(len(blobs))]
    if layer.python_param.module != "caffe_layers":
        return sizes
    frozen = [spec.lr_mult == 0 for spec in layer.param] + [False] * len(sizes)
    return [size for size, is_state in zip(sizes, frozen) if not is_state]


def _positions(layer: caffe_pb2.LayerParameter, instance: Instance) -> int:
    """How often the parameters are applied, over the whole batch."""
    if layer.type in ("Embed", "Parameter") or not layer.top:
        return 0
    names = layer.bottom if layer.type == "Deconvolution" else layer.top
    shapes = [instance.shape(name) for name in (names if "onvolution" in layer.type else names[:1])]
    if len(shapes[0]) < 2:  # A loss
        return 0
    axis = -1 if layer.type == "InnerProduct" else layer.convolution_param.axis
    return sum(math.prod(shape) // shape[axis] for shape in shapes)


def totals(rows: list[LayerSummary]) -> dict[str, int]:
    return {"params": sum(row.params for row in rows), "flops": sum(row.flops for row in rows)}


def describe_output(row: LayerSummary) -> str:
    return " x ".join(map(str, row.shape)) or ("scalar" if row.tops else "")


def as_table(rows: list[LayerSummary]) -> str:
    cells = [[row.name, row.type, describe_output(row), row.params, row.flops] for row in rows]
    cells.append(["total", "", "", *totals(rows).values()])
    titles = ["layer", "type", "output (N x C x H x W)", "parameters", "FLOPs per image"]
    return tabulate(cells, titles, intfmt=",", disable_numparse=[0, 1, 2])


def as_json(rows: list[LayerSummary]) -> str:
    return json.dumps({**totals(rows), "layers": list(map(asdict, rows))}, indent=2) + "\n"
