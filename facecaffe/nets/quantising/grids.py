"""Chooses the whole numbers that stand for a layer's input and weights.

Runtimes take one step and one zero for a whole tensor, though its channels may differ in size by
orders of magnitude. So each channel is first divided by a step of its own, and the weights that
read it are multiplied by the same.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from facecaffe.nets.quantising.ranges import Ranges

_HIGHEST_INPUT = 255
# Without VNNI, x86 adds two products of an input and a weight in 16 bits, where they saturate.
# 2 * 255 * 64 just fits. Depthwise convolutions are computed in another way, and need no limit.
_HIGHEST_WEIGHT = 64
_HIGHEST_DEPTHWISE_WEIGHT = 127
# How far the channels' steps follow their own ranges. All the way is best for the input, but may
# leave the weights of the small channels with few levels.
_EVENNESS = (1, 0.75, 0.5, 0.25, 0)


@dataclass(frozen=True)
class Grid:
    """Channel c's value is steps[c] * (level - zero), for levels from 0 to 255."""

    steps: np.ndarray
    zero: int


@dataclass(frozen=True)
class WholeLayer:
    """A convolution or an inner product in whole numbers.

    Attributes:
        grid: That of its input.
        weights: int8, in the shape of the layer's own. They apply to the input's levels.
        row_steps: What a weight of 1 stands for, for each output channel.
        bias: The layer's own, less the mean error that rounding its weights makes.
    """

    grid: Grid
    weights: np.ndarray
    row_steps: np.ndarray
    bias: np.ndarray


def grid_for(ranges: Ranges, importance: np.ndarray) -> Grid:
    """The grid that covers the ranges with the least rounding error, weighted by channel."""
    is_signed = ranges.low.min() < 0
    zeros = np.arange(1, _HIGHEST_INPUT) if is_signed else np.array([0])
    above = ranges.high / (_HIGHEST_INPUT - zeros[:, None])
    below = -ranges.low / np.maximum(zeros[:, None], 1)
    steps = np.maximum(above, below)
    best = np.argmin(steps**2 @ importance)
    return Grid(np.where(steps[best] > 0, steps[best], 1), int(zeros[best]))


def whole_layer(weights: np.ndarray, bias: np.ndarray, ranges: Ranges) -> WholeLayer:
    """The layer with the least expected error. `ranges` are those of its input."""
    groups = len(ranges.mean) // weights.shape[1]
    # Groups x outputs of a group x inputs of a group x places in the kernel.
    grouped = weights.reshape(groups, len(weights) // groups, weights.shape[1], -1)
    is_depthwise = groups == len(weights) and groups == len(ranges.mean) and groups > 1
    highest = _HIGHEST_DEPTHWISE_WEIGHT if is_depthwise else _HIGHEST_WEIGHT
    importance = np.square(grouped).sum(axis=(1, 3), dtype=float).ravel()
    largest = np.abs(grouped).max(axis=3)
    tightest = grid_for(ranges, importance)

    def by_group(values: np.ndarray) -> np.ndarray:
        return values.reshape(groups, 1, -1)

    def row_steps_for(steps: np.ndarray) -> np.ndarray:
        row_steps = (largest * by_group(steps)).max(axis=2, keepdims=True) / highest
        return np.where(row_steps > 0, row_steps, 1e-20)

    def expected_error(steps: np.ndarray) -> float:
        """Rounding adds a twelfth of the step's square to the variance, on either side."""
        of_inputs = steps**2 @ importance
        of_weights = row_steps_for(steps) ** 2 * by_group(ranges.variance / steps**2)
        return float(of_inputs + grouped.shape[3] * of_weights.sum()) / 12

    choices = [tightest.steps**share * tightest.steps.max() ** (1 - share) for share in _EVENNESS]
    steps = min(choices, key=expected_error)
    row_steps = row_steps_for(steps)
    exact = grouped * (by_group(steps) / row_steps).astype(np.float32)[..., None]
    rounded = np.round(exact)
    mean_errors = (rounded - exact).sum(axis=3) * row_steps * by_group(ranges.mean / steps)
    return WholeLayer(
        Grid(steps, tightest.zero),
        rounded.astype(np.int8).reshape(weights.shape),
        row_steps.ravel(),
        bias - mean_errors.sum(axis=2).ravel(),
    )
