"""Running an ONNX model on ONNX Runtime, for machines that OpenVINO is not made for."""

from __future__ import annotations

import functools
import os
from pathlib import Path
from typing import Any, Sequence

import numpy as np

from face_io.calls import option
from face_io.errors import ArgumentError
from facecaffe.recognition.runtimes.seam import ONNX_RUNTIME, OPENVINO

NAME = ONNX_RUNTIME
_NO_REPORTS = "ORT_DISABLE_TELEMETRY"
_FATAL_ONLY = 4  # Its errors are raised too, so none needs to be printed.


@functools.lru_cache(maxsize=None)
def _onnxruntime() -> Any:
    """The package, which reports its use to Microsoft unless it is told not to as it starts."""
    earlier = os.environ.get(_NO_REPORTS)
    os.environ[_NO_REPORTS] = "1"
    try:
        import onnxruntime

        onnxruntime.disable_telemetry_events()  # A program may have started it before us.
    finally:
        if earlier is None:
            del os.environ[_NO_REPORTS]
        else:
            os.environ[_NO_REPORTS] = earlier
    return onnxruntime


def identity() -> object:
    """All that a compiled net depends on, beside its graph and its precision."""
    return _onnxruntime().__version__


def precision_in_use(precision: str) -> str:
    """The precision itself, if ONNX Runtime has it."""
    if precision == "bf16":
        raise ArgumentError(
            f"{option('runtime', NAME)} has no bf16. Use {option('runtime', OPENVINO)}, or "
            f"leave out {option('precision')}."
        )
    return precision


def compiled(onnx_file: Path, precision: str) -> np.ndarray:
    """The bytes from which a `Session` starts, which here are the ONNX model's own."""
    return np.fromfile(onnx_file, np.uint8)


class Session:
    """A compiled net. It has no threads of its own: each call computes in its caller's."""

    def __init__(self, payload: np.ndarray, precision: str, cores: int) -> None:
        options = _onnxruntime().SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = _FATAL_ONLY
        self._session = _onnxruntime().InferenceSession(
            payload.tobytes(), options, providers=["CPUExecutionProvider"]
        )
        self._input = self._session.get_inputs()[0].name

    def run(self, images: np.ndarray) -> Sequence[np.ndarray]:
        """The net's outputs. The interpreter is free while they are computed."""
        return self._session.run(None, {self._input: np.ascontiguousarray(images)})
