"""An ONNX graph under construction, and one Caffe layer's view of it."""

from __future__ import annotations

import copy
import itertools
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Callable, Sequence, Union

import numpy as np
from onnx import ModelProto, NodeProto, TensorProto, ValueInfoProto, helper, numpy_helper

from caffe.proto import caffe_pb2

Value = str  # The name of a tensor in the graph.

# These are old enough for any runtime of the last years.
OPSET = 13
IR_VERSION = 7


@dataclass
class Graph:
    """The nodes so far, in the order in which they run, and the constants that they read."""

    nodes: list[NodeProto] = field(default_factory=list)
    constants: dict[Value, np.ndarray] = field(default_factory=dict)

    @classmethod
    def of(cls, model: ModelProto) -> Graph:
        """A copy of a finished model's graph, to build on."""
        nodes = [copy.deepcopy(node) for node in model.graph.node]
        constants = {each.name: numpy_helper.to_array(each) for each in model.graph.initializer}
        return cls(nodes, constants)

    def constant(self, scope: str, array: np.ndarray) -> Value:
        """Add a constant of the array's own type."""
        names = (f"{scope}/constant_{number}" for number in itertools.count(len(self.constants)))
        name = next(name for name in names if name not in self.constants)
        self.constants[name] = array
        return name

    def as_model(
        self, name: str, inputs: Sequence[ValueInfoProto], outputs: Sequence[ValueInfoProto]
    ) -> ModelProto:
        """The finished model, with those of the constants that some node reads."""
        model = helper.make_model(
            helper.make_graph(self.nodes, name, inputs, outputs),
            producer_name="facecaffe",
            opset_imports=[helper.make_opsetid("", OPSET)],
            ir_version=IR_VERSION,
        )
        for constant, array in self._constants_in_use().items():
            model.graph.initializer.append(numpy_helper.from_array(array, constant))
        return model

    def outline(
        self, name: str, inputs: Sequence[ValueInfoProto], outputs: Sequence[ValueInfoProto]
    ) -> ModelProto:
        """As `as_model`, but its weights are marked as external, and have only type and shape."""
        constants = self._constants_in_use()
        small = {constant: array for constant, array in constants.items() if array.ndim < 2}
        model = Graph(self.nodes, small).as_model(name, inputs, outputs)
        for constant, array in constants.items():
            if constant not in small:
                model.graph.initializer.add(
                    name=constant,
                    data_type=helper.np_dtype_to_tensor_dtype(array.dtype),
                    dims=array.shape,
                    data_location=TensorProto.EXTERNAL,
                )
        return model

    def save(
        self, file: Path, inputs: Sequence[ValueInfoProto], outputs: Sequence[ValueInfoProto]
    ) -> None:
        """Write the model with its weights in a second file, which spares three copies of them."""
        model = self.outline(file.stem, inputs, outputs)
        weights_file = file.with_suffix(".weights")
        with weights_file.open("wb") as weights:
            for tensor in model.graph.initializer:
                if tensor.data_location != TensorProto.EXTERNAL:
                    continue
                array = self.constants[tensor.name]
                tensor.external_data.add(key="location", value=weights_file.name)
                tensor.external_data.add(key="offset", value=str(weights.tell()))
                tensor.external_data.add(key="length", value=str(array.nbytes))
                weights.write(np.ascontiguousarray(array).data)
        file.write_bytes(model.SerializeToString())

    def _constants_in_use(self) -> dict[Value, np.ndarray]:
        read = {value for node in self.nodes for value in node.input}
        return {name: array for name, array in self.constants.items() if name in read}


def attributes_of(node: NodeProto) -> dict[str, Any]:
    """Those that the node gives, by name."""
    return {each.name: helper.get_attribute_value(each) for each in node.attribute}


def layer_of(node_name: str) -> str:
    """The name of the layer, or other scope, that added the node."""
    return node_name.rpartition("/")[0]


@dataclass
class Scope:
    """The means to add nodes to a graph, under one name."""

    graph: Graph
    name: str

    def op(self, operator: str, *operands: Any, **attributes: Any) -> Value:
        """Add a node, and return its output.

        An operand that is not a Value becomes a constant: int64 if it is a list, else float32.
        """
        return self.op_with_outputs(operator, 1, *operands, **attributes)[0]

    def op_with_outputs(
        self, operator: str, count: int, *operands: Any, **attributes: Any
    ) -> list[Value]:
        """As `op`, for a node with `count` outputs."""
        name = f"{self.name}/{operator}_{len(self.graph.nodes)}"
        inputs = [self._as_value(operand) for operand in operands]
        outputs = [f"{name}:{index}" for index in range(count)]
        self.graph.nodes.append(helper.make_node(operator, inputs, outputs, name, **attributes))
        return outputs

    def affine(self, x: Value, scale: float = 1, shift: float = 0) -> Value:
        """scale * x + shift, with no node for a step that would change nothing."""
        if scale != 1:
            x = self.op("Mul", x, scale)
        if shift != 0:
            x = self.op("Add", x, shift)
        return x

    def name_as(self, x: Value, name: str) -> None:
        """Make x known by a name of the caller's choice, as a model's outputs are."""
        self.graph.nodes.append(helper.make_node("Identity", [x], [name]))

    def _as_value(self, operand: Any) -> Value:
        if isinstance(operand, str):
            return operand
        array = np.array(operand, np.int64 if isinstance(operand, list) else np.float32)
        return self.graph.constant(self.name, array)


@dataclass
class LayerView(Scope):
    """What a converter needs to know of one layer, and the means to add nodes for it."""

    spec: caffe_pb2.LayerParameter
    inputs: list[Value]  # One for each bottom.
    bottom_shapes: list[tuple[int, ...]]
    top_shapes: list[tuple[int, ...]]
    weights: list[np.ndarray]
    has_free_size: bool = False  # If so, the shapes' heights and widths are only examples.

    @property
    def x(self) -> Value:
        """The first bottom."""
        return self.inputs[0]

    @property
    def x_shape(self) -> tuple[int, ...]:
        return self.bottom_shapes[0]

    def axis(self, axis: int) -> int:
        """An axis of the first bottom as a number from 0, where it was counted from the end."""
        return axis % len(self.x_shape)

    def reshape(self, x: Value, shape: Sequence[int]) -> Value:
        """Give x that shape, but for the first axis, which is left free to grow with the batch."""
        return self.op("Reshape", x, [-1, *shape[1:]])

    def aligned_shape(self, shape: tuple[int, ...], axis: int) -> tuple[int, ...]:
        """`shape` with ones appended, so that it broadcasts against x from `axis` on."""
        axes_after = len(self.x_shape) - self.axis(axis) - len(shape)
        return shape + (1,) * axes_after

    def aligned(self, array: np.ndarray, axis: int) -> np.ndarray:
        """`array` in the shape that `aligned_shape` gives."""
        return array.reshape(self.aligned_shape(array.shape, axis))


# Adds a layer's nodes, and returns the value of its top, or those of its tops.
Converter = Callable[[LayerView], Union[Value, Sequence[Value]]]
