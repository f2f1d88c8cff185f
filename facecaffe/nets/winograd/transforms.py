"""Winograd's minimal filtering (Lavin and Gray 2016), for kernels of three values a side.

Along one axis, a tile of m outputs comes from a window of m + 2 inputs. The window and the kernel
are each turned into m + 2 values, whose products in pairs give the tile. That is m + 2
multiplications in place of 3m, and in two dimensions the saving is squared.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

KERNEL = 3
TILE_SIDES = (2, 3, 4)  # Longer tiles lose too much to rounding in float32.
# Where the polynomials are evaluated, beside infinity. These keep the matrices' entries near 1.
_POINTS = (0, 1, -1, 2, -0.5)


class Transforms(NamedTuple):
    """The three matrices, by which `tile = outputs @ ((kernel @ weights) * (inputs @ window))`."""

    inputs: np.ndarray
    kernel: np.ndarray
    outputs: np.ndarray


def window_side(tile_side: int) -> int:
    """The number of inputs that so many outputs depend on."""
    return tile_side + KERNEL - 1


def for_tile(height: int, width: int) -> Transforms:
    """The matrices for a tile of that size. Windows, kernels and tiles are flattened by rows."""
    return Transforms(*map(np.kron, _along_one_axis(height), _along_one_axis(width)))


def _along_one_axis(tile_side: int) -> Transforms:
    """Filtering is the transpose of multiplying two polynomials by their values at some points."""
    points = window_side(tile_side)
    interpolation = np.linalg.inv(_evaluation(points, points))
    return Transforms(
        inputs=interpolation.T,
        kernel=_evaluation(points, KERNEL),
        outputs=_evaluation(points, tile_side).T,
    )


def _evaluation(points: int, coefficients: int) -> np.ndarray:
    """From a polynomial's coefficients to its values. At infinity, that is its last coefficient."""
    finite = np.vander(_POINTS[: points - 1], coefficients, increasing=True)
    return np.vstack([finite, np.eye(coefficients)[-1]])
