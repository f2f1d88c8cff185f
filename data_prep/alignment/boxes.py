"""Boxes as MTCNN's authors handle them: x1, y1, x2, y2, counted from 1, both ends included."""

from __future__ import annotations

import numpy as np

from face_io.pixels import images
from face_io.pixels.opencv import cv2


def sides(boxes: np.ndarray) -> np.ndarray:
    return boxes[..., 2:4] - boxes[..., :2] + 1


def overlaps(boxes: np.ndarray, box: np.ndarray, over_smaller: bool = False) -> np.ndarray:
    """The shared area, over the union or over the smaller box."""
    extent = np.minimum(boxes[:, 2:4], box[2:4]) - np.maximum(boxes[:, :2], box[:2]) + 1
    shared, areas, area = np.maximum(extent, 0).prod(1), sides(boxes).prod(1), sides(box).prod()
    return shared / (np.minimum(areas, area) if over_smaller else areas + area - shared)


def suppress(boxes: np.ndarray, scores: np.ndarray, limit: float) -> np.ndarray:
    """The indices that non-maximum suppression keeps, best first."""
    rectangles = np.hstack([boxes[:, :2], sides(boxes)]).tolist()
    return np.array(cv2.dnn.NMSBoxes(rectangles, scores.tolist(), 0, limit), int).ravel()


def suppress_nested(boxes: np.ndarray, scores: np.ndarray, limit: float) -> np.ndarray:
    """The same by overlap over the smaller box, which also removes a box inside another."""
    kept: list[int] = []
    for index in np.argsort(-scores):
        if not kept or overlaps(boxes[kept], boxes[index], over_smaller=True).max() <= limit:
            kept.append(index)
    return np.array(kept, int)


def squared(boxes: np.ndarray) -> np.ndarray:
    spans = boxes[:, 2:] - boxes[:, :2]
    side = spans.max(1, keepdims=True)
    corner = boxes[:, :2] + (spans - side) / 2
    return np.trunc(np.hstack([corner, corner + side]))


def crops(image: np.ndarray, boxes: np.ndarray, side: int) -> np.ndarray:
    """Each box's content at side x side. What lies outside the image is black."""
    result = np.zeros((len(boxes), side, side, 3), np.uint8)
    height, width = image.shape[:2]
    for crop, (x1, y1, x2, y2) in zip(result, boxes.astype(int).tolist()):
        part = image[max(y1 - 1, 0) : max(y2, 0), max(x1 - 1, 0) : max(x2, 0)]
        top, bottom, left, right = (max(n, 0) for n in (1 - y1, y2 - height, 1 - x1, x2 - width))
        if part.size:
            padded = cv2.copyMakeBorder(part, top, bottom, left, right, cv2.BORDER_CONSTANT)
            crop[...] = images.resize(padded, (side, side))
    return result
