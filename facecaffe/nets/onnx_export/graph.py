"""An ONNX graph under construction, and one Caffe layer's view of it."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, Sequence

import numpy as np
from onnx import NodeProto, TensorProto, helper, numpy_helper

from caffe.proto import caffe_pb2

Value = str  # The name of a tensor in the graph.


@dataclass
class Graph:
    nodes: list[NodeProto] = field(default_factory=list)
    constants: list[TensorProto] = field(default_factory=list)


@dataclass
class LayerView:
    graph: Graph
    spec: caffe_pb2.LayerParameter
    inputs: list[Value]
    shapes: list[tuple[int, ...]]  # of the bottoms
    top_shapes: list[tuple[int, ...]]
    weights: list[np.ndarray]

    @property
    def x(self) -> Value:
        return self.inputs[0]

    def axis(self, axis: int) -> int:
        return axis % len(self.shapes[0])

    def ops(self, kind: str, count: int, *operands: Any, **attributes: Any) -> list[Value]:
        """An operand that is not a Value becomes a constant: int64 if a list, else float32."""
        name = f"{self.spec.name}/{kind}_{len(self.graph.nodes)}"
        outputs = [f"{name}:{index}" for index in range(count)]
        inputs = [one if isinstance(one, str) else self._constant(one) for one in operands]
        self.graph.nodes.append(helper.make_node(kind, inputs, outputs, name, **attributes))
        return outputs

    def op(self, kind: str, *operands: Any, **attributes: Any) -> Value:
        return self.ops(kind, 1, *operands, **attributes)[0]

    def _constant(self, value: Any) -> Value:
        name = f"{self.spec.name}/constant_{len(self.graph.constants)}"
        array = np.array(value, np.int64 if isinstance(value, list) else np.float32)
        self.graph.constants.append(numpy_helper.from_array(array, name))
        return name

    def reshape(self, x: Value, shape: Sequence[int]) -> Value:
        """The first axis is left free, since it grows with the batch."""
        return self.op("Reshape", x, [-1, *shape[1:]])

    def affine(self, x: Value, scale: float, shift: float) -> Value:
        x = x if scale == 1 else self.op("Mul", x, scale)
        return x if shift == 0 else self.op("Add", x, shift)

    def aligned(self, array: np.ndarray, axis: int) -> np.ndarray:
        """`array`, ready to broadcast against the first bottom from `axis` on."""
        return array.reshape(
            array.shape + (1,) * (len(self.shapes[0]) - self.axis(axis) - array.ndim)
        )
