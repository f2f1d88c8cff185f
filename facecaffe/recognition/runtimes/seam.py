"""The one interface through which nets are run, and what is asked of whatever runs them."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Callable, Protocol, Sequence

import numpy as np

from face_io.pixels.preprocessing import Preprocessing
from facecaffe.nets.quantising.record import Int8Record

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
class Ends:
    """What goes into a net, and what is wanted of it.

    Attributes:
        preprocessing: How pixels become the net's input.
        blobs: The blobs to return, each named once.
        free_size: Whether the images' height and width change from pass to pass.
        calibration: For int8, N x H x W x C faces on which to measure the ranges of values.
    """

    preprocessing: Preprocessing
    blobs: tuple[str, ...]
    free_size: bool = False
    calibration: np.ndarray | None = None


class RunningNet(Protocol):
    """A net with its weights. Any thread may run it at any time, with any number of images."""

    runtime: str
    precision: str  # A device without bfloat16 instructions runs "bf16" in float32.
    int8: Int8Record | None

    def run(self, images: np.ndarray) -> Sequence[np.ndarray]:
        """The blobs of its `Ends`, for N x H x W x C uint8 images. The caller owns the arrays."""


class CompiledSession(Protocol):
    """An ONNX model with one input, loaded on a compiled runtime."""

    def run(self, images: np.ndarray) -> Sequence[np.ndarray]:
        """Its outputs. Threads may call this at once."""


class Backend(Protocol):
    """The module of a compiled runtime."""

    NAME: str

    def identity(self) -> object:
        """All that a compiled net depends on, beside its graph and its precision."""

    def precision_in_use(self, precision: str) -> str:
        """What a net computes in if that precision is asked for."""

    def compiled(self, onnx_file: Path, precision: str) -> np.ndarray:
        """The bytes from which a session starts."""

    @property
    def Session(self) -> Callable[[np.ndarray, str, int], CompiledSession]:
        """Takes those bytes, the precision, and the most cores to use."""
