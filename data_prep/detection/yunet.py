"""YuNet (Wu et al. 2023), which OpenCV runs."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from data_prep.detection.faces import FoundFace
from face_io.digests import digest
from face_io.pixels.opencv import cv2

MODEL_FILE = "yunet_n_dynamic.onnx"
_LEAST_CONFIDENCE = 0.8


@dataclass(frozen=True)
class YuNet:
    """The detector whose model is in `file`."""

    file: Path

    @property
    def description(self) -> str:
        return f"YuNet {digest(self.file)[:8]}"

    def detect(self, image: np.ndarray) -> list[FoundFace]:
        height, width = image.shape[:2]
        net = cv2.FaceDetectorYN.create(str(self.file), "", (width, height), _LEAST_CONFIDENCE)
        _, rows = net.detect(image)
        if rows is None:
            return []
        return [FoundFace(row[:4], row[4:14].reshape(5, 2), float(row[14])) for row in rows]
