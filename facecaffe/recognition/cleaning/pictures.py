"""Whether two aligned faces are one picture, by their pixels.

Two photos of a person share the face's shape, which is why their features are close. Once the one
is laid exactly over the other, only copies also share both the fine detail and the light.
"""

from __future__ import annotations

import functools
from typing import NamedTuple

import numpy as np

from face_io.lists.listing import Listing
from face_io.pixels import images
from face_io.pixels.opencv import cv2
from face_io.pixels.unreadable import UnreadableImages

_SIZE = (56, 48)  # So coarse that compression and a smaller original leave little trace.
_MARGIN = 4  # Pixels, in which a copy that was aligned again may show other things.
_MIDDLE = (slice(_MARGIN, -_MARGIN), slice(_MARGIN, -_MARGIN))
_FINE = 0.6  # Detail lies between blurs of these deviations, in pixels.
_COARSE = 2.0
_LEAST_UNALIGNED = 0.4  # The correlation under which aligning is not worth its time.
_ALIGNING = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 15, 1e-3)
# Of the light's deviation. Copies mostly leave under 0.05, and Yale B's next lamp over 0.2.
_MOST_LIGHT_UNEXPLAINED = 0.1
_KEPT_IN_MEMORY = 2048  # Pictures.


class Picture(NamedTuple):
    """A small grey face, parted into its detail and its light."""

    detail: np.ndarray
    light: np.ndarray
    area: int  # The number of pixels that it had.

    @classmethod
    def of(cls, gray: np.ndarray) -> Picture:
        small = images.resize(gray, _SIZE)[..., 0].astype(np.float32)
        light = cv2.GaussianBlur(small, (0, 0), _COARSE)
        return cls(cv2.GaussianBlur(small, (0, 0), _FINE) - light, light, gray.size)

    def mirrored(self) -> Picture:
        return Picture(cv2.flip(self.detail, 1), cv2.flip(self.light, 1), self.area)


class Pictures:
    """The pictures of a listing, which are read as they are asked for."""

    def __init__(self, listing: Listing) -> None:
        self._listing = listing
        self._picture = functools.lru_cache(_KEPT_IN_MEMORY)(self._read)
        self.unreadable = UnreadableImages()

    def likeness(self, row: int, other: int) -> float | None:
        """The `correlation` of two of them, or None if either cannot be read."""
        first = self._picture(row)
        second = self._picture(other)
        if first is None or second is None:
            return None
        return correlation(first, second)

    def area(self, row: int) -> int:
        """The number of pixels in its file, or 0 if that cannot be read."""
        picture = self._picture(row)
        return picture.area if picture else 0

    def _read(self, row: int) -> Picture | None:
        file = self.unreadable.read(self._listing.root, self._listing.paths[row], gray=True)
        return None if file is None else Picture.of(file.image)


def correlation(first: Picture, second: Picture) -> float:
    """How alike their details are, up to 1, with the second moved or mirrored to fit best.

    It is 0 if they cannot be laid over each other, or are lit differently.
    """
    if np.array_equal(first.detail, second.detail) and np.array_equal(first.light, second.light):
        return 1.0  # Even two blank pictures, which have no correlation.
    return max(_laid_over(first, side) for side in (second, second.mirrored()))


def _laid_over(first: Picture, second: Picture) -> float:
    middle = first.detail[_MIDDLE]
    shifted = cv2.matchTemplate(second.detail, middle, cv2.TM_CCOEFF_NORMED)
    _, unaligned, _, (left, top) = cv2.minMaxLoc(shifted)
    if unaligned < _LEAST_UNALIGNED:
        return 0
    start = np.array([[1, 0, left], [0, 1, top]], np.float32)
    everywhere = np.ones(_SIZE, np.uint8)
    try:
        aligned, warp = cv2.findTransformECC(
            middle, second.detail, start, cv2.MOTION_AFFINE, _ALIGNING, everywhere, 1
        )
    except cv2.error:  # That is how it says that it found no fit.
        return 0
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    light = cv2.warpAffine(
        second.light, warp, middle.shape[::-1], flags=flags, borderMode=cv2.BORDER_REPLICATE
    )
    return aligned if _have_same_light(first.light[_MIDDLE], light) else 0


def _have_same_light(first: np.ndarray, second: np.ndarray) -> bool:
    """Whether one tone curve turns the second into the first, as after a change of contrast."""
    wanted = first.ravel().astype(float)
    powers = np.vander((second.ravel() - second.mean()).astype(float) / 128, 4)
    curve, *_ = np.linalg.lstsq(powers, wanted, rcond=None)
    return bool(np.std(powers @ curve - wanted) < _MOST_LIGHT_UNEXPLAINED * wanted.std())
