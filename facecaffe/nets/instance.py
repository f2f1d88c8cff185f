"""Builds any net on either Caffe, with plain inputs in place of its data layers."""

from __future__ import annotations

import tempfile
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Iterator

from google.protobuf import text_format

import caffe
from caffe.proto import caffe_pb2
from face_io.errors import InputError
from face_io.models import prototxt
from face_io.models.loading import load_net
from face_io.pixels.images import Shape
from facecaffe.nets import data_sources


@dataclass(frozen=True)
class Instance:
    """`layers` are those that run, in the current format and with Caffe's Split layers."""

    net: Any
    layers: list[caffe_pb2.LayerParameter]

    def shape(self, blob: str) -> tuple[int, ...]:
        return tuple(self.net.blobs[blob].shape)


def in_phase(layer: caffe_pb2.LayerParameter, phase: int) -> bool:
    """By phase alone. Rules on stages and levels are left to Caffe."""
    if layer.include:
        return any(rule.phase == phase or not rule.HasField("phase") for rule in layer.include)
    return not any(rule == caffe_pb2.NetStateRule(phase=phase) for rule in layer.exclude)  # type: ignore[arg-type]


def instantiate(path: Path, phase: int, image: Shape | None = None) -> Instance:
    definition = prototxt.read_net(path)
    for layer in definition.layer:
        if data_sources.reads_data(layer) and in_phase(layer, phase):
            _replace_by_input(layer, image, path)
    with tempfile.TemporaryDirectory() as folder:
        stand_in = Path(folder, path.name)
        stand_in.write_text(text_format.MessageToString(definition))
        try:
            net = load_net(stand_in, phase)
        except InputError as error:  # The stand-in's line numbers would mislead.
            raise InputError(f"{path}: {str(error).partition(': ')[2]}") from None
        # A saved model is the one form in which pycaffe shows its layers' options.
        with _without_large_blobs(net):
            net.save(str(stand_in))
        saved = caffe_pb2.NetParameter.FromString(stand_in.read_bytes())
    for layer in saved.layer:
        layer.ClearField("blobs")
    return Instance(net, list(saved.layer))


@contextmanager
def _without_large_blobs(net: Any) -> Iterator[None]:
    """Protobuf could not hold them all. Their values are lost, but those are a filler's."""
    large = [blob for blobs in net.params.values() for blob in blobs if blob.count > 1 << 20]
    shapes = [tuple(blob.shape) for blob in large]
    for blob in large:
        blob.reshape(1)
    yield
    for blob, shape in zip(large, shapes):
        blob.reshape(*shape)


def phase_with_input(path: Path) -> int:
    """TEST, unless only TRAIN has a source of data."""
    definition = prototxt.read_net(path)
    sources = [layer for layer in definition.layer if not layer.bottom]
    only_train = sources and not any(in_phase(layer, caffe.TEST) for layer in sources)
    return caffe.TRAIN if only_train and not definition.input else caffe.TEST


def _replace_by_input(layer: caffe_pb2.LayerParameter, image: Shape | None, path: Path) -> None:
    try:
        shapes = data_sources.top_shapes(layer, image)
    except (InputError, OSError) as error:
        raise InputError(
            f"{path}: cannot tell the shape of the images of layer {layer.name!r} ({error}). "
            "Give it with --input, or run from the folder where its paths start."
        ) from None
    plain = caffe_pb2.LayerParameter(
        name=layer.name, type="Input", top=layer.top, include=layer.include, exclude=layer.exclude
    )
    plain.input_param.shape.extend(caffe_pb2.BlobShape(dim=shape) for shape in shapes)
    layer.CopyFrom(plain)
