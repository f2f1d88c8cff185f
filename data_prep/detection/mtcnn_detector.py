"""MTCNN behind the interface that all detectors have."""

from __future__ import annotations

import functools
from pathlib import Path

import numpy as np

from data_prep.detection import boxes, mtcnn
from data_prep.detection.faces import (
    A_FACE,
    BEYOND_CHANCE,
    SURE,
    WORTH_A_LOOK,
    AimedDetector,
    FoundFace,
)
from data_prep.detection.net_pool import NetPool
from data_prep.detection.runtime import DetectorRuntime
from face_io.errors import InputError
from face_io.models import store

_SMALLEST_FACE = 16  # In pixels, as for YuNet.
_SIDES_TRIED = (0.95, 1.2, 1.5)  # As shares of an expected face's side.
# O-Net's probabilities crowd below 1. Each of these parts faces as that confidence does for YuNet.
_CONFIDENCE_OF = {0.7: WORTH_A_LOOK, 0.96: A_FACE, 0.994: BEYOND_CHANCE, 0.9985: SURE, 1: 0.95}


class MtcnnDetector(AimedDetector):
    """The detector whose models are in `folder`. They are loaded for the first photo."""

    def __init__(self, folder: Path, runtime: DetectorRuntime) -> None:
        self.description = mtcnn.describe_models(folder)
        self._nets = NetPool(functools.partial(_load, folder.absolute(), runtime))

    def detect(self, image: np.ndarray) -> list[FoundFace]:
        with self._nets.borrowed() as nets:
            [found] = nets.detect([image])
        return _as_faces(found)

    def detect_in_the_middle(self, image: np.ndarray, side: float) -> list[FoundFace]:
        """Where a face is expected, the search of a pyramid would take most of the time."""
        height, width = image.shape[:2]
        middle = np.array([width + 1, height + 1] * 2) / 2
        squares = np.rint(middle + np.outer(_SIDES_TRIED, [-1, -1, 1, 1]) * side / 2)
        with self._nets.borrowed() as nets:
            [found] = nets.examine([image], [squares])
        return _as_faces(found)


def _as_faces(found: mtcnn.Faces) -> list[FoundFace]:
    return [
        FoundFace(np.concatenate([box[:2], boxes.sides(box)]), points, _confidence(score))
        for box, score, points in zip(*found)
    ]


def _load(folder: Path, runtime: DetectorRuntime) -> mtcnn.Mtcnn:
    try:
        return mtcnn.Mtcnn(folder, runtime, _SMALLEST_FACE)
    except InputError as error:
        if not str(error).startswith(str(folder)):  # It is about the runtime, and not a file.
            raise
        download = store.download_call("mtcnn", folder)
        raise InputError(f"{error}. Remove it, and {download} gets it again.") from None


def _confidence(probability: float) -> float:
    return float(np.interp(probability, list(_CONFIDENCE_OF), list(_CONFIDENCE_OF.values())))
