"""Running a model while it is being made, on a runtime that is handed in from above."""

from __future__ import annotations

import tempfile
from pathlib import Path
from typing import Any, Callable, Protocol

import numpy as np
import onnx

from face_io.parallel import core_count

_BATCH = 16


class Backend(Protocol):
    """A module of `facecaffe.recognition.runtimes` that runs ONNX models."""

    NAME: str

    def compiled(self, onnx_file: Path, precision: str) -> np.ndarray: ...

    @property
    def Session(self) -> Callable[..., Any]: ...


def run_once(model: onnx.ModelProto, images: np.ndarray, backend: Backend) -> list[np.ndarray]:
    """The outputs of a model with one input. Each must have a row for each image."""
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "net.onnx")
        file.write_bytes(model.SerializeToString())
        del model  # A caller's temporary copy is then freed before the runtime makes its own.
        session = backend.Session(backend.compiled(file, "float32"), "float32", core_count())
    starts = range(0, len(images), _BATCH)
    by_batch = [session.run(images[start : start + _BATCH]) for start in starts]
    return [np.concatenate(batches) for batches in zip(*by_batch)]
