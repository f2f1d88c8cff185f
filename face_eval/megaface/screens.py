"""Cheap ways to tell which pairs of a probe and a distractor may reach the probe's bar.

A screen may pass too many pairs, but never too few: it lowers each bar by a bound on its error.
"""

from __future__ import annotations

import math
from typing import Callable, Optional, Protocol, Tuple

import numpy as np

from face_eval.scorers.base import row_products

Pairs = Tuple[np.ndarray, np.ndarray]  # The rows of the probes, in rising order, and of the block.

# From N x D uint8 `rows` to P x N uint8, which are
# ((rows - 128) @ weights * scales).T, rounded and clipped.
ByteProduct = Callable[[np.ndarray], np.ndarray]
# Makes one from D x P int8 `weights` and P `scales`, or gives None if this machine has none.
ByteProducts = Callable[[np.ndarray, np.ndarray], Optional[ByteProduct]]

_FLOAT_ERROR = 1e-4  # Float32 sums of unit vectors' products differ by far less with their order.
_ZERO = 128
_HIGHEST_LEVEL = 127
_HIGHEST_RESULT = 255
# A smaller job would not win back the second that a runtime takes to start.
_FEWEST_MULTIPLICATIONS = 2e11
# Beyond this share of all pairs, a second screening in float32 costs less than exact scores do.
_MOST_PASSED = 0.01
_PATIENCE = 8  # After so many such blocks in a row, only one in so many is tried in 8 bits.


class Screen(Protocol):
    """It holds the probes, and any thread may use it."""

    most_threads: int  # More would only take memory, or compete with the screen's own.

    def passed(self, block: np.ndarray, bars: np.ndarray) -> Pairs:
        """All pairs of a probe and one of these unit vectors whose score is at its bar or above."""


def fastest_screen(probes: np.ndarray, distractors: int, products: ByteProducts | None) -> Screen:
    """A screen in whole numbers, if there are `products` and the job is large enough."""
    if products and probes.size * distractors >= _FEWEST_MULTIPLICATIONS:
        # Without VNNI, x86 adds two products in 16 bits, which only weights of 7 bits are sure
        # to fit. A trial tells.
        for highest_weight in (_HIGHEST_LEVEL, 64):
            if _is_exact(products, probes.shape, highest_weight):
                return ByteScreen(probes, products, highest_weight)
    return FloatScreen(probes)


class FloatScreen:
    """Products in float32, which BLAS spreads over the cores."""

    most_threads = 1

    def __init__(self, probes: np.ndarray) -> None:
        self._probes = probes

    def passed(self, block: np.ndarray, bars: np.ndarray) -> Pairs:
        return _pairs_in(self._probes @ block.T >= bars[:, None] - _FLOAT_ERROR)


class ByteScreen:
    """Products of 8-bit vectors, which are two to four times as fast.

    A probe p and a distractor d are rounded to P and D. As p.d - P.D = p.(d - D) + (p - P).D, the
    error is at most |d - D| + |p - P| (1 + |d - D|), by Cauchy and Schwarz. Both lengths are
    measured. Products of whole numbers are exact, and their sum is rounded once.
    """

    most_threads = 8  # One reads the file at a time, and cannot feed more.

    def __init__(self, probes: np.ndarray, products: ByteProducts, highest_weight: int) -> None:
        steps = np.abs(probes).max(axis=1) / highest_weight
        steps[steps == 0] = 1
        weights = np.rint(probes / steps[:, None])
        self._probe_errors = _lengths(probes - weights * steps[:, None])
        # A block's largest value is about 5 / sqrt(D), and with that results span scores to 0.5.
        self._gain = 2 * _HIGHEST_RESULT * 5 / math.sqrt(probes.shape[1]) / _HIGHEST_LEVEL
        product = products(weights.T.astype(np.int8), steps * self._gain)
        assert product
        self._product = product
        self._finer = FloatScreen(probes)
        self._blocks_in_float = 0  # In a row. Threads may miscount them, which costs only time.

    def passed(self, block: np.ndarray, bars: np.ndarray) -> Pairs:
        if self._blocks_in_float < _PATIENCE or self._blocks_in_float % _PATIENCE == 0:
            passing = self._passing(block, bars)
            if np.count_nonzero(passing) <= _MOST_PASSED * passing.size:
                self._blocks_in_float = 0
                return _pairs_in(passing)
        self._blocks_in_float += 1
        return self._finer.passed(block, bars)

    def _passing(self, block: np.ndarray, bars: np.ndarray) -> np.ndarray:
        step = float(max(block.max(), -block.min())) / _HIGHEST_LEVEL
        exact = block * np.float32(1 / step)
        levels = np.rint(exact)
        exact -= levels
        block_error = step * _lengths(exact).max()
        levels += _ZERO
        results = self._product(levels.astype(np.uint8))

        errors = block_error + self._probe_errors * (1 + block_error) + _FLOAT_ERROR
        # Rounded down and clipped, a bar keeps a result that was itself rounded or clipped.
        lowered = np.floor((bars - errors) * (self._gain / step))
        least_results = np.clip(lowered, 0, _HIGHEST_RESULT).astype(np.uint8)
        return results >= least_results[:, None]


def _lengths(vectors: np.ndarray) -> np.ndarray:
    return np.sqrt(row_products(vectors, vectors))


def _pairs_in(passing: np.ndarray) -> Pairs:
    """From a mask with a row for each probe. `np.nonzero` is ten times as slow on two axes."""
    rows, columns = np.divmod(np.flatnonzero(passing), passing.shape[1])
    return rows, columns


def _is_exact(products: ByteProducts, shape: tuple[int, ...], highest_weight: int) -> bool:
    """Whether the largest levels and weights give their true product, at the probes' shape."""
    count, width = shape
    weights = np.full((width, count), highest_weight, np.int8)
    expected = 200
    scales = np.full(count, expected / (width * highest_weight * _HIGHEST_LEVEL), np.float32)
    product = products(weights, scales)
    rows = np.full((32, width), _ZERO + _HIGHEST_LEVEL, np.uint8)
    return product is not None and bool(np.all(product(rows) == expected))
