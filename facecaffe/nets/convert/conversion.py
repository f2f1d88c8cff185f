"""Converts one prototxt. Layers that need no change keep their text, comments included."""

from __future__ import annotations

import textwrap
from pathlib import Path

from google.protobuf import text_format

import caffe
from caffe.proto import caffe_pb2
from face_io.errors import InputError
from face_io.models import prototxt
from face_io.models.weights import read_shapes
from facecaffe.nets.convert.fork_layers import REWRITES, parse_layer
from facecaffe.nets.convert.mending import Mender
from facecaffe.nets.outline import Field, outline

_STOCK_ONLY = ("LSTM", "LSTMUnit", "RNN", "WindowData")


def convert(path: Path, weights: Path | None) -> tuple[str, list[str]]:
    """The new text, and a line for each change."""
    text = prototxt.read_text(path)
    net = outline(text, path)
    if not net.all("layer"):
        raise InputError(f"{path} has no `layer {{ }}`. Solvers and V1 nets need no conversion.")
    mender = Mender(read_shapes(weights) if weights else {}, _input_channels(net))
    pieces, position, report, refusals = [], 0, [], []
    for layer in net.all("layer"):
        place = f"{path}, line {layer.line}: layer {layer.get('name')!r} ({layer.get('type')})"
        try:
            spec, changes = _convert_layer(layer)
            changes += mender.mend(spec, is_depthwise="Depthwise" in layer.get("type"))
        except InputError as error:
            refusals.append(f"{place} {error}")
            continue
        if changes:
            report.append(f"{place}: {'; '.join(changes)}")
            body = textwrap.indent(text_format.MessageToString(spec), "  ")
            pieces += [text[position : layer.span[0]], f"layer {{\n{body}}}"]
            position = layer.span[1]
    if refusals:
        raise InputError("\n".join([f"{len(refusals)} layers cannot be converted:", *refusals]))
    if weights and not mender.matched:
        raise InputError(f"{weights} has weights for none of the layers of {path}")
    result = "".join([*pieces, text[position:]])
    prototxt.parse(result, caffe_pb2.NetParameter(), path)
    return result, report


def _convert_layer(layer: Field) -> tuple[caffe_pb2.LayerParameter, list[str]]:
    kind = layer.get("type")
    spec = REWRITES[kind](layer) if kind in REWRITES else None
    if spec is not None:
        target = f"caffe_layers.{spec.python_param.layer}" if spec.type == "Python" else spec.type
        return spec, ["the fork's options removed" if target == kind else f"now {target}"]
    if kind not in {*caffe.layer_type_list(), *_STOCK_ONLY}:
        raise InputError("has a type that neither stock Caffe nor this converter knows")
    return parse_layer(layer), []


def _input_channels(net: Field) -> dict[str, int]:
    """Of the inputs that are declared outside any layer."""
    dims = net.all("input_dim")[1::4]
    dims += [dim for shape in net.all("input_shape") for dim in shape.all("dim")[1:2]]
    pairs = zip(net.all("input"), dims)
    return {
        str(name.value)[1:-1]: int(str(dim.value))
        for name, dim in pairs
        if str(dim.value).isdecimal()
    }
