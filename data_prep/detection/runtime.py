"""What a face detector needs of whatever runs its nets.

This package runs no model itself. facecaffe.recognition.detection hands it a runtime.
"""

from __future__ import annotations

from pathlib import Path
from typing import Mapping, Protocol

import numpy as np

from face_io.pixels.preprocessing import Preprocessing


class LoadedNet(Protocol):
    """A net with one input and its weights. Any thread may run it at any time."""

    runtime: str  # The name of what runs it.

    def run(self, images: np.ndarray) -> Mapping[str, np.ndarray]:
        """The net's outputs by name, for N x H x W x C uint8 images, of which there are some."""


class DetectorRuntime(Protocol):
    """Loads nets. It can be pickled for worker processes, which then load their own."""

    @property
    def uses_gpu(self) -> bool:
        """Whether the nets run on a GPU, which one worker process can keep busy."""

    def load(
        self, definition: Path, weights: Path, preprocessing: Preprocessing, free_size: bool
    ) -> LoadedNet:
        """Load a prototxt and its caffemodel. With `free_size`, images may be of any size."""
