"""MTCNN behind the interface that all detectors have."""

from __future__ import annotations

import functools
from pathlib import Path

import numpy as np

from data_prep.detection import boxes, mtcnn
from data_prep.detection.faces import FoundFace
from data_prep.detection.net_pool import NetPool
from data_prep.detection.runtime import DetectorRuntime

_SMALLEST_FACE = 20  # In pixels, as its authors have it.


class MtcnnDetector:
    """The detector whose models are in `folder`. They are loaded for the first photo."""

    def __init__(self, folder: Path, runtime: DetectorRuntime) -> None:
        self.description = mtcnn.describe_models(folder)
        load = functools.partial(mtcnn.Mtcnn, folder.absolute(), runtime, _SMALLEST_FACE)
        self._nets = NetPool(load)

    def detect(self, image: np.ndarray) -> list[FoundFace]:
        with self._nets.borrowed() as nets:
            [found] = nets.detect([image])
        return [
            FoundFace(np.concatenate([box[:2], boxes.sides(box)]), points, float(score))
            for box, score, points in zip(*found)
        ]
