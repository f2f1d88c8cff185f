"""Walks a deploy net and collects its layers' ONNX nodes."""

from __future__ import annotations

import dataclasses
import json
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import helper

import caffe
from face_io.errors import InputError
from face_io.models.deploy import read_deploy
from face_io.models.loading import load_weights
from facecaffe.nets.data_sources import is_ours
from facecaffe.nets.instance import Instance, instantiate
from facecaffe.nets.onnx_export.graph import Graph, LayerView, Value
from facecaffe.nets.onnx_export.our_layers import OUR_LAYERS
from facecaffe.nets.onnx_export.stock_layers import STOCK_LAYERS

OPSET, IR_VERSION = 13, 7  # Old enough for any runtime of the last years.


def export(model: Path, weights: Path) -> onnx.ModelProto:
    preprocessing = read_deploy(model).preprocessing
    instance = instantiate(model, caffe.TEST)
    net, graph = instance.net, Graph()
    load_weights(net, model, weights)

    values = {name: name for name in net.inputs}  # Each blob's latest value, as layers go in place.
    for index, layer in enumerate(instance.layers):
        if layer.type != "Input":
            values.update(zip(layer.top, _convert(graph, instance, index, values, model)))

    outputs = []
    for name in filter(values.__contains__, net.outputs):
        own_name = f"{name}_out" if name in net.inputs else name
        graph.nodes.append(helper.make_node("Identity", [values[name]], [own_name]))
        outputs.append(_described(own_name, instance.shape(name), instance))
    inputs = [_described(name, instance.shape(name), instance) for name in net.inputs]
    result = helper.make_model(
        helper.make_graph(graph.nodes, model.stem, inputs, outputs, graph.constants),
        producer_name="facecaffe",
        opset_imports=[helper.make_opsetid("", OPSET)],
        ir_version=IR_VERSION,
    )
    if preprocessing:
        helper.set_model_props(
            result, {"preprocessing": json.dumps(dataclasses.asdict(preprocessing))}
        )
    onnx.checker.check_model(result)
    return result


def _convert(
    graph: Graph, instance: Instance, index: int, values: dict[str, Value], model: Path
) -> list[Value]:
    layer = instance.layers[index]
    kind = layer.python_param.layer or layer.type
    convert = OUR_LAYERS[kind] if is_ours(layer, *OUR_LAYERS) else STOCK_LAYERS.get(layer.type)
    try:
        if convert is None:
            raise InputError("has no ONNX form. Take it out of the deploy net.")
        view = LayerView(
            graph,
            layer,
            [values[name] for name in layer.bottom],
            [instance.shape(name) for name in layer.bottom],
            [instance.shape(name) for name in layer.top],
            [np.array(blob.data) for blob in instance.net.layers[index].blobs],
        )
        tops = convert(view)
    except InputError as error:
        raise InputError(f"{model}: layer {layer.name!r} ({kind}) {error}") from None
    return [tops] if isinstance(tops, str) else list(tops)


def _described(name: str, shape: tuple[int, ...], instance: Instance) -> Any:
    is_batch = shape[:1] == instance.shape(instance.net.inputs[0])[:1]
    sizes: list[Any] = ["batch" if is_batch else f"{name}_rows", *shape[1:]] if shape else []
    return helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, sizes)
