"""From SSD's predictions to its boxes. Each step depends on values, so this is NumPy on the host.

A box is its left, top, right and bottom.
"""

from __future__ import annotations

from typing import Literal

import numpy as np

CodeType = Literal["CORNER", "CENTER_SIZE", "CORNER_SIZE"]
LEAST_ADAPTED_LIMIT = 0.5  # Adaptive suppression lowers its limit only while it is above this.


def decode(offsets: np.ndarray, priors: np.ndarray, code_type: CodeType) -> np.ndarray:
    """The boxes that `offsets`, already multiplied by their variances, make of `priors`."""
    if code_type == "CORNER":
        return priors + offsets
    sizes = priors[:, 2:] - priors[:, :2]
    if code_type == "CORNER_SIZE":
        return priors + offsets * np.tile(sizes, 2)
    centres = (priors[:, :2] + priors[:, 2:]) / 2 + offsets[:, :2] * sizes
    half_sizes = np.exp(offsets[:, 2:]) * sizes / 2
    return np.hstack([centres - half_sizes, centres + half_sizes])


def best_first(scores: np.ndarray, most: int | None) -> np.ndarray:
    """The indices of the `most` highest scores. Of equal ones, the earlier comes first."""
    return np.argsort(-scores, kind="stable")[:most]


def survivors(boxes: np.ndarray, limit: float, eta: float, most: int | None) -> list[int]:
    """Of boxes in falling order of score, the first `most` that no better survivor overlaps.

    They may overlap by up to `limit`, which each survivor multiplies by `eta`.
    """
    kept: list[int] = []
    waiting = np.arange(len(boxes))
    worst_overlaps = np.zeros(len(boxes), np.float32)
    while len(waiting) and len(kept) != most:
        best = waiting[0]
        kept.append(best)
        if limit > LEAST_ADAPTED_LIMIT:
            limit *= eta
        waiting = waiting[1:]
        worst_overlaps = np.maximum(worst_overlaps[1:], _overlaps(boxes[waiting], boxes[best]))
        is_clear = worst_overlaps <= limit
        waiting = waiting[is_clear]
        worst_overlaps = worst_overlaps[is_clear]
    return kept


def _overlaps(boxes: np.ndarray, box: np.ndarray) -> np.ndarray:
    """Intersection over union. A box that is inside out overlaps nothing."""
    shared = _areas(np.maximum(boxes[:, :2], box[:2]), np.minimum(boxes[:, 2:], box[2:]))
    union = _areas(boxes[:, :2], boxes[:, 2:]) + _areas(box[:2], box[2:]) - shared
    return np.divide(shared, union, out=np.zeros_like(shared), where=shared > 0)


def _areas(near_corners: np.ndarray, far_corners: np.ndarray) -> np.ndarray:
    return np.maximum(far_corners - near_corners, 0).prod(axis=-1)
