"""Converts one prototxt. Layers that need no change keep their text, comments included."""

from __future__ import annotations

import textwrap
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from google.protobuf import text_format

import caffe
from caffe.proto import caffe_pb2
from face_io.errors import InputError
from face_io.models import prototxt
from face_io.models.weights import read_shapes
from face_io.results import Result
from face_io.writing.staging import staged
from facecaffe.nets.convert.fork_layers import rewrite
from facecaffe.nets.convert.fork_options import parse_layer
from facecaffe.nets.convert.mending import Mender
from facecaffe.nets.outline import Field, outline

# The engine lacks these, but they need no conversion for stock Caffe.
_STOCK_ONLY = ("LSTM", "LSTMUnit", "RNN", "WindowData")


@dataclass(frozen=True)
class LayerChange:
    """What convert_prototxt did to one layer. A field is None where that part was left alone.

    Attributes:
        line: The line at which the layer starts in the source.
        layer: Its name.
        old_type: Its type in the source.
        new_type: What it was rewritten to, such as "Convolution" or "caffe_layers.CenterLoss".
            This equals `old_type` if only the fork's own options were removed.
        new_bias_term: The bias_term that the weights call for.
        old_group: The group that did not fit the weights.
        new_group: The group that does.
    """

    line: int
    layer: str
    old_type: str
    new_type: str | None
    new_bias_term: bool | None
    old_group: int | None
    new_group: int | None


@dataclass(frozen=True, repr=False)
class ConvertedNet(Result):
    """What convert_prototxt wrote. Its rows are the changed layers.

    Attributes:
        source: The fork's prototxt.
        out: The new prototxt.
        layers_changed: The number of layers that differ between them.
        changes: What was done to each of those.
    """

    source: Path
    out: Path
    layers_changed: int
    changes: list[LayerChange] = field(repr=False)

    def rows(self) -> list[dict[str, Any]]:
        return [asdict(change) for change in self.changes]


class _Replacement(NamedTuple):
    old: Field
    new: caffe_pb2.LayerParameter
    change: LayerChange


def convert_file(source: Path, out: Path, weights: Path | None, force: bool) -> ConvertedNet:
    """Write the converted net to `out`."""
    with staged(out, force) as new:
        text, changes = convert(source, weights)
        new.write_text(text, "utf-8")
    return ConvertedNet(source, out, len(changes), changes)


def convert(source: Path, weights: Path | None) -> tuple[str, list[LayerChange]]:
    """Return the new text and the changes, or raise and name every layer that is in the way."""
    text = prototxt.read_text(source)
    replacements = _replacements(outline(text, source), source, weights)
    new_text = _with_replacements(text, replacements)
    prototxt.parse(new_text, caffe_pb2.NetParameter(), source)  # This checks what is not a layer.
    return new_text, [replacement.change for replacement in replacements]


def _replacements(net: Field, source: Path, weights: Path | None) -> list[_Replacement]:
    if not net.has("layer"):
        raise InputError(f"{source} has no `layer {{ }}`. Solvers and V1 nets need no conversion.")
    stored = read_shapes(weights) if weights else {}
    mender = Mender(stored, _input_channels(net))
    replacements = []
    refusals = []
    for layer in net.find_all("layer"):
        try:
            replacement = _replacement_for(layer, mender)
        except InputError as error:
            described = f"layer {layer.value_of('name')!r} ({layer.value_of('type')})"
            refusals.append(f"{source}, line {layer.line}: {described} {error}")
            continue
        if replacement:
            replacements.append(replacement)
    if refusals:
        raise InputError("\n".join([f"{len(refusals)} layers cannot be converted:", *refusals]))
    if weights and not mender.has_met_weights:
        raise InputError(f"{weights} has weights for none of the layers of {source}")
    return replacements


def _replacement_for(layer: Field, mender: Mender) -> _Replacement | None:
    """None if the layer is fine as it is."""
    old_type = layer.value_of("type")
    spec = rewrite(layer)
    if spec is None:
        new_type = None
        spec = _parse_stock_layer(layer)
    elif spec.type == "Python":
        new_type = f"caffe_layers.{spec.python_param.layer}"
    else:
        new_type = spec.type

    mended = mender.mend(spec, is_depthwise="Depthwise" in old_type)
    if new_type is None and mended.new_bias_term is None and mended.new_group is None:
        return None
    change = LayerChange(layer.line, layer.value_of("name"), old_type, new_type, **asdict(mended))
    return _Replacement(layer, spec, change)


def _parse_stock_layer(layer: Field) -> caffe_pb2.LayerParameter:
    if layer.value_of("type") not in [*caffe.layer_type_list(), *_STOCK_ONLY]:
        raise InputError("has a type that neither stock Caffe nor this converter knows")
    return parse_layer(layer)


def _with_replacements(text: str, replacements: list[_Replacement]) -> str:
    pieces = []
    position = 0
    for old, new, _ in replacements:
        body = textwrap.indent(text_format.MessageToString(new), "  ")
        pieces.append(text[position : old.start])
        pieces.append(f"layer {{\n{body}}}")
        position = old.end
    pieces.append(text[position:])
    return "".join(pieces)


def _input_channels(net: Field) -> dict[str, int]:
    """The channels of each input that is declared in the old way, outside any layer."""
    counts = net.find_all("input_dim")[1::4]  # Each input has four: N, C, H and W.
    for shape in net.find_all("input_shape"):
        counts += shape.find_all("dim")[1:2]
    channels = {}
    for name, count in zip(net.find_all("input"), counts):
        if count.unquoted().isdecimal():
            channels[name.unquoted()] = int(count.unquoted())
    return channels
