"""Named keypoints, in a frame that runs from -1 to 1 between an image's edges."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace
from typing import Sequence, Tuple

import numpy as np

from face_io.errors import InputError, first_few
from face_io.labels.sides import other_side

_OWN_PAIRS = {"eye1": "eye2", "eye2": "eye1", "mouth1": "mouth2", "mouth2": "mouth1"}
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
    """Values are N x points x (x, y), with NaN where a point is not labelled."""

    names: Tuple[str, ...]
    mirror: Tuple[int, ...] = ()  # Each point's name in the mirror. Empty if that is not known.
    origin: float = 0.5  # Where the users' coordinate 0 lies, in pixels from the image's edge.

    @property
    def columns(self) -> list[str]:
        return [f"{name}_{axis}" for name in self.names for axis in "xy"]

    def from_pixels(self, pixels: np.ndarray, size: Sequence[int] | np.ndarray) -> np.ndarray:
        """`size` is the height and width, or a row of them for each image."""
        return (pixels + self.origin) / _half(size) - 1

    def to_pixels(self, values: np.ndarray, size: Sequence[int] | np.ndarray) -> np.ndarray:
        return (values + 1) * _half(size) - self.origin

    def mirrored(self, values: np.ndarray) -> np.ndarray:
        return values[..., list(self.mirror), :] * np.array([-1, 1], np.float32)

    def indices(self, names: Sequence[str]) -> list[int]:
        if unknown := [name for name in names if name not in self.names]:
            raise InputError(
                f"there is no point {unknown[0]!r}; there are {first_few(self.names, 20)}"
            )
        return list(map(self.names.index, names))

    def only(self, names: Sequence[str]) -> Points:
        kept = self.indices(names)
        partners = [self.mirror[index] for index in kept] if self.mirror else []
        mirror = map(kept.index, partners) if set(partners) == set(kept) else ()
        return replace(self, names=tuple(names), mirror=tuple(mirror))

    def groups(self) -> dict[str, list[str]]:
        """The specialists' points. On Kaggle's names they are the six of Nouri's tutorial."""
        groups: dict[str, list[str]] = {}
        for index, name in enumerate(self.names):
            pair = f"points_{1 + min(index, self.mirror[index] if self.mirror else index)}"
            named = (group for group, pattern in _GROUPS.items() if re.search(pattern, name))
            groups.setdefault(next(named, pair), []).append(name)
        return groups


def _half(size: Sequence[int] | np.ndarray) -> np.ndarray:
    return np.asarray(size)[..., None, ::-1] / 2


def point_columns(columns: Sequence[str]) -> dict[str, tuple[str, str]]:
    """Each point's x and y column, written as NAME_x, NAMEx or xN."""
    found = {}
    for column in columns:
        for pattern, other in [(r"(.+?)([_. -]?)x", r"\1\2y"), (r"x([_. -]?)(\d+)", r"y\1\2")]:
            if (match := re.fullmatch(pattern, column)) and match.expand(other) in columns:
                found[f"p{match[2]}" if match[2].isdecimal() else match[1]] = (
                    column,
                    match.expand(other),
                )
    # These two are a box's corner.
    return {
        re.sub(r"\W+", "_", name): pair
        for name, pair in found.items()
        if name not in ("box", "face")
    }


def find_mirror(names: Sequence[str], values: np.ndarray) -> tuple[int, ...]:
    """By name or, where names leave the side of a point open, from the mean shape's symmetry."""
    partners = [_OWN_PAIRS.get(name, other_side(name)) for name in names]
    if all(a != b or re.search(_CENTRAL, a) for a, b in zip(names, partners)):
        return tuple(map(names.index, partners)) if set(partners) == set(names) else ()
    shape = np.nanmean(values, 0)
    gaps = np.linalg.norm(shape[:, None] - shape * [-1, 1], axis=2)
    nearest = gaps.argmin(1)
    fits = gaps.min(1).max() < 0.1 * max(np.ptp(shape, axis=0).max(), 0.5)
    return tuple(nearest.tolist()) if fits and (nearest[nearest] == range(len(names))).all() else ()
