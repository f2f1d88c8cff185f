"""A deploy net and its weights as an ONNX model."""

from __future__ import annotations

from pathlib import Path
from typing import Sequence

import numpy as np
import onnx
from onnx import TensorProto, helper

import caffe
from face_io.errors import InputError, first_few
from face_io.models.deploy import read_deploy
from face_io.models.loading import load_weights
from face_io.pixels.preprocessing import Preprocessing
from facecaffe.nets.data_sources import is_ours
from facecaffe.nets.instance import Instance, instantiate
from facecaffe.nets.onnx_export.errors import NotExportable
from facecaffe.nets.onnx_export.folding import fold
from facecaffe.nets.onnx_export.graph import Graph, Scope, Value
from facecaffe.nets.onnx_export.walk import Walk


def export(
    model: Path,
    weights: Path,
    *,
    blobs: Sequence[str] | None = None,
    pixels: Preprocessing | None = None,
    free_size: bool = False,
) -> onnx.ModelProto:
    """The deploy net as an ONNX model, with a free batch size.

    Args:
        model: The deploy prototxt.
        weights: Its caffemodel.
        blobs: The outputs, in this order and each once. By default they are the net's own.
            Each has its blob's name and shape; one that is also an input has `_out` appended.
        pixels: Preprocessing to put into the graph. The input is then N x H x W x C uint8, BGR or
            grey. A patch must have been cut out already.
        free_size: Leave the input's height and width free. The net must be fully convolutional.

    Raises:
        NotExportable: The net has no such form, though Caffe can run it.
    """
    read_deploy(model)  # It refuses a net that reads its own data.
    instance = instantiate(model, caffe.TEST)
    load_weights(instance.net, model, weights)
    exported = _model_of(instance, model, _output_blobs(instance, model, blobs), pixels, free_size)
    onnx.checker.check_model(exported)
    return exported


def _output_blobs(instance: Instance, model: Path, named: Sequence[str] | None) -> list[str]:
    net = instance.net
    blobs = list(dict.fromkeys(net.outputs if named is None else named))
    if not blobs:
        raise NotExportable(
            f"{model} has no output, since Silence layers take every last blob. Remove the one "
            "that takes the result."
        )
    for blob in blobs:
        if blob not in net.blobs:
            last_blobs = first_few(list(net.blobs)[-5:])
            raise InputError(f"{model} has no blob {blob!r}. Its last blobs are {last_blobs}.")
    return blobs


def _model_of(
    instance: Instance,
    model: Path,
    blobs: Sequence[str],
    pixels: Preprocessing | None,
    free_size: bool,
) -> onnx.ModelProto:
    names = list(instance.net.inputs)
    if pixels or free_size:
        _require_image_input(instance, model)
    graph = Graph()
    inputs = [_declaration(instance, name, name, free_size) for name in names]
    values = {name: name for name in names}
    if pixels:
        (name,) = names
        inputs = [_as_pixels(inputs[0])]
        channels = instance.shape(name)[1]
        values[name] = _preprocessed(Scope(graph, "pixels"), name, pixels, channels)

    walk = Walk(graph, instance, model, values, free_size)
    walk.add_layers_for(blobs)
    outputs = []
    for blob in blobs:
        name = f"{blob}_out" if blob in names else blob
        Scope(graph, blob).name_as(walk.values[blob], name)
        outputs.append(_declaration(instance, blob, name, blob in walk.free_blobs))
    fold(graph, walk.ranks)

    if sum(array.nbytes for array in graph.constants.values()) > onnx.checker.MAXIMUM_PROTOBUF:
        raise NotExportable(f"{model} has over 2 GB of weights, which is an ONNX file's limit")
    return graph.as_model(model.stem, inputs, outputs)


def _require_image_input(instance: Instance, model: Path) -> None:
    shapes = [instance.shape(name) for name in instance.net.inputs]
    if len(shapes) != 1 or len(shapes[0]) != 4:
        raise NotExportable(f"{model} takes {shapes}, not one batch of images")


def _preprocessed(scope: Scope, images: Value, pixels: Preprocessing, channels: int) -> Value:
    """What `Preprocessing.apply` makes of the images."""
    x = scope.op("Cast", images, to=TensorProto.FLOAT)
    x = scope.op("Transpose", x, perm=[0, 3, 1, 2])
    if pixels.rgb and channels > 1:
        x = scope.op("Gather", x, list(reversed(range(channels))), axis=1)
    if any(pixels.mean):
        x = scope.op("Sub", x, np.reshape(pixels.mean, (1, -1, 1, 1)))
    return scope.affine(x, pixels.scale)


def _declaration(
    instance: Instance, blob: str, name: str, has_free_size: bool
) -> onnx.ValueInfoProto:
    """Declare an input or output, with a name in place of each size that is free."""
    shape = instance.shape(blob)
    sizes: list[int | str] = list(shape)
    if sizes:
        input_shape = instance.shape(instance.net.inputs[0])
        sizes[0] = "batch" if shape[:1] == input_shape[:1] else f"{name}_rows"
    if any(is_ours(spec, "DetectionOutput") and blob in spec.top for spec in instance.layers):
        sizes[:3] = [1, 1, f"{name}_rows"]  # It has a row for each detection in the batch.
    if has_free_size:
        prefix = "" if name in instance.net.inputs else f"{name}_"
        sizes[2:] = [f"{prefix}height", f"{prefix}width"]
    return helper.make_tensor_value_info(name, TensorProto.FLOAT, sizes)


def _as_pixels(declaration: onnx.ValueInfoProto) -> onnx.ValueInfoProto:
    batch, channels, height, width = shape_of(declaration)
    sizes = [batch, height, width, channels]
    return helper.make_tensor_value_info(declaration.name, TensorProto.UINT8, sizes)


def shape_of(declaration: onnx.ValueInfoProto) -> tuple[int | str, ...]:
    """The sizes of an input or output, with a name for each that is free."""
    return tuple(
        axis.dim_param or axis.dim_value for axis in declaration.type.tensor_type.shape.dim
    )
