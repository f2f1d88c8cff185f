"""The runtime that data_prep's detectors are handed."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Mapping

import numpy as np

from data_prep.detection.runtime import DetectorRuntime
from face_io.pixels.preprocessing import Preprocessing
from facecaffe.recognition.runtimes.seam import Ends, RunningNet, RunSettings


@dataclass(frozen=True)
class _Runtime:
    settings: RunSettings

    @property
    def uses_gpu(self) -> bool:
        return self.settings.gpu is not None

    def load(
        self, definition: Path, weights: Path, preprocessing: Preprocessing, free_size: bool
    ) -> _DetectorNet:
        # This imports Caffe, which aligning from given landmarks must do without.
        from facecaffe.recognition.runtimes.choosing import NetLoader

        loader = NetLoader(definition, weights, self.settings)
        blobs = tuple(loader.layout.outputs)
        return _DetectorNet(loader.load(Ends(preprocessing, blobs, free_size)), blobs)


class _DetectorNet:
    def __init__(self, net: RunningNet, blobs: tuple[str, ...]) -> None:
        self.runtime = net.runtime
        self._net = net
        self._blobs = blobs

    def run(self, images: np.ndarray) -> Mapping[str, np.ndarray]:
        return dict(zip(self._blobs, self._net.run(images)))


def detector_runtime(gpu: int | None, runtime: str | None) -> DetectorRuntime:
    """What runs MTCNN's nets, by the options `gpu` and `runtime`."""
    # Its passes are so short that handing each to another thread would cost a tenth of the time.
    return _Runtime(RunSettings(runtime, gpu=gpu, cores=1))
