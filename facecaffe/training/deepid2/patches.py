"""Which patches get a net."""

from __future__ import annotations

from typing import Sequence

import numpy as np

from face_io.errors import InputError
from face_io.placing.patches import GRID, patch_named

_BROADLY_USEFUL = (
    "face-4",
    "upper-2",
    "lower-2",
    "nose-5",
    "face-1-gray",
    "eye1-4",
    "left-2",
    "mouth-4",
)


def choose_patches(patches: int | Sequence[str]) -> list[str]:
    """Return the names that were given, once each, or else that many of the grid.

    The grid's patches come in a fixed order, so a larger number reuses a smaller one's nets.
    """
    if not isinstance(patches, int):
        for name in patches:
            patch_named(name)  # This raises for a name that it does not know.
        return list(dict.fromkeys(patches))
    if patches > len(GRID):
        raise InputError(f"the grid has {len(GRID)} patches, not {patches}")
    shuffled = np.random.default_rng(0).permutation(list(GRID)).tolist()
    others = [name for name in shuffled if name not in _BROADLY_USEFUL]
    return [*_BROADLY_USEFUL, *others][:patches]
