"""SSD's prior boxes. They depend on shapes alone, so they are made once, with NumPy."""

from __future__ import annotations

import math
from typing import NamedTuple, Sequence

import numpy as np

_SAME_RATIO = 1e-6
# FaceBoxes tiles its two smallest boxes, so that all sizes cover the image about as densely.
_FACEBOXES_SHIFTS = {32: (-16, -8, 0, 8), 64: (-16, 0)}


class CellBox(NamedTuple):
    """One of the boxes that every cell has, in pixels. The shifts are from the cell's centre."""

    width: float
    height: float
    shift_x: float = 0
    shift_y: float = 0


def other_ratios(given: Sequence[float], flip: bool) -> list[float]:
    """The ratios of width to height besides 1, each once and, with `flip`, followed by its inverse.

    >>> other_ratios([1, 2, 0.5, 4], flip=True)
    [2, 0.5, 4, 0.25]
    """
    ratios = [1.0]
    for ratio in given:
        if all(abs(ratio - known) >= _SAME_RATIO for known in ratios):
            ratios += [ratio, 1 / ratio] if flip else [ratio]
    return ratios[1:]


def cell_boxes(
    min_sizes: Sequence[float], max_sizes: Sequence[float], ratios: Sequence[float], faceboxes: bool
) -> list[CellBox]:
    """The boxes of a cell, in the order of the net's predictions."""
    boxes = []
    for index, min_size in enumerate(min_sizes):
        side = int(min_size)  # SSD drops a size's fraction, and its models were trained so.
        boxes += _faceboxes_squares(side) if faceboxes else [CellBox(side, side)]
        if max_sizes:
            mean_side = math.sqrt(side * int(max_sizes[index]))
            boxes.append(CellBox(mean_side, mean_side))
        boxes += [CellBox(side * math.sqrt(ratio), side / math.sqrt(ratio)) for ratio in ratios]
    return boxes


def _faceboxes_squares(side: int) -> list[CellBox]:
    """FaceBoxes measures a square between the centres of its outer pixels."""
    shifts = _FACEBOXES_SHIFTS.get(side, (0,))
    return [CellBox(side - 1, side - 1, x, y) for y in shifts for x in shifts]


def prior_corners(
    boxes: Sequence[CellBox],
    cells: Sequence[int],
    image: Sequence[int],
    steps: Sequence[float],
    offset: float,
) -> np.ndarray:
    """Left, top, right and bottom of every box of every cell, as shares of the image (P x 4).

    `cells`, `image` and `steps` each have a value for the height and one for the width.
    """
    rows, columns = np.indices(cells).reshape(2, -1, 1)
    widths, heights, shifts_x, shifts_y = np.array(boxes).T
    x = (columns + offset) * steps[1] + shifts_x
    y = (rows + offset) * steps[0] + shifts_y
    corners = np.stack([x - widths / 2, y - heights / 2, x + widths / 2, y + heights / 2], axis=-1)
    height, width = image
    return corners.reshape(-1, 4) / [width, height, width, height]
