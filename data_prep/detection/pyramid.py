"""Image pyramids packed into sheets, so that P-Net sees many scales and images in one pass."""

from __future__ import annotations

import math
from typing import Iterator, NamedTuple, Sequence

import numpy as np

from face_io.pixels import images

WINDOW = 12  # The side of the square that P-Net looks at, in pixels.
STRIDE = 2  # How far that square moves from one of P-Net's outputs to the next.
# Inputs of a few fixed sizes spare the convolutions a new set-up for each. The largest bounds
# P-Net's memory, which is about 100 bytes for each pixel.
_SHEET_SIDE = 512
_TILE_SIDES = (32, 64, 96, 128, 160, 192, 224, 256, 320, 384, 448, _SHEET_SIDE)


class Level(NamedTuple):
    """One photo at one scale, and its size there in pixels."""

    photo: int  # Its index among the photos.
    scale: float
    height: int
    width: int


class PlacedLevel(NamedTuple):
    """A level, and the pixel of its sheet at which it starts."""

    level: Level
    top: int
    left: int

    @property
    def bottom(self) -> int:
        """The first row of pixels below it at which another level may start."""
        return self.top + _even(self.level.height)

    def cells(self) -> tuple[slice, slice]:
        """The rows and the columns of P-Net's output for the sheet that belong to this level."""
        return _cells(self.top, self.level.height), _cells(self.left, self.level.width)


class PyramidSheet(NamedTuple):
    """An image for P-Net, with the levels that it shows."""

    image: np.ndarray  # height x width x 3, BGR
    contents: list[PlacedLevel]


def levels(photos: Sequence[np.ndarray], min_size: int, factor: float) -> list[Level]:
    """Every photo's levels, each `factor` times the size of the one before.

    In a photo's first level, a face of `min_size` pixels just fills P-Net's window.
    """
    found = []
    for index, photo in enumerate(photos):
        height, width = photo.shape[:2]
        scale = WINDOW / min_size
        while min(height, width) * scale >= WINDOW:
            found.append(Level(index, scale, math.ceil(height * scale), math.ceil(width * scale)))
            scale *= factor
    return found


def sheets(photos: Sequence[np.ndarray], wanted: Sequence[Level]) -> Iterator[PyramidSheet]:
    """Draw each of the `wanted` levels of these BGR photos on one of a few sheets."""
    for contents in _pack(wanted):
        bottom = max(placed.bottom for placed in contents)
        right = max(placed.left + _even(placed.level.width) for placed in contents)
        image = np.zeros((_padded(bottom), _padded(right), 3), np.uint8)
        for placed in contents:
            _draw(photos[placed.level.photo], placed, image)
        yield PyramidSheet(image, contents)


def tiles(sheet: np.ndarray) -> list[list[np.ndarray]]:
    """The sheet in rows of tiles, which overlap so that each window lies in exactly one."""
    height, width = sheet.shape[:2]
    return [
        [sheet[top : top + _SHEET_SIDE, left : left + _SHEET_SIDE] for left in _tile_starts(width)]
        for top in _tile_starts(height)
    ]


def _tile_starts(length: int) -> range:
    overlap = WINDOW - STRIDE
    return range(0, length - overlap, _SHEET_SIDE - overlap)


def _padded(length: int) -> int:
    """The least length from this one up that leaves its last tile one of the fixed sizes."""
    last_start = _tile_starts(length)[-1]
    return last_start + next(side for side in _TILE_SIDES if last_start + side >= length)


def _pack(unplaced: Sequence[Level]) -> Iterator[list[PlacedLevel]]:
    """Lay the levels out in rows, tallest first, with low ones stacked within a row.

    One that is too large for a sheet gets its own.
    """
    contents: list[PlacedLevel] = []
    top = 0
    left = 0
    row_height = 0
    for level in sorted(unplaced, key=lambda level: -level.height):
        if max(level.height, level.width) > _SHEET_SIDE:
            yield [PlacedLevel(level, 0, 0)]
            continue
        if contents and _fits_below(contents[-1], level, top + row_height):
            above = contents[-1]
            contents.append(PlacedLevel(level, above.bottom, above.left))
            continue
        if left + level.width > _SHEET_SIDE:
            top += row_height
            left = 0
        if top + level.height > _SHEET_SIDE:
            yield contents
            contents = []
            top = 0
            left = 0
        if left == 0:  # The first level of a row is its tallest.
            row_height = _even(level.height)
        contents.append(PlacedLevel(level, top, left))
        left += _even(level.width)
    if contents:
        yield contents


def _fits_below(above: PlacedLevel, level: Level, row_bottom: int) -> bool:
    return level.width <= above.level.width and above.bottom + level.height <= row_bottom


def _draw(photo: np.ndarray, placed: PlacedLevel, sheet: np.ndarray) -> None:
    level, top, left = placed
    area = sheet[top : top + _even(level.height), left : left + _even(level.width)]
    area[: level.height, : level.width] = images.resize(photo, (level.height, level.width))
    # The last window of an odd side reaches one pixel past it, where the edge is repeated.
    area[-1] = area[level.height - 1]
    area[:, -1] = area[:, level.width - 1]


def _cells(start: int, length: int) -> slice:
    """P-Net's pooling rounds up, so an odd length has as many windows as the next even one."""
    first = start // STRIDE
    count = (_even(length) - WINDOW) // STRIDE + 1
    return slice(first, first + count)


def _even(size: int) -> int:
    """Round up to P-Net's stride, so that the next level starts where a window does."""
    return size + size % STRIDE
