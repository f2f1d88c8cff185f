"""Puts mirror fusion and a scorer into an exported model, around its net."""

from __future__ import annotations

import math

import numpy as np
import onnx
from onnx import helper

from face_eval.fusion import FUSIONS, Expression, parse
from face_eval.scorers.base import Cosine, Euclidean, Scorer
from face_eval.scorers.joint_bayesian import JointBayesian
from face_eval.scorers.pca import Pca
from face_io.calls import option
from face_io.errors import InputError
from facecaffe.nets.onnx_export.export import shape_of
from facecaffe.nets.onnx_export.graph import Graph, Scope, Value

EMBEDDING = "embedding"
OFFSET = "offset"
_OPERATORS = {"add": "Add", "average": "Add", "max": "Max", "min": "Min"}
_WIDTH_AXIS = 2
_BEFORE_THE_FIRST = np.iinfo(np.int32).min  # Where a backward Slice ends, whatever the size.


def with_embedding(model: onnx.ModelProto, fusion: str, scorer: Scorer) -> onnx.ModelProto:
    """A model that gives what `scorer.embed` makes of the fused feature.

    `model` takes pixels, and has the feature as its one output. A cosine needs no `OFFSET`.
    """
    graph = Graph.of(model)
    *net_nodes, naming = graph.nodes  # The last node only gives the output its blob's name.
    graph.nodes = []
    scope = Scope(graph, "mirror images")
    if fusion != "original":
        images = model.graph.input[0].name
        mirrored = scope.op("Slice", images, [-1], [_BEFORE_THE_FIRST], [_WIDTH_AXIS], [-1])
        both = scope.op("Concat", images, mirrored, axis=0)
        for node in net_nodes:
            node.input[:] = [both if value == images else value for value in node.input]
    graph.nodes += net_nodes

    scope = Scope(graph, "scoring")
    sides = [scope.op("Flatten", naming.input[0], axis=1)]
    if fusion != "original":
        sides = scope.op_with_outputs("Split", 2, sides[0], axis=0)
    fused = _fused(scope, parse(FUSIONS[fusion].format("a")), sides)
    vectors, offsets = _embedded(scope, scorer, fused)

    size = _size_of(model.graph.output[0])
    example = np.ones((1, 2 * size if fusion == "concat" else size))
    outputs = [_output(scope, vectors, EMBEDDING, scorer.embed(example)[0].shape[1:])]
    if offsets:
        outputs.append(_output(scope, offsets, OFFSET, ()))
    return graph.as_model(model.graph.name, model.graph.input, outputs)


def _size_of(feature: onnx.ValueInfoProto) -> int:
    _, *sizes = shape_of(feature)
    if any(isinstance(size, str) for size in sizes):
        raise InputError(
            f"{feature.name!r} grows with the image, so faces of two sizes could not be compared. "
            f"Leave out {option('free_size', True)}."
        )
    return math.prod(map(int, sizes))


def _fused(scope: Scope, expression: Expression, sides: list[Value]) -> Value:
    if not expression.parts:
        return sides[expression.mirror]
    first, second = (_fused(scope, part, sides) for part in expression.parts)
    if expression.name == "concat":
        return scope.op("Concat", first, second, axis=1)
    joined = scope.op(_OPERATORS[expression.name], first, second)
    return scope.affine(joined, 0.5) if expression.name == "average" else joined


def _embedded(scope: Scope, scorer: Scorer, x: Value) -> tuple[Value, Value | None]:
    """The vectors and the offsets of `Scorer.embed`."""
    if isinstance(scorer, Pca):
        x = scope.op("Sub", x, scorer.mean_)
        if scorer.size is not None:
            x = scope.op("MatMul", x, scorer.axes_)
        return _embedded(scope, scorer.scorer_, x)
    if isinstance(scorer, Cosine):
        lengths = scope.op("Sqrt", scope.op("ReduceSumSquare", x, axes=[1]))
        return scope.op("Div", x, scope.op("Max", lengths, np.finfo(np.float32).tiny)), None
    if isinstance(scorer, Euclidean):
        squares = scope.op("ReduceSumSquare", x, axes=[1], keepdims=0)
        return scope.affine(x, math.sqrt(2)), scope.affine(squares, -1)
    if isinstance(scorer, JointBayesian):
        return _joint_bayesian(scope, scorer, x)
    raise InputError(
        "only cosine, euclidean and joint-bayesian scorers can go into an ONNX model. "
        "Fit one of those."
    )


def _joint_bayesian(scope: Scope, scorer: JointBayesian, x: Value) -> tuple[Value, Value]:
    """A vector's squares, each weighted by its axis, are what its offset lacks of the mean's."""
    ratios = scorer.ratios_
    axes = scorer.basis_ * np.sqrt(ratios / (1 + 2 * ratios))
    vectors = scope.op("MatMul", scope.op("Sub", x, scorer.mean_), axes)
    weighted = scope.op("Mul", vectors, np.sqrt(ratios / (1 + ratios) / 2))
    squares = scope.op("ReduceSumSquare", weighted, axes=[1], keepdims=0)
    _, (offset_of_the_mean,) = scorer.embed(scorer.mean_[None])
    return vectors, scope.affine(squares, -1, offset_of_the_mean)


def _output(scope: Scope, x: Value, name: str, sizes: tuple[int, ...]) -> onnx.ValueInfoProto:
    scope.name_as(x, name)
    return helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, ["batch", *sizes])
