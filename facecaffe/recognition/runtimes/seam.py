"""The one interface through which nets are run, and what is asked of whatever runs them."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Protocol, Sequence

import numpy as np

from face_io.pixels.preprocessing import Preprocessing

PYCAFFE = "pycaffe"
OPENVINO = "openvino"
ONNX_RUNTIME = "onnxruntime"


@dataclass(frozen=True)
class RunSettings:
    """How nets are to be run.

    Attributes:
        runtime: What runs them, or None for the fastest that gives the same results.
        precision: "float32", "bf16" or "int8".
        gpu: The number of the GPU, or None for the CPU.
        cores: The most cores that a compiled runtime may use, or None for all.
        is_cached: Whether compiled nets are kept. Weights that are run only once are not worth it.
    """

    runtime: str | None = None
    precision: str = "float32"
    gpu: int | None = None
    cores: int | None = None
    is_cached: bool = True


@dataclass(frozen=True)
class Calibration:
    """The faces on which int8 measures the ranges of a net's values."""

    folder: Path
    faces: np.ndarray  # N x H x W x C, as the net takes them.


@dataclass(frozen=True)
class Ends:
    """What goes into a net, and what is wanted of it.

    Attributes:
        preprocessing: How pixels become the net's input.
        blobs: The blobs to return, each named once.
        free_size: Whether the images' height and width change from pass to pass.
        calibration: For int8, examples of the input.
    """

    preprocessing: Preprocessing
    blobs: tuple[str, ...]
    free_size: bool = False
    calibration: Calibration | None = None


@dataclass(frozen=True)
class Agreement:
    """The cosines between int8's outputs and float32's, on faces that were not calibrated on."""

    mean: float
    least: float
    faces: int

    def __str__(self) -> str:
        return (
            f"its cosine with float32 is {self.mean:.4f} on average and {self.least:.4f} at least, "
            f"over {self.faces:,} faces"
        )


class RunningNet(Protocol):
    """A net with its weights. Any thread may run it at any time, with any number of images."""

    runtime: str
    precision: str  # A device without bfloat16 instructions runs "bf16" in float32.
    agreement: Agreement | None

    def run(self, images: np.ndarray) -> Sequence[np.ndarray]:
        """The blobs of its `Ends`, for N x H x W x C uint8 images. The caller owns the arrays."""
