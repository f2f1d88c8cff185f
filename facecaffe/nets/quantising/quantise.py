"""Calibrates a model on faces, and puts as much of it into int8 as its features allow."""

from __future__ import annotations

from typing import NamedTuple, Sequence

import numpy as np
import onnx

from face_eval.scorers.base import row_products, unit_rows
from face_io.errors import InputError
from facecaffe.nets.onnx_export.folding import has_rows_of_weights
from facecaffe.nets.onnx_export.graph import Graph, Value, layer_of
from facecaffe.nets.onnx_export.running import Backend, run_once
from facecaffe.nets.quantising.grids import Grid, WholeLayer, grid_for, whole_layer
from facecaffe.nets.quantising.ranges import measure
from facecaffe.nets.quantising.record import FEWEST_FACES, MOST_FACES, Int8Record
from facecaffe.nets.quantising.rewriting import rewritten

# The error that int8 may add to a feature, as a share of the variance between faces. Where
# features are centred, this is a mean cosine of 1 - MOST_ERROR / 2.
MOST_ERROR = 0.006
_HELD_OUT_SHARE = 0.3
_TRIAL_SHARE = 0.15
_FACES_FOR_ONE_LAYER = 8


class Quantised(NamedTuple):
    """A model in ONNX's QDQ form, with the same inputs and outputs as before."""

    model: onnx.ModelProto
    record: Int8Record


def quantise(
    model: onnx.ModelProto, faces: np.ndarray, backend: Backend, most_error: float = MOST_ERROR
) -> Quantised:
    """The model in int8, but for the layers that would put its error above `most_error`.

    Args:
        model: What `export` gave, with one input.
        faces: Distinct values of that input, of which `MOST_FACES` at most are used. They are
            parted at random into three: for the ranges, for trials, and for the record.
        backend: The runtime that measures, and in whose best form the model is written.
        most_error: The squared error allowed, as a share of each output's variance over faces.
    """
    for_ranges, for_trials, held_out = _parted(faces)
    candidates = _Candidates(model, for_ranges, backend)
    in_float = _sensitive_layers(candidates, for_trials, most_error)
    in_int8 = [name for name in candidates.layers if name not in in_float]
    quantised = candidates.model_with(in_int8)
    quantised.metadata_props.extend(model.metadata_props)

    exact = run_once(model, held_out, backend)
    cosines = [_cosines(*pair) for pair in zip(exact, run_once(quantised, held_out, backend))]
    record = Int8Record(
        int8_layers=_layer_names(in_int8),
        float_layers=_layer_names(in_float),
        mean_cosine=float(min(each.mean() for each in cosines)),
        least_cosine=float(min(each.min() for each in cosines)),
        calibration_faces=len(for_ranges) + len(for_trials),
        held_out_faces=len(held_out),
    )
    return Quantised(quantised, record)


def _parted(faces: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Copies of a face count once, or the record would be of faces that were calibrated on."""
    distinct = list({face.tobytes(): index for index, face in enumerate(faces)}.values())
    if len(distinct) < FEWEST_FACES:
        raise InputError(
            f"int8 needs {FEWEST_FACES} different faces or more to calibrate on, and got "
            f"{len(distinct)}. A few hundred are best."
        )
    chosen = faces[np.random.default_rng(0).permutation(distinct)[:MOST_FACES]]
    ends = np.cumsum([round(share * len(chosen)) for share in (_HELD_OUT_SHARE, _TRIAL_SHARE)])
    held_out, for_trials, for_ranges = np.split(chosen, ends)
    return for_ranges, for_trials, held_out


class _Candidates:
    """The int8 form of each node that has one.

    Attributes:
        layers: Those forms, by the nodes' names.
        costs: The multiplications that each node makes for one face.
    """

    def __init__(self, model: onnx.ModelProto, faces: np.ndarray, backend: Backend) -> None:
        self.float_model = model
        self.backend = backend
        nodes, ranks = _products_in(model)
        ranges = measure(model, ranks, faces, backend)

        graph = Graph.of(model)  # Only now, since it holds a copy of the weights.
        self.layers: dict[str, WholeLayer] = {}
        self.costs: dict[str, int] = {}
        self._output_grids: dict[str, Grid] = {}
        for node in nodes:
            weights, *given_bias = (graph.constants[name] for name in node.input[1:])
            bias = given_bias[0] if given_bias else np.zeros(len(weights))
            self.layers[node.name] = whole_layer(weights, bias, ranges[node.input[0]])
            output = ranges[node.output[0]]
            self.costs[node.name] = weights.size * output.positions
            # ONNX Runtime computes a convolution in int8 only if it gives int8 as well.
            if backend.NAME == "onnxruntime" and node.op_type == "Conv":
                self._output_grids[node.name] = grid_for(output, np.ones(len(weights)))

    def model_with(self, names: Sequence[str]) -> onnx.ModelProto:
        """The model with just these nodes in int8."""
        layers = {name: self.layers[name] for name in names}
        grids = {name: grid for name, grid in self._output_grids.items() if name in layers}
        return rewritten(self.float_model, layers, grids)


def _products_in(model: onnx.ModelProto) -> tuple[list[onnx.NodeProto], dict[Value, int]]:
    """The convolutions and inner products, and the number of axes of their inputs and outputs."""
    graph = Graph.of(model)
    nodes = []
    ranks = {}
    for node in graph.nodes:
        if node.op_type in ("Conv", "Gemm") and has_rows_of_weights(graph, node):
            nodes.append(node)
            rank = graph.constants[node.input[1]].ndim
            ranks.update({node.input[0]: rank, node.output[0]: rank})
    if not nodes:
        raise InputError("the net has no convolution or inner product, so int8 cannot help it")
    return nodes, ranks


def _sensitive_layers(candidates: _Candidates, faces: np.ndarray, most_error: float) -> list[str]:
    """The nodes to leave in float: those that add the most error for the time that they save."""
    exact = run_once(candidates.float_model, faces, candidates.backend)

    def error_with(names: Sequence[str], count: int = len(faces)) -> float:
        found = run_once(candidates.model_with(names), faces[:count], candidates.backend)
        return max(_relative_error(*pair) for pair in zip(exact, found))

    names = list(candidates.layers)
    if error_with(names) <= most_error:
        return []
    own_errors = {name: error_with([name], _FACES_FOR_ONE_LAYER) for name in names}
    names.sort(key=lambda name: -own_errors[name] / candidates.costs[name])
    # Bisect for the fewest that are enough. With all in float there is no error.
    too_few = 0
    enough = len(names)
    while enough - too_few > 1:
        middle = (too_few + enough) // 2
        if error_with(names[middle:]) <= most_error:
            enough = middle
        else:
            too_few = middle
    return names[:enough]


def _relative_error(exact: np.ndarray, found: np.ndarray) -> float:
    """What all faces share tells none apart, so the error is held against how they differ."""
    error = np.square(found - exact[: len(found)], dtype=float).mean()
    return float(error / max(exact.var(axis=0, dtype=float).mean(), np.finfo(np.float32).tiny))


def _cosines(exact: np.ndarray, found: np.ndarray) -> np.ndarray:
    first, second = (unit_rows(each.reshape(len(each), -1)) for each in (exact, found))
    return row_products(first, second)


def _layer_names(nodes: Sequence[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(layer_of(node) for node in nodes))
