"""Which convolutions gain by Winograd's method, and in which tiles."""

from __future__ import annotations

import itertools
import math
from typing import Mapping, NamedTuple

from onnx import NodeProto

from facecaffe.nets.onnx_export.folding import has_rows_of_weights
from facecaffe.nets.onnx_export.graph import Graph, Value, attributes_of
from facecaffe.nets.winograd.by_pixel import MapShape
from facecaffe.nets.winograd.transforms import KERNEL, TILE_SIDES, window_side

# Costs are counted in multiplications. These three were fitted to OpenVINO's profile with AVX2.
_COST_OF_AN_INPUT = 90  # To copy one value into its window, and transform it.
_COST_OF_AN_OUTPUT = 50
_COST_OF_A_WEIGHT = 4  # To fetch it from memory, for each image of a piece of eight.
_MOST_COST = 0.8  # As a share of the plain cost. The rest is for changing the maps' layout.
# Transformed weights are up to four times as many, and the runtime holds them twice.
_MOST_WEIGHTS = 52_000_000


class Tiling(NamedTuple):
    """A convolution's output, cut into tiles of `height` x `width`. The last ones may overhang."""

    output: MapShape
    height: int
    width: int

    @property
    def grid(self) -> tuple[int, int]:
        """The number of tiles down and across."""
        down = math.ceil(self.output.height / self.height)
        across = math.ceil(self.output.width / self.width)
        return down, across

    @property
    def window(self) -> tuple[int, int]:
        """The height and the width of the input that one tile depends on."""
        return window_side(self.height), window_side(self.width)


class _Candidate(NamedTuple):
    tiling: Tiling
    saving: float
    added_weights: int


def plan(graph: Graph, shapes: Mapping[Value, MapShape]) -> dict[Value, Tiling]:
    """The tiling of each convolution that is to change, by the value that it gives."""
    candidates = {}
    for node in graph.nodes:
        if _is_plain_3x3(graph, node) and node.input[0] in shapes and node.output[0] in shapes:
            candidate = _candidate(shapes[node.input[0]].channels, shapes[node.output[0]])
            if candidate:
                candidates[node.output[0]] = candidate

    room = _MOST_WEIGHTS - sum(constant.size for constant in graph.constants.values())
    chosen = {}
    for value, candidate in sorted(candidates.items(), key=lambda item: -_worth(item[1])):
        if candidate.added_weights <= room:
            room -= candidate.added_weights
            chosen[value] = candidate.tiling
    return chosen


def _is_plain_3x3(graph: Graph, node: NodeProto) -> bool:
    if node.op_type != "Conv" or not has_rows_of_weights(graph, node):
        return False
    given = attributes_of(node)
    steps = [given.get("group", 1), *given.get("strides", ()), *given.get("dilations", ())]
    return set(steps) == {1} and graph.constants[node.input[1]].shape[2:] == (KERNEL, KERNEL)


def _candidate(input_channels: int, output: MapShape) -> _Candidate | None:
    tilings = [Tiling(output, *sides) for sides in itertools.product(TILE_SIDES, repeat=2)]
    tiling = min(tilings, key=lambda tiling: _cost(input_channels, tiling))
    cost = _cost(input_channels, tiling)
    kernels = input_channels * output.channels
    plain_cost = KERNEL**2 * kernels * output.height * output.width
    if cost > _MOST_COST * plain_cost:
        return None
    added_weights = kernels * (math.prod(tiling.window) - KERNEL**2)
    return _Candidate(tiling, plain_cost - cost, added_weights)


def _cost(input_channels: int, tiling: Tiling) -> float:
    """For one image."""
    output_channels = tiling.output.channels
    kernels = input_channels * output_channels
    transforming = _COST_OF_AN_INPUT * input_channels + _COST_OF_AN_OUTPUT * output_channels
    for_each_point = math.prod(tiling.grid) * (kernels + transforming) + _COST_OF_A_WEIGHT * kernels
    return math.prod(tiling.window) * for_each_point


def _worth(candidate: _Candidate) -> float:
    return candidate.saving / candidate.added_weights
