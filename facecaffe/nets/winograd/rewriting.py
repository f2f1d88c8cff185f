"""Puts the planned convolutions into a graph.

They take and give maps by pixel. Changing the layout costs much of what they save, so the
activations, sums and poolings between them work on such maps too.
"""

from __future__ import annotations

import copy
from pathlib import Path
from typing import Mapping, Sequence

import numpy as np
import onnx
from onnx import NodeProto, TensorProto, ValueInfoProto, shape_inference

from facecaffe.nets.onnx_export.folding import is_by_channel
from facecaffe.nets.onnx_export.graph import Graph, Scope, Value, attributes_of
from facecaffe.nets.winograd import by_pixel
from facecaffe.nets.winograd.by_pixel import MapShape
from facecaffe.nets.winograd.convolution import convolve
from facecaffe.nets.winograd.plan import Tiling, plan

_VALUE_BY_VALUE = {"Add", "Sub", "Mul", "Max", "Relu", "LeakyRelu", "PRelu", "Sigmoid", "Tanh"}
_NO_PADS = (0, 0, 0, 0)


def write_with_winograd(source: Path, target: Path) -> bool:
    """Write a model that gives the same to within rounding, if some convolution would gain."""
    graph, inputs, outputs = _read(source)
    shapes = _map_shapes(graph, inputs, outputs)
    tilings = plan(graph, shapes)
    if not tilings:
        return False
    rewriting = _Rewriting(graph.constants, shapes, tilings)
    for node in graph.nodes:
        rewriting.add(node)
    for output in outputs:
        rewriting.restore(output.name)
    rewriting.graph.save(target, inputs, outputs)
    return True


def _read(file: Path) -> tuple[Graph, list[ValueInfoProto], list[ValueInfoProto]]:
    """The graph, its inputs and its outputs. Any part of the model would keep all of it alive."""
    model = onnx.load(file)
    inputs = [copy.deepcopy(declared) for declared in model.graph.input]
    outputs = [copy.deepcopy(declared) for declared in model.graph.output]
    return Graph.of(model), inputs, outputs


def _map_shapes(
    graph: Graph, inputs: Sequence[ValueInfoProto], outputs: Sequence[ValueInfoProto]
) -> dict[Value, MapShape]:
    """The shape of each value that is a batch of maps of a fixed size."""
    # Inference copies the model several times, so it gets only the shapes of the weights.
    inferred = shape_inference.infer_shapes(graph.outline("outline", inputs, outputs)).graph

    shapes = {}
    for declared in (*inputs, *inferred.value_info, *inferred.output):
        tensor = declared.type.tensor_type
        sizes = [axis.dim_value for axis in tensor.shape.dim]  # A free size is 0.
        is_batch_of_maps = len(sizes) == 4 and not sizes[0] and all(sizes[1:])
        if is_batch_of_maps and tensor.elem_type == TensorProto.FLOAT:
            shapes[declared.name] = MapShape(*sizes[1:])
    return shapes


class _Rewriting:
    """The new graph, to which the old one's nodes are added in their order."""

    def __init__(
        self,
        constants: dict[Value, np.ndarray],
        shapes: Mapping[Value, MapShape],
        tilings: Mapping[Value, Tiling],
    ) -> None:
        self.graph = Graph([], constants)
        self._shapes = shapes
        self._tilings = tilings
        self._rows: dict[Value, Value] = {}  # The old graph's values, stored by pixel.
        self._lacking_planes: set[Value] = set()  # Those that so far exist in no other form.

    def add(self, node: NodeProto) -> None:
        rows = self._by_pixel(Scope(self.graph, f"{node.name}/by_pixel"), node)
        if rows is None:
            for value in node.input:
                self.restore(value)
            self.graph.nodes.append(node)
        else:
            self._rows[node.output[0]] = rows
            self._lacking_planes.add(node.output[0])

    def restore(self, value: Value) -> None:
        """See that the value exists as it did in the old graph."""
        if value in self._lacking_planes:
            self._lacking_planes.remove(value)
            scope = Scope(self.graph, value)
            scope.name_as(by_pixel.to_planes(scope, self._rows[value], self._shapes[value]), value)

    def _rows_of(self, value: Value) -> Value:
        if value not in self._rows:
            scope = Scope(self.graph, value)
            self._rows[value] = by_pixel.from_planes(scope, value, self._shapes[value])
        return self._rows[value]

    def _by_pixel(self, scope: Scope, node: NodeProto) -> Value | None:
        """The node's result by pixel, or None if the node is to stay as it is."""
        if node.output[0] in self._tilings:
            return self._convolution(scope, node)
        if self._lacking_planes.isdisjoint(node.input) or node.output[0] not in self._shapes:
            return None
        if node.op_type in _VALUE_BY_VALUE:
            return self._value_by_value(scope, node)
        if node.op_type == "BatchNormalization":  # Its channels are the second axis here too.
            x, *statistics = node.input
            return scope.op(node.op_type, self._rows_of(x), *statistics, **attributes_of(node))
        if node.op_type == "MaxPool":
            return self._max_pooling(scope, node)
        return None

    def _convolution(self, scope: Scope, node: NodeProto) -> Value:
        x, weights, *bias = node.input
        rows = convolve(
            scope,
            self._rows_of(x),
            self._shapes[x],
            self.graph.constants[weights],
            attributes_of(node).get("pads", _NO_PADS),
            self._tilings[node.output[0]],
        )
        return scope.op("Add", rows, bias[0]) if bias else rows

    def _value_by_value(self, scope: Scope, node: NodeProto) -> Value | None:
        """Each operand must be a whole map, or a constant that differs only by channel."""
        constants = self.graph.constants
        shape = self._shapes[node.output[0]]
        for value in node.input:
            is_plain_constant = value in constants and is_by_channel(constants[value], rank=4)
            if not is_plain_constant and self._shapes.get(value) != shape:
                return None
        operands = [
            constants[value].ravel() if value in constants else self._rows_of(value)
            for value in node.input
        ]
        return scope.op(node.op_type, *operands, **attributes_of(node))

    def _max_pooling(self, scope: Scope, node: NodeProto) -> Value:
        """Repeating the edge, where a window overhangs it, leaves the largest value as it is."""
        x = node.input[0]
        pooled = self._shapes[node.output[0]]
        given = attributes_of(node)
        down, across = given["strides"]
        above, left, _, _ = given["pads"]
        tops = down * np.arange(pooled.height) - above
        lefts = across * np.arange(pooled.width) - left
        size = given["kernel_shape"]
        windows = by_pixel.windows(scope, self._rows_of(x), self._shapes[x], size, tops, lefts)
        largest = scope.op("Max", *scope.op_with_outputs("Split", size[0] * size[1], windows))
        return scope.op("Reshape", largest, [-1, pooled.channels])
