"""The runtime that data_prep's detectors are handed."""

from __future__ import annotations

import threading
from pathlib import Path
from typing import Mapping

import numpy as np

from data_prep.detection.runtime import DetectorRuntime
from face_io.pixels.preprocessing import Preprocessing
from facecaffe.recognition.runtimes.seam import Ends, RunningNet, RunSettings


class _Runtime:
    """It loads each net once, however many threads ask for it, since threads can share a net."""

    def __init__(self, settings: RunSettings) -> None:
        self.uses_gpu = settings.gpu is not None
        self._settings = settings
        self._nets: dict[tuple[object, ...], _DetectorNet] = {}
        self._loading = threading.Lock()

    def __reduce__(self) -> tuple[object, ...]:
        return _Runtime, (self._settings,)

    def load(
        self, definition: Path, weights: Path, preprocessing: Preprocessing, free_size: bool
    ) -> _DetectorNet:
        # This imports Caffe, which aligning from given landmarks must do without.
        from facecaffe.recognition.runtimes.choosing import NetLoader

        key = (definition.absolute(), weights.absolute(), preprocessing, free_size)
        with self._loading:
            if key not in self._nets:
                loader = NetLoader(definition, weights, self._settings)
                blobs = tuple(loader.layout.outputs)
                net = loader.load(Ends(preprocessing, blobs, free_size))
                self._nets[key] = _DetectorNet(net, blobs)
            return self._nets[key]


class _DetectorNet:
    def __init__(self, net: RunningNet, blobs: tuple[str, ...]) -> None:
        self.runtime = net.runtime
        self._net = net
        self._blobs = blobs

    def run(self, images: np.ndarray) -> Mapping[str, np.ndarray]:
        return dict(zip(self._blobs, self._net.run(images)))


def detector_runtime(gpu: int | None, runtime: str | None) -> DetectorRuntime:
    """What runs MTCNN's nets, by the options `gpu` and `runtime`."""
    return _Runtime(RunSettings(runtime, gpu=gpu))
