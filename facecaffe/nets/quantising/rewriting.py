"""Rewrites a model's convolutions and inner products with QuantizeLinear and DequantizeLinear."""

from __future__ import annotations

from typing import Mapping

import numpy as np
import onnx

from facecaffe.nets.onnx_export.folding import fold
from facecaffe.nets.onnx_export.graph import Graph, Scope, Value
from facecaffe.nets.quantising.grids import Grid, WholeLayer

_LEAST_BIAS_STEP = 2.0**-30  # As a share of the bias, which ONNX Runtime keeps in 32 bits.


def rewritten(
    model: onnx.ModelProto, layers: Mapping[str, WholeLayer], output_grids: Mapping[str, Grid]
) -> onnx.ModelProto:
    """The model with these nodes, by name, in int8. Those in `output_grids` give int8 too."""
    graph = Graph.of(model)
    originals = graph.nodes
    graph.nodes = []
    # Every step goes in as a product first, so that `fold` can move it into the weights before it.
    for node in originals:
        if node.name in layers:
            _use_levels(Scope(graph, f"{node.name}/input"), node, layers[node.name])
        graph.nodes.append(node)
        if node.name in output_grids:
            _round_output(Scope(graph, f"{node.name}/output"), node, output_grids[node.name])
    fold(graph, ranks={})

    originals = graph.nodes
    graph.nodes = []
    for node in originals:
        if node.name in layers:
            _store_as_int8(Scope(graph, f"{node.name}/weights"), node, layers[node.name].weights)
        graph.nodes.append(node)
    return graph.as_model(model.graph.name, model.graph.input, model.graph.output)


def _by_channel(values: np.ndarray, rank: int) -> np.ndarray:
    return values.reshape(1, -1, *[1] * (rank - 2))


def _levels(scope: Scope, x: Value, grid: Grid, rank: int) -> Value:
    """x in units of the grid's steps, rounded."""
    x = scope.op("Mul", x, _by_channel(1 / grid.steps, rank))
    zero = scope.graph.constant(scope.name, np.array(grid.zero, np.uint8))
    return scope.op("DequantizeLinear", scope.op("QuantizeLinear", x, 1.0, zero), 1.0, zero)


def _use_levels(scope: Scope, node: onnx.NodeProto, layer: WholeLayer) -> None:
    """Give the node its rounded input, and the float weights that its whole numbers stand for."""
    rank = layer.weights.ndim
    x = _levels(scope, node.input[0], layer.grid, rank)
    row_steps = layer.row_steps.reshape(-1, *[1] * (rank - 1)).astype(np.float32)
    weights = scope.graph.constant(node.name, layer.weights * row_steps)
    bias = scope.graph.constant(node.name, layer.bias.astype(np.float32))
    node.input[:] = [x, weights, bias]


def _round_output(scope: Scope, node: onnx.NodeProto, grid: Grid) -> None:
    rank = scope.graph.constants[node.input[1]].ndim
    result = node.output[0]
    node.output[0] = f"{result}/exact"
    levels = _levels(scope, node.output[0], grid, rank)
    scope.name_as(scope.op("Mul", levels, _by_channel(grid.steps, rank)), result)


def _store_as_int8(scope: Scope, node: onnx.NodeProto, whole: np.ndarray) -> None:
    """Folding may have changed the steps of the node's rows, but not their whole numbers."""
    graph = scope.graph
    weights, bias = (graph.constants[name] for name in node.input[1:])
    largest = np.abs(weights).reshape(len(weights), -1).max(axis=1)
    levels = np.abs(whole).reshape(len(whole), -1).max(axis=1)
    steps = np.maximum(largest / np.maximum(levels, 1), _LEAST_BIAS_STEP * np.abs(bias))
    steps = np.where(steps > np.finfo(np.float32).tiny, steps, 1).astype(np.float32)
    rounded = np.round(weights / steps.reshape(-1, *[1] * (weights.ndim - 1))).astype(np.int8)
    stored = graph.constant(node.name, rounded)
    zeros = graph.constant(node.name, np.zeros(len(steps), np.int8))
    node.input[1] = scope.op("DequantizeLinear", stored, steps, zeros, axis=0)
