"""Image pyramids packed into sheets, so that P-Net sees many scales and images in one pass."""

from __future__ import annotations

import math
from typing import Iterator, NamedTuple, Sequence

import numpy as np

from face_io.pixels import images

CELL = 12  # P-Net's window. It moves in steps of 2.
_SHEET_SIDE = 512  # Sheets of one size spare the convolutions a new set-up for each.


class Level(NamedTuple):
    image: int
    scale: float
    height: int
    width: int

    @property
    def cells(self) -> tuple[int, int]:
        """P-Net's output size. Its pooling rounds up, so an odd side has one more."""
        return (self.height - 9) // 2, (self.width - 9) // 2


class Placed(NamedTuple):
    level: Level
    top: int
    left: int


def levels(pictures: Sequence[np.ndarray], min_size: int, factor: float) -> list[Level]:
    found = []
    for index, picture in enumerate(pictures):
        (height, width), scale = picture.shape[:2], CELL / min_size
        while min(height, width) * scale >= CELL:
            found.append(Level(index, scale, math.ceil(height * scale), math.ceil(width * scale)))
            scale *= factor
    return found


def _even(size: int) -> int:
    return size + size % 2


def _pack(unplaced: list[Level]) -> Iterator[list[Placed]]:
    """Tallest first, in rows. A level too large for a sheet gets one of its own."""
    sheet: list[Placed] = []
    top = left = row_height = 0
    for level in sorted(unplaced, key=lambda level: -level.height):
        if max(level.height, level.width) > _SHEET_SIDE:
            yield [Placed(level, 0, 0)]
            continue
        if left + level.width > _SHEET_SIDE:
            top, left = top + row_height, 0
        if top + level.height > _SHEET_SIDE:
            yield sheet
            sheet, top, left = [], 0, 0
        row_height = row_height if left else _even(level.height)
        sheet.append(Placed(level, top, left))
        left += _even(level.width)
    if sheet:
        yield sheet


def sheets(
    pictures: Sequence[np.ndarray], wanted: list[Level]
) -> Iterator[tuple[np.ndarray, list[Placed]]]:
    for placed in _pack(wanted):
        height = max(top + _even(level.height) for level, top, _ in placed)
        width = max(_SHEET_SIDE, _even(placed[0].level.width))
        sheet = np.zeros((-(-height // 64) * 64, width, 3), np.uint8)
        for level, top, left in placed:
            scaled = images.resize(pictures[level.image], (level.height, level.width))
            # The last window of an odd side reaches one pixel past it, where the edge is repeated.
            area = sheet[top:, left:][: _even(level.height), : _even(level.width)]
            area[: level.height, : level.width] = scaled
            area[-1], area[:, -1] = area[level.height - 1], area[:, level.width - 1]
        yield sheet, placed
