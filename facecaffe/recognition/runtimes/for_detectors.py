"""The runtime that data_prep's detectors are handed."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Mapping

import numpy as np

from data_prep.detection.runtime import DetectorRuntime


@dataclass(frozen=True)
class CaffeRuntime:
    """Runs a detector's nets on either Caffe: on the CPU, or on the GPU of that number."""

    gpu: int | None = None

    @property
    def uses_gpu(self) -> bool:
        return self.gpu is not None

    def load(self, definition: Path, weights: Path) -> _CaffeNet:
        # These import Caffe, which aligning from given landmarks must do without.
        from face_io.models import loading, prototxt

        prototxt.read_net(definition)  # Stock Caffe would abort on a file that this refuses.
        loading.set_up_caffe(gpu=self.gpu)
        net = loading.load_net(definition)
        loading.load_weights(net, definition, weights)
        return _CaffeNet(net)


class _CaffeNet:
    def __init__(self, net: Any) -> None:
        self._net = net
        self._input = net.blobs[net.inputs[0]]

    def input_of_shape(self, shape: tuple[int, ...]) -> np.ndarray:
        self._input.reshape(*shape)
        return self._input.data

    def forward(self) -> Mapping[str, np.ndarray]:
        return self._net.forward()


def detector_runtime(gpu: int | None, runtime: str | None) -> DetectorRuntime:
    """What runs MTCNN's nets, by the options `gpu` and `runtime`."""
    return CaffeRuntime(gpu)
