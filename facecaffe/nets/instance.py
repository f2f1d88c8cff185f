"""Builds any net on either Caffe, with Input layers in place of its data layers."""

from __future__ import annotations

import re
import tempfile
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Iterator, Sequence

import caffe
from caffe.proto import caffe_pb2
from face_io.calls import option
from face_io.errors import InputError
from face_io.models import prototxt
from face_io.models.loading import load_definition
from face_io.pixels.images import Shape
from facecaffe.nets import data_sources

_MOST_VALUES_SAVED = 1 << 20


@dataclass(frozen=True)
class Instance:
    """A `caffe.Net`, and the options of each of its layers.

    `layers` are those that run, in the current format and with the Split layers that Caffe adds.
    """

    net: Any
    layers: list[caffe_pb2.LayerParameter]

    def shape(self, blob: str) -> tuple[int, ...]:
        return tuple(self.net.blobs[blob].shape)


def in_phase(layer: caffe_pb2.LayerParameter, phase: int) -> bool:
    """Whether the layer runs in that phase. Rules on stages and levels are left to Caffe."""
    if layer.include:
        return any(rule.phase == phase or not rule.HasField("phase") for rule in layer.include)
    whole_phase = caffe_pb2.NetStateRule(phase=phase)  # type: ignore[arg-type]
    return whole_phase not in layer.exclude


def is_added_split(layer: caffe_pb2.LayerParameter) -> bool:
    """Whether Caffe put the layer in, for a blob that several others read."""
    return layer.type == "Split" and bool(re.search(r"_\d+_split$", layer.name))


def without_added_splits(
    layers: Sequence[caffe_pb2.LayerParameter],
) -> list[caffe_pb2.LayerParameter]:
    """Copies of an Instance's layers, connected as its prototxt has them."""
    sources = {}
    kept = []
    for layer in caffe_pb2.NetParameter(layer=layers).layer:
        if is_added_split(layer):
            sources.update(dict.fromkeys(layer.top, layer.bottom[0]))
        else:
            layer.bottom[:] = [sources.get(name, name) for name in layer.bottom]
            kept.append(layer)
    return kept


def phase_with_input(definition: caffe_pb2.NetParameter) -> int:
    """TEST, unless only TRAIN has a source of data."""
    sources = [layer for layer in definition.layer if not layer.bottom]
    if definition.input or not sources or any(in_phase(layer, caffe.TEST) for layer in sources):
        return caffe.TEST
    return caffe.TRAIN


def instantiate(path: Path, phase: int, image: Shape | None = None) -> Instance:
    """Build the net of a prototxt. `image` (C x H x W) stands in for data that is not at hand."""
    return instance_of(buildable_definition(path, phase, image), phase, path)


def instance_of(definition: caffe_pb2.NetParameter, phase: int, path: Path) -> Instance:
    """Build a net that reads no data. `path` is its prototxt, which an error names."""
    try:
        net = load_definition(definition, phase)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    return Instance(net, _layers_of(net))


def buildable_definition(path: Path, phase: int, image: Shape | None) -> caffe_pb2.NetParameter:
    """The net, without the layers that would read its data or write a file as they are built."""
    definition = prototxt.read_net(path)
    for layer in definition.layer:
        if data_sources.reads_data(layer) and in_phase(layer, phase):
            layer.CopyFrom(_as_input_layer(layer, image, path))
        if layer.type == "HDF5Output":  # It empties its file at once.
            layer.type = "Silence"
    for old_layer in definition.layers:
        if old_layer.type == old_layer.HDF5_OUTPUT:
            old_layer.type = old_layer.SILENCE
    return definition


def _as_input_layer(
    layer: caffe_pb2.LayerParameter, image: Shape | None, path: Path
) -> caffe_pb2.LayerParameter:
    try:
        shapes = data_sources.top_shapes(layer, image)
    except (InputError, OSError) as error:
        raise InputError(
            f"{path}: cannot tell the shape of the images of layer {layer.name!r} ({error}). "
            f"Give it with {option('input')}, or run from the folder where its paths start."
        ) from None
    stand_in = caffe_pb2.LayerParameter(
        name=layer.name, type="Input", top=layer.top, include=layer.include, exclude=layer.exclude
    )
    stand_in.input_param.shape.extend(caffe_pb2.BlobShape(dim=shape) for shape in shapes)
    return stand_in


def _layers_of(net: Any) -> list[caffe_pb2.LayerParameter]:
    """A saved model is the one form in which pycaffe shows its layers' options."""
    with tempfile.TemporaryDirectory() as folder, _without_large_blobs(net):
        file = Path(folder, "net.caffemodel")
        net.save(str(file))
        saved = caffe_pb2.NetParameter.FromString(file.read_bytes())
    for layer in saved.layer:
        layer.ClearField("blobs")
    return list(saved.layer)


@contextmanager
def _without_large_blobs(net: Any) -> Iterator[None]:
    """Shrink the large parameters for a while, since protobuf could not hold them all.

    Their values are lost, but those are only a filler's.
    """
    parameters = [blob for blobs in net.params.values() for blob in blobs]
    large = [blob for blob in parameters if blob.count > _MOST_VALUES_SAVED]
    shapes = [tuple(blob.shape) for blob in large]
    for blob in large:
        blob.reshape(1)
    yield
    for blob, shape in zip(large, shapes):
        blob.reshape(*shape)
