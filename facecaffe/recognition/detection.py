"""Gives the face detector of data_prep the runtime that runs its nets."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Mapping

import numpy as np

from data_prep.alignment.aligner import Aligner
from data_prep.alignment.finder import FaceFinder
from face_io.placing.methods import USUAL_FACE, USUAL_MIN_SIZE


def make_aligner(
    size: tuple[int, int],
    mtcnn: Path | None,
    gpu: int | None = None,
    face: str = USUAL_FACE,
    min_size: int = USUAL_MIN_SIZE,
) -> Aligner:
    """An aligner to `size` (height, width), which finds faces with the models in `mtcnn`.

    Without `mtcnn` it goes by given landmarks, and needs no Caffe. `face` and `min_size` are
    as in align_faces.
    """
    if mtcnn is None:
        return Aligner(size)
    return Aligner(size, FaceFinder(mtcnn, CaffeRuntime(gpu), face, min_size))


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
