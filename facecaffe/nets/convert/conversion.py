"""Converts one prototxt. Layers that need no change keep their text, comments included."""

from __future__ import annotations

import textwrap
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, Sequence

from google.protobuf import text_format
from google.protobuf.message import DecodeError

import caffe
from caffe.proto import caffe_pb2
from face_io.errors import InputError
from face_io.models import prototxt
from face_io.models.weights import LayerShapes, is_h5, read_shapes
from face_io.results import Result
from face_io.writing.staging import staged
from facecaffe.nets.convert.fork_layers import rewrite, tell_forks_apart
from facecaffe.nets.convert.fork_options import parsable, parse_layer
from facecaffe.nets.convert.harmless import (
    drop_harmless_options,
    harmless_net_options,
    without_browser_leftover,
)
from facecaffe.nets.convert.mending import Mended, Mender
from facecaffe.nets.outline import Field, outline

# The engine lacks these, but they need no conversion for stock Caffe.
_STOCK_ONLY = ("WindowData",)


@dataclass(frozen=True)
class LayerChange:
    """What convert_prototxt did to one layer. A field is None where that part was left alone.

    Attributes:
        line: The line at which the layer starts in the source.
        layer: Its name.
        old_type: Its type in the source.
        new_type: What it was rewritten to, such as "Convolution" or "caffe_layers.CenterLoss".
            Several layers are joined by " + ". This equals `old_type` if only the fork's own
            options were removed.
        new_bias_term: The bias_term that the weights call for.
        old_group: The group that did not fit the weights.
        new_group: The group that does.
        dropped: The fork's options that cannot change what the trained net gives, such as
            "convolution_param.weight_filler.alpha".
    """

    line: int
    layer: str
    old_type: str
    new_type: str | None
    new_bias_term: bool | None
    old_group: int | None
    new_group: int | None
    dropped: Sequence[str] = ()


@dataclass(frozen=True, repr=False)
class ConvertedNet(Result):
    """What convert_prototxt wrote. Its rows are the changed layers.

    Attributes:
        source: The fork's prototxt.
        out: The new prototxt.
        layers_changed: The number of layers that differ between them.
        changes: What was done to each of those.
        notes: What was dropped outside the layers, and what was assumed of the fork.
    """

    source: Path
    out: Path
    layers_changed: int
    changes: list[LayerChange] = field(repr=False)
    notes: Sequence[str] = ()

    def rows(self) -> list[dict[str, Any]]:
        return [asdict(change) for change in self.changes]


class Conversion(NamedTuple):
    """A converted net that has not been written yet."""

    text: str
    changes: list[LayerChange]
    notes: list[str]


class _Replacement(NamedTuple):
    old: Field
    new: list[caffe_pb2.LayerParameter]
    change: LayerChange | None = None


def convert_file(source: Path, out: Path, weights: Path | None, force: bool) -> ConvertedNet:
    """Write the converted net to `out`."""
    with staged(out, force) as new:
        text, changes, notes = conversion_of(source, weights)
        new.write_text(text, "utf-8", "surrogateescape")
    return ConvertedNet(source, out, len(changes), changes, notes)


def convert(source: Path, weights: Path | None) -> tuple[str, list[LayerChange]]:
    """Return the new text and the changes, or raise and name every layer that is in the way."""
    conversion = conversion_of(source, weights)
    return conversion.text, conversion.changes


def conversion_of(source: Path, weights: Path | None) -> Conversion:
    """As `convert`, with the notes."""
    prototxt.read_text(source)  # It refuses what cannot be a prototxt.
    # Comments and paths in another encoding must keep their bytes.
    whole_text = source.read_text("utf-8-sig", "surrogateescape")
    text = without_browser_leftover(whole_text)
    net = outline(text, source)
    if not net.has("layer"):
        raise InputError(f"{source} has no `layer {{ }}`. Solvers and V1 nets need no conversion.")
    stored = read_shapes(weights) if weights else {}
    notes = tell_forks_apart(net, stored)
    replacements = _layer_replacements(net, source, weights, stored)
    for option in harmless_net_options(net):
        replacements.append(_Replacement(option, []))
        notes.append(f"{source}, line {option.line}: dropped {option.name}")
    if text != whole_text:
        notes.append(f"{source}: dropped the last line, which is JSON and no part of the net")
    if weights and not _suits_stock_caffe(weights):
        notes.append(
            f"{weights} holds options of its fork that stock Caffe misreads. For stock Caffe, "
            "load it into the converted net on facecaffe's engine, and write a copy with net.save."
        )

    new_text = _with_replacements(text, replacements)
    # This checks what is not a layer.
    prototxt.parse(parsable(new_text), caffe_pb2.NetParameter(), source)
    changes = [replacement.change for replacement in replacements if replacement.change]
    return Conversion(new_text, changes, notes)


def _layer_replacements(
    net: Field, source: Path, weights: Path | None, stored: LayerShapes
) -> list[_Replacement]:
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
    dropped = drop_harmless_options(layer)
    rewritten = rewrite(layer)
    specs = rewritten or [_parse_stock_layer(layer)]
    new_type = " + ".join(map(_new_type_of, specs)) if rewritten else None
    if dropped and not rewritten:
        new_type = old_type

    if len(specs) == 1:
        mended = mender.mend(specs[0], is_depthwise="Depthwise" in old_type)
    else:
        mended = Mended()
        mender.pass_through(specs)
    if new_type is None and mended == Mended():
        return None
    if layer.content() != parsable(layer.content()):
        raise InputError("has text that is not UTF-8, which rewriting it would spoil")
    name = layer.value_of("name")
    change = LayerChange(layer.line, name, old_type, new_type, **asdict(mended), dropped=dropped)
    return _Replacement(layer, specs, change)


def _new_type_of(spec: caffe_pb2.LayerParameter) -> str:
    return f"caffe_layers.{spec.python_param.layer}" if spec.type == "Python" else spec.type


def _suits_stock_caffe(weights: Path) -> bool:
    """A caffemodel holds its layers' options too, and a fork may use a number of stock Caffe's."""
    if is_h5(weights):
        return True
    try:
        caffe_pb2.NetParameter.FromString(weights.read_bytes())
    except DecodeError:
        return False
    return True


def _parse_stock_layer(layer: Field) -> caffe_pb2.LayerParameter:
    if layer.value_of("type") not in [*caffe.layer_type_list(), *_STOCK_ONLY]:
        raise InputError("has a type that neither stock Caffe nor this converter knows")
    return parse_layer(layer)


def _with_replacements(text: str, replacements: list[_Replacement]) -> str:
    pieces = []
    position = 0
    for old, new, _ in sorted(replacements, key=lambda replacement: replacement.old.start):
        bodies = [textwrap.indent(text_format.MessageToString(spec), "  ") for spec in new]
        pieces.append(text[position : old.start])
        pieces.append("\n".join(f"layer {{\n{body}}}" for body in bodies))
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
