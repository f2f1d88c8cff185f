"""Folds what only scales or shifts each channel into the weights of the node before it."""

from __future__ import annotations

from collections import Counter
from typing import Mapping, NamedTuple

import numpy as np
from onnx import NodeProto

from facecaffe.nets.onnx_export.graph import Graph, Value, attributes_of

# Each takes weights with a row for each of its output's channels, and then perhaps a bias.
_WEIGHTED = {"Conv", "Gemm", "BatchNormalization"}
_PASS_A_POSITIVE_SCALE = {"Relu", "LeakyRelu", "PRelu", "MaxPool", "AveragePool"}


class _Taker(NamedTuple):
    """A node with weights, and the last of those after it that pass a scale on, or else itself."""

    weighted: NodeProto
    last: NodeProto
    rank: int


def fold(graph: Graph, ranks: Mapping[Value, int]) -> None:
    """Fold BatchNorm, Scale and Bias wherever nothing else reads the value that they change.

    `ranks` has the number of axes of the layers' tops.
    """
    readers = Counter(value for node in graph.nodes for value in node.input)
    takers: dict[Value, _Taker] = {}  # By the values that their last nodes give.
    kept = []
    for node in graph.nodes:
        source = node.input[0]
        taker = takers.get(source) if readers[source] == 1 else None
        if taker and _absorb(graph, taker, node):
            taker.last.output[0] = node.output[0]
            takers[node.output[0]] = taker
            continue
        kept.append(node)
        if has_rows_of_weights(graph, node):
            weights = graph.constants[node.input[1]]
            takers[node.output[0]] = _Taker(node, node, ranks.get(node.output[0], weights.ndim))
        elif taker and node.op_type in _PASS_A_POSITIVE_SCALE and len(node.output) == 1:
            takers[node.output[0]] = taker._replace(last=node)
    graph.nodes = kept


def has_rows_of_weights(graph: Graph, node: NodeProto) -> bool:
    """Whether its other inputs are constant weights, by output channel, and perhaps a bias."""
    if node.op_type == "Gemm" and not attributes_of(node).get("transB"):
        return False
    return node.op_type in _WEIGHTED and all(value in graph.constants for value in node.input[1:])


def is_by_channel(constant: np.ndarray, rank: int) -> bool:
    """Whether, against a value with `rank` axes, it differs only from channel to channel."""
    shape = (1,) * (rank - constant.ndim) + constant.shape
    return len(shape) == rank and shape[1] == constant.size


def _change_of_channels(
    graph: Graph, node: NodeProto, channels: int, rank: int
) -> tuple[np.ndarray, np.ndarray] | None:
    """The scale and the shift of each channel, if that is all that the node does."""
    if node.op_type not in ("Mul", "Add", "BatchNormalization"):
        return None
    if not all(value in graph.constants for value in node.input[1:]):
        return None
    operands = [graph.constants[value].astype(np.float64) for value in node.input[1:]]
    if node.op_type == "BatchNormalization":
        scale, shift, mean, variance = operands
        scale = scale / np.sqrt(variance + attributes_of(node)["epsilon"])
        return scale, shift - mean * scale

    (operand,) = operands
    if not is_by_channel(operand, rank):
        return None
    values = np.resize(operand, channels)
    if node.op_type == "Mul":
        return values, np.zeros(channels)
    return np.ones(channels), values


def _absorb(graph: Graph, taker: _Taker, node: NodeProto) -> bool:
    """Change the taker's weights so that they do the node's work too, if they can."""
    weighted = taker.weighted
    weights = graph.constants[weighted.input[1]]
    change = _change_of_channels(graph, node, len(weights), taker.rank)
    if change is None:
        return False
    scale, shift = change
    if taker.last is not weighted and (shift.any() or scale.min() <= 0):
        return False
    rows_scale = scale.reshape(-1, *[1] * (weights.ndim - 1)).astype(np.float32)
    graph.constants[weighted.input[1]] = weights * rows_scale
    if len(weighted.input) == 2:
        weighted.input.append(graph.constant(weighted.name, np.zeros(len(weights), np.float32)))
    bias = graph.constants[weighted.input[2]]
    graph.constants[weighted.input[2]] = (bias * scale + shift).astype(np.float32)
    return True
