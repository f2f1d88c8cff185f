"""Boxes as MTCNN's authors handle them: x1, y1, x2, y2, counted from 1, both ends included.

In every function, `boxes` is an N x 4 array and `box` is one row of such an array.
"""

from __future__ import annotations

import numpy as np

from face_io.pixels import images
from face_io.pixels.opencv import cv2


def sides(boxes: np.ndarray) -> np.ndarray:
    """The width and the height of each box, or of a single box."""
    return boxes[..., 2:] - boxes[..., :2] + 1


def areas(boxes: np.ndarray) -> np.ndarray:
    """The number of pixels in each box, or in a single box."""
    return sides(boxes).prod(-1)


def overlaps(boxes: np.ndarray, box: np.ndarray) -> np.ndarray:
    """The area that each of `boxes` shares with `box`, as a share of their union."""
    shared = _shared_areas(boxes, box)
    return shared / (areas(boxes) + areas(box) - shared)


def _overlaps_of_smaller(boxes: np.ndarray, box: np.ndarray) -> np.ndarray:
    """The area that each of `boxes` shares with `box`, as a share of the smaller of the two."""
    return _shared_areas(boxes, box) / np.minimum(areas(boxes), areas(box))


def _shared_areas(boxes: np.ndarray, box: np.ndarray) -> np.ndarray:
    starts = np.maximum(boxes[:, :2], box[:2])
    ends = np.minimum(boxes[:, 2:], box[2:])
    return np.maximum(ends - starts + 1, 0).prod(1)


def suppress(boxes: np.ndarray, scores: np.ndarray, limit: float) -> np.ndarray:
    """The indices that non-maximum suppression keeps, best first.

    A box is dropped if it overlaps a better one by more than `limit` of their union.
    """
    rectangles = np.hstack([boxes[:, :2], sides(boxes)]).tolist()
    kept = cv2.dnn.NMSBoxes(rectangles, scores.tolist(), 0, limit)
    return np.array(kept, int).ravel()


def suppress_nested(boxes: np.ndarray, scores: np.ndarray, limit: float) -> np.ndarray:
    """As `suppress`, but `limit` is a share of the smaller box, so one inside another goes too."""
    kept: list[int] = []
    for index in np.argsort(-scores):
        if not kept or _overlaps_of_smaller(boxes[kept], boxes[index]).max() <= limit:
            kept.append(index)
    return np.array(kept, int)


def shifted(boxes: np.ndarray, offsets: np.ndarray, units: np.ndarray) -> np.ndarray:
    """Move each edge by its offset (N x 4), in `units` of a width and a height (N x 2)."""
    return boxes + offsets * np.tile(units, 2)


def squared(boxes: np.ndarray) -> np.ndarray:
    """Widen the shorter side of each box about its centre, and cut it to whole pixels."""
    spans = boxes[:, 2:] - boxes[:, :2]
    side = spans.max(1, keepdims=True)
    corner = boxes[:, :2] + (spans - side) / 2
    return np.trunc(np.hstack([corner, corner + side]))


def crops(image: np.ndarray, boxes: np.ndarray, side: int) -> np.ndarray:
    """Each box's content, as N x side x side x 3. What lies outside the image is black."""
    height, width = image.shape[:2]
    result = np.zeros((len(boxes), side, side, 3), np.uint8)
    for crop, (x1, y1, x2, y2) in zip(result, boxes.astype(int).tolist()):
        rows = slice(max(y1 - 1, 0), max(y2, 0))
        columns = slice(max(x1 - 1, 0), max(x2, 0))
        inside = image[rows, columns]
        if inside.size == 0:
            continue
        if inside.shape[:2] != (y2 - y1 + 1, x2 - x1 + 1):
            above = max(1 - y1, 0)
            below = max(y2 - height, 0)
            left = max(1 - x1, 0)
            right = max(x2 - width, 0)
            inside = cv2.copyMakeBorder(inside, above, below, left, right, cv2.BORDER_CONSTANT)
        crop[...] = images.resize(inside, (side, side))
    return result
