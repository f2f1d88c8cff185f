"""Walks a deploy net and collects its layers' ONNX nodes."""

from __future__ import annotations

import dataclasses
import json
from pathlib import Path
from typing import Iterable

import numpy as np
import onnx
from onnx import helper

import caffe
from caffe.proto.caffe_pb2 import LayerParameter
from face_io.errors import InputError
from face_io.models.deploy import read_deploy
from face_io.models.loading import load_weights
from face_io.writing.staging import staged
from facecaffe.nets.data_sources import is_ours, type_of
from facecaffe.nets.instance import Instance, instantiate
from facecaffe.nets.onnx_export.graph import Converter, Graph, LayerView, Value
from facecaffe.nets.onnx_export.our_layers import OUR_LAYERS
from facecaffe.nets.onnx_export.result import OnnxModel, TensorShapes
from facecaffe.nets.onnx_export.stock_layers import STOCK_LAYERS

# These are old enough for any runtime of the last years.
OPSET = 13
IR_VERSION = 7


def export_file(model: Path, weights: Path, out: Path, force: bool) -> OnnxModel:
    """Write the deploy net `model`, with its `weights`, to `out`."""
    with staged(out, force) as new:
        exported = export(model, weights)
        new.write_bytes(exported.SerializeToString())
    return OnnxModel(out, _shapes_of(exported.graph.input), _shapes_of(exported.graph.output))


def export(model: Path, weights: Path) -> onnx.ModelProto:
    """The deploy net as an ONNX model. Its metadata has the preprocessing, if that is known."""
    preprocessing = read_deploy(model).preprocessing
    instance = instantiate(model, caffe.TEST)
    load_weights(instance.net, model, weights)
    exported = helper.make_model(
        _graph_of(instance, model),
        producer_name="facecaffe",
        opset_imports=[helper.make_opsetid("", OPSET)],
        ir_version=IR_VERSION,
    )
    if preprocessing:
        described = json.dumps(dataclasses.asdict(preprocessing))
        helper.set_model_props(exported, {"preprocessing": described})
    onnx.checker.check_model(exported)
    return exported


def _graph_of(instance: Instance, model: Path) -> onnx.GraphProto:
    net = instance.net
    graph = Graph()
    # A layer that works in place gives its blob a new value, since ONNX never overwrites one.
    latest_values = {name: name for name in net.inputs}
    for spec, built in zip(instance.layers, net.layers):
        if spec.type == "Input":
            continue
        layer = LayerView(
            graph=graph,
            spec=spec,
            inputs=[latest_values[name] for name in spec.bottom],
            bottom_shapes=[instance.shape(name) for name in spec.bottom],
            top_shapes=[instance.shape(name) for name in spec.top],
            weights=[np.array(blob.data) for blob in built.blobs],
        )
        latest_values.update(zip(spec.top, _convert(layer, model)))

    outputs = []
    for blob in net.outputs:
        if blob not in latest_values:
            continue
        name = f"{blob}_out" if blob in net.inputs else blob
        graph.nodes.append(helper.make_node("Identity", [latest_values[blob]], [name]))
        outputs.append(_declaration(name, instance.shape(blob), instance))
    inputs = [_declaration(name, instance.shape(name), instance) for name in net.inputs]
    return helper.make_graph(graph.nodes, model.stem, inputs, outputs, graph.constants)


def _convert(layer: LayerView, model: Path) -> list[Value]:
    """Add the layer's nodes to its graph, and return the values of its tops."""
    try:
        tops = _converter_for(layer.spec)(layer)
    except InputError as error:
        described = f"layer {layer.spec.name!r} ({type_of(layer.spec)})"
        raise InputError(f"{model}: {described} {error}") from None
    return [tops] if isinstance(tops, str) else list(tops)


def _converter_for(spec: LayerParameter) -> Converter:
    if is_ours(spec, *OUR_LAYERS):
        return OUR_LAYERS[spec.python_param.layer]
    if spec.type in STOCK_LAYERS:
        return STOCK_LAYERS[spec.type]
    raise InputError("has no ONNX form. Take it out of the deploy net.")


def _declaration(name: str, shape: tuple[int, ...], instance: Instance) -> onnx.ValueInfoProto:
    """Declare an input or output, with a name in place of the size of its first axis."""
    sizes: list[int | str] = list(shape)
    if sizes:
        input_shape = instance.shape(instance.net.inputs[0])
        sizes[0] = "batch" if shape[:1] == input_shape[:1] else f"{name}_rows"
    return helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, sizes)


def _shapes_of(declarations: Iterable[onnx.ValueInfoProto]) -> TensorShapes:
    shapes = {}
    for declaration in declarations:
        axes = declaration.type.tensor_type.shape.dim
        shapes[declaration.name] = tuple(axis.dim_param or axis.dim_value for axis in axes)
    return shapes
