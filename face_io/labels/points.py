"""Named keypoints, in a frame that runs from -1 to 1 between an image's edges."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace
from typing import Sequence, Tuple

import numpy as np

from face_io.errors import InputError, first_few
from face_io.labels.sides import other_side

_OWN_PAIRS = {"eye1": "eye2", "eye2": "eye1", "mouth1": "mouth2", "mouth2": "mouth1"}
_BOX_NAMES = ("box", "face")  # Their x and y are a box's corner, and no point.
_CENTRAL = "^(nose|nose_?tip|chin)$|^mouth_center_(top|bottom)_lip$"
# A point belongs to the first group whose pattern its name has.
_GROUPS = {
    "eyebrows": "brow",
    "eye_corners": "eye.*corner",
    "eye_centers": "eye",
    "nose": "nose",
    "bottom_lip": "bottom_lip",
    "mouth": "mouth|lip",
}


@dataclass(frozen=True)
class Points:
    """The names of a set's points. Its values are N x points x (x, y), NaN where unlabelled."""

    names: Tuple[str, ...]
    mirror: Tuple[int, ...] = ()  # The index of each point's mirror partner. Empty if unknown.
    origin: float = 0.5  # Where the users' coordinate 0 lies, in pixels from the image's edge.

    @property
    def columns(self) -> list[str]:
        """The names of a table's columns for them: x and y of each point in turn."""
        return [f"{name}_{axis}" for name in self.names for axis in "xy"]

    def from_pixels(self, pixels: np.ndarray, size: Sequence[int] | np.ndarray) -> np.ndarray:
        """Values from -1 to 1. `size` is the height and width, or a row of them for each image."""
        return (pixels + self.origin) / _half(size) - 1

    def to_pixels(self, values: np.ndarray, size: Sequence[int] | np.ndarray) -> np.ndarray:
        """The reverse of `from_pixels`."""
        return (values + 1) * _half(size) - self.origin

    def warped(self, values: np.ndarray, warp: np.ndarray, size: Sequence[int]) -> np.ndarray:
        """The values after a 2 x 3 affine warp between the pixel centres of an image of `size`."""
        centres = Points(self.names)
        pixels = centres.to_pixels(values, size) @ warp[:, :2].T + warp[:, 2]
        return centres.from_pixels(pixels, size)

    def mirrored(self, values: np.ndarray) -> np.ndarray:
        """The values in the mirror image, in which each point takes its partner's place."""
        return values[..., list(self.mirror), :] * np.array([-1, 1], np.float32)

    def indices(self, names: Sequence[str]) -> list[int]:
        """Where each of these points is among all."""
        for name in names:
            if name not in self.names:
                known = first_few(self.names, 20)
                raise InputError(f"there is no point {name!r}; there are {known}")
        return [self.names.index(name) for name in names]

    def only(self, names: Sequence[str]) -> Points:
        """The named points alone. They can be mirrored only if each one's partner is among them."""
        kept = self.indices(names)
        partners = [self.mirror[index] for index in kept] if self.mirror else []
        mirror: tuple[int, ...] = ()
        if set(partners) == set(kept):
            mirror = tuple(kept.index(partner) for partner in partners)
        return replace(self, names=tuple(names), mirror=mirror)

    def groups(self) -> dict[str, list[str]]:
        """The specialists' points. On Kaggle's names they are the six of Nouri's tutorial."""
        groups: dict[str, list[str]] = {}
        for index, name in enumerate(self.names):
            groups.setdefault(self._group_of(index), []).append(name)
        return groups

    def _group_of(self, index: int) -> str:
        for group, pattern in _GROUPS.items():
            if re.search(pattern, self.names[index]):
                return group
        partner = self.mirror[index] if self.mirror else index
        return f"points_{1 + min(index, partner)}"


def _half(size: Sequence[int] | np.ndarray) -> np.ndarray:
    """Half the width and half the height, in a shape that fits an array of points."""
    return np.asarray(size)[..., None, ::-1] / 2


def point_columns(columns: Sequence[str]) -> dict[str, tuple[str, str]]:
    """Each point's x and y column, written as NAME_x, NAMEx or xN.

    >>> point_columns(["path", "nose_x", "nose_y", "x1", "y1"])
    {'nose': ('nose_x', 'nose_y'), 'p1': ('x1', 'y1')}
    """
    found = {}
    for column in columns:
        named = re.fullmatch(r"(.+?)[_. -]?x", column)
        if named and named[1] not in _BOX_NAMES and f"{column[:-1]}y" in columns:
            found[re.sub(r"\W+", "_", named[1])] = (column, f"{column[:-1]}y")
        numbered = re.fullmatch(r"x[_. -]?(\d+)", column)
        if numbered and f"y{column[1:]}" in columns:
            found[f"p{numbered[1]}"] = (column, f"y{column[1:]}")
    return found


def find_mirror(names: Sequence[str], values: np.ndarray) -> tuple[int, ...]:
    """The index of each point's partner in the mirror, or () if that cannot be told.

    The names tell, unless one leaves its side open. Then `values`, N x points x 2, must.
    """
    partners = [_OWN_PAIRS.get(name, other_side(name)) for name in names]
    sideless = [name for name, partner in zip(names, partners) if name == partner]
    if not all(re.search(_CENTRAL, name) for name in sideless):
        return _mirror_by_symmetry(np.nanmean(values, 0))
    if set(partners) != set(names):
        return ()
    return tuple(names.index(partner) for partner in partners)


def _mirror_by_symmetry(shape: np.ndarray) -> tuple[int, ...]:
    """The partners in a mean shape, points x 2, if its mirror image lies on it."""
    gaps = np.linalg.norm(shape[:, None] - shape * [-1, 1], axis=2)
    nearest = gaps.argmin(1)
    extent = max(np.ptp(shape, axis=0).max(), 0.5)
    fits = gaps.min(1).max() < 0.1 * extent
    is_mutual = (nearest[nearest] == np.arange(len(shape))).all()
    return tuple(nearest.tolist()) if fits and is_mutual else ()
