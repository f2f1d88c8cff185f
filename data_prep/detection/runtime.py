"""What a face detector needs of whatever runs its nets.

This package runs no model itself. facecaffe.recognition.detection hands it a runtime on Caffe.
"""

from __future__ import annotations

from pathlib import Path
from typing import Mapping, Protocol

import numpy as np


class LoadedNet(Protocol):
    """A net with one input and its weights, ready to run."""

    def input_of_shape(self, shape: tuple[int, ...]) -> np.ndarray:
        """The net's own float32 input, reshaped to N x C x H x W, for the caller to fill."""

    def forward(self) -> Mapping[str, np.ndarray]:
        """Run the net, and return its outputs by name. The next pass may overwrite them."""


class DetectorRuntime(Protocol):
    """Loads nets. It is pickled for worker processes, so it holds settings and no net."""

    @property
    def uses_gpu(self) -> bool:
        """Whether the nets run on a GPU, which one worker process can keep busy."""

    def load(self, definition: Path, weights: Path) -> LoadedNet:
        """Load a prototxt and its caffemodel in this process."""
