"""Measures the values that each channel of a model's tensors takes on some faces."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Mapping

import numpy as np
import onnx
from onnx import helper

from face_io.errors import InputError
from facecaffe.nets.onnx_export.graph import Graph, Scope, Value
from facecaffe.nets.onnx_export.running import Backend, run_once

# A range is to hold all but about one in this many of a channel's values.
_VALUES_COVERED = 1e5
# A channel that these faces hardly stir gets this share of a typical channel's range.
_LEAST_SHARE = 1 / 16


@dataclass(frozen=True)
class Ranges:
    """What is known of a tensor's channels. Each array has a value for each channel.

    Attributes:
        low: The least value to be expected, which is 0 at most.
        high: The greatest, which is 0 at least.
        mean: The mean.
        variance: The variance.
        positions: The number of values that a channel has for one face.
    """

    low: np.ndarray
    high: np.ndarray
    mean: np.ndarray
    variance: np.ndarray
    positions: int


def measure(
    model: onnx.ModelProto, ranks: Mapping[Value, int], faces: np.ndarray, backend: Backend
) -> dict[Value, Ranges]:
    """The ranges of these values, each of which is given with its number of axes."""
    summaries = run_once(_with_summaries(model, ranks), faces, backend)
    if not all(np.isfinite(summary).all() for summary in summaries):
        raise InputError("the net gives NaN or infinity on the calibration faces")
    return {value: _ranges_of(summary) for value, summary in zip(ranks, summaries)}


def _with_summaries(model: onnx.ModelProto, ranks: Mapping[Value, int]) -> onnx.ModelProto:
    graph = Graph.of(model)
    scope = Scope(graph, "ranges")
    outputs = []
    for value, rank in ranks.items():
        summary = _summary(scope, value, rank)
        outputs.append(helper.make_tensor_value_info(summary, onnx.TensorProto.FLOAT, None))
    return graph.as_model(model.graph.name, model.graph.input, outputs)


def _summary(scope: Scope, value: Value, rank: int) -> Value:
    """N x C x 5: the least, the greatest, the mean, the mean square and the sum of squares."""
    x = scope.op("Reshape", value, [0, 0, -1] if rank > 2 else [0, -1, 1])
    parts = [scope.op(name, x, axes=[2]) for name in ("ReduceMin", "ReduceMax", "ReduceMean")]
    parts.append(scope.op("ReduceMean", scope.op("Mul", x, x), axes=[2]))
    parts.append(scope.op("ReduceSumSquare", x, axes=[2]))
    return scope.op("Concat", *parts, axis=2)


def _ranges_of(summary: np.ndarray) -> Ranges:
    least, greatest, means, mean_squares, square_sums = summary.astype(float).transpose(2, 0, 1)
    # The last two differ by the number of values, which the graph's shapes do not tell.
    positions = max(round(square_sums.sum() / (mean_squares.sum() or 1)), 1)
    mean = means.mean(0)
    # The extremes of n normal values grow as the root of log(n), so few values need more room.
    room = math.sqrt(math.log(_VALUES_COVERED) / math.log(len(summary) * positions))
    room = max(room, 1)
    low = np.minimum(mean + room * (least.min(0) - mean), 0)
    if least.min() >= 0:  # As after a ReLU, whose outputs need no room below.
        low[:] = 0
    high = np.maximum(mean + room * (greatest.max(0) - mean), 0)
    high = np.maximum(high, low + _LEAST_SHARE * np.median(high - low))
    variance = np.maximum(mean_squares.mean(0) - mean**2, 0)
    return Ranges(low, high, mean, variance, positions)
