"""YuNet (Wu et al. 2023), which OpenCV runs."""

from __future__ import annotations

import functools
from pathlib import Path
from typing import Any

import numpy as np

from data_prep.detection.faces import WORTH_A_LOOK, FoundFace
from data_prep.detection.net_pool import NetPool
from face_io.digests import digest
from face_io.errors import InputError
from face_io.models import store
from face_io.pixels.opencv import cv2, one_core, silence

MODEL_FILE = "yunet_n_dynamic.onnx"
_OLDEST_OPENCV = 5  # Earlier ones read no ONNX file whose input may have any size.
_TRIAL_SIZE = (64, 64)


class YuNet:
    """The detector whose model is in `file`. Each calling thread gets one core."""

    def __init__(self, file: Path) -> None:
        if not file.is_file():
            raise store.missing_part(file)
        self.description = f"YuNet {digest(file)[:8]}"
        self._nets = NetPool(functools.partial(_load, file.absolute()))
        with self._nets.borrowed():  # A damaged file is refused before any photo is read.
            pass

    def detect(self, image: np.ndarray) -> list[FoundFace]:
        height, width = image.shape[:2]
        with self._nets.borrowed() as net, one_core:
            net.setInputSize((width, height))
            _, rows = net.detect(image)
        if rows is None:
            return []
        return [
            FoundFace(row[:4], row[4:14].reshape(5, 2), float(row[14]))
            for row in rows.astype(float)
        ]


def _load(file: Path) -> Any:
    if cv2.getVersionMajor() < _OLDEST_OPENCV:
        raise InputError(
            f"YuNet needs OpenCV {_OLDEST_OPENCV}, and this is {cv2.__version__}. "
            "Upgrade opencv-python-headless, or choose the detector mtcnn."
        )
    try:
        with silence, one_core:
            net = cv2.FaceDetectorYN.create(str(file), "", _TRIAL_SIZE, WORTH_A_LOOK)
            net.detect(np.zeros((*_TRIAL_SIZE, 3), np.uint8))  # Another ONNX net fails only here.
    except cv2.error:
        raise _not_yunet(file) from None
    return net


def _not_yunet(file: Path) -> InputError:
    if file.name != MODEL_FILE:
        return InputError(
            f"{file} is not a model of YuNet. {store.download_call('yunet')} gets one."
        )
    download = store.download_call("yunet", file.parent)
    return InputError(f"{file} is damaged. Remove it, and {download} gets it again.")
