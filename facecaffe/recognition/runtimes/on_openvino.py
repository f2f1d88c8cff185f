"""Running an ONNX model on OpenVINO, with a stream for each core."""

from __future__ import annotations

import ctypes
import functools
import importlib
import os
import sys
import threading
import weakref
from collections import deque
from contextlib import suppress
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any, Sequence

import numpy as np

from facecaffe.recognition.runtimes.seam import OPENVINO

NAME = OPENVINO
_CONVERTER = "openvino.tools.ovc"
# Unless it is told, OpenVINO computes in bfloat16 wherever it can. int8 comes with the graph, and
# the layers that the graph leaves in float are those that need float32.
_FLOAT_TYPES = {"float32": "f32", "bf16": "bf16", "int8": "f32"}
# A stream takes about this many pixels at once, such as eight faces. More is no faster.
_PIXELS_IN_A_PIECE = 8 * 112 * 112
_QUEUED = 4  # A stream has so many requests, so that its next piece is always waiting.

_importing = threading.Lock()
_sessions: weakref.WeakSet[Session] = weakref.WeakSet()
_has_started_streams = False
_has_lost_streams = False


def _openvino() -> Any:
    """The package, without its model converter, which reports every import to Intel."""
    with _importing:
        if NAME in sys.modules:
            return importlib.import_module(NAME)
        sys.modules[_CONVERTER] = None  # type: ignore[assignment]  # The package then goes without.
        try:
            openvino = importlib.import_module(NAME)
        finally:
            del sys.modules[_CONVERTER]
        openvino.__getattr__ = _converter_on_demand  # type: ignore[method-assign]
        return openvino


def _converter_on_demand(name: str) -> Any:
    """A program that uses the converter itself still finds it where OpenVINO has it."""
    if name not in ("convert_model", "tools"):
        raise AttributeError(f"module {NAME!r} has no attribute {name!r}")
    converter = importlib.import_module(_CONVERTER)
    return converter.convert_model if name == "convert_model" else sys.modules[f"{NAME}.tools"]


@functools.lru_cache(maxsize=None)
def _core() -> Any:
    return _openvino().Core()


def identity() -> object:
    """All that a compiled net depends on, beside its graph and its precision."""
    processor = _core().get_property("CPU", "FULL_DEVICE_NAME")
    limit = os.environ.get("ONEDNN_MAX_CPU_ISA")
    return _openvino().__version__, processor, _capabilities(), _instruction_sets(), limit


def _capabilities() -> list[str]:
    return _core().get_property("CPU", "OPTIMIZATION_CAPABILITIES")


def _instruction_sets() -> str:
    """Virtual machines give processors of several generations one name."""
    with suppress(OSError), Path("/proc/cpuinfo").open() as lines:
        return next((line for line in lines if line.startswith(("flags", "Features"))), "")
    return ""


def precision_in_use(precision: str) -> str:
    """Emulated bfloat16 would be slower than float32, and less exact."""
    return "float32" if precision == "bf16" and "BF16" not in _capabilities() else precision


def compiled(onnx_file: Path, precision: str) -> np.ndarray:
    """The bytes from which a `Session` starts quickly."""
    model = _core().compile_model(str(onnx_file), "CPU", _settings(precision, streams=0))
    return np.frombuffer(model.export_model().getbuffer(), np.uint8)


def _settings(precision: str, streams: int) -> dict[str, Any]:
    """With no streams, OpenVINO starts no thread, and computes in the caller's."""
    return {
        "INFERENCE_PRECISION_HINT": _FLOAT_TYPES[precision],
        "NUM_STREAMS": streams,
        "INFERENCE_NUM_THREADS": max(streams, 1),
        "ENABLE_CPU_PINNING": False,  # Other threads decode, and other processes run nets too.
        "ENABLE_HYPER_THREADING": True,
    }


class Session:
    """A compiled net. Each stream computes on one core, and takes pieces of any caller's batch."""

    def __init__(self, payload: np.ndarray, precision: str, cores: int) -> None:
        self._payload = payload  # The loaded net reads its weights from here.
        self._precision = precision
        self._cores = cores
        self._idle = self._load()
        _sessions.add(self)

    def _load(self) -> SimpleQueue[Any]:
        """Return all the requests that the net will ever have.

        Making one reads, with no lock, what a running stream replaces, so it could crash later on.
        """
        global _has_started_streams
        streams = 0 if _has_lost_streams or self._cores == 1 else self._cores
        _has_started_streams = _has_started_streams or streams > 0
        tensor = _openvino().Tensor(self._payload, shared_memory=True)
        model = _core().import_model(tensor, "CPU", _settings(self._precision, streams))
        self._requests = [model.create_infer_request() for _ in range(_QUEUED * self._cores)]
        idle: SimpleQueue[Any] = SimpleQueue()
        for request in self._requests:
            idle.put(request)
        return idle

    def run(self, images: np.ndarray) -> Sequence[np.ndarray]:
        """The net's outputs. The interpreter is free while they are computed."""
        if not self._requests:
            self._idle = self._load()
        piece_size = max(1, _PIXELS_IN_A_PIECE // (images.shape[1] * images.shape[2]))
        running: deque[Any] = deque()
        by_piece = []
        try:
            for start in range(0, len(images), piece_size):
                try:  # Callers that waited for more requests while holding some could all stall.
                    running.append(self._idle.get(block=not running))
                except Empty:
                    by_piece.append(_outputs_of(running[0]))
                    running.rotate(-1)
                running[-1].start_async(images[start : start + piece_size])
            by_piece += [_outputs_of(request) for request in running]
        finally:
            for request in running:
                self._give_back(request)
        if len(by_piece) == 1:
            return by_piece[0]
        return [np.concatenate(pieces) for pieces in zip(*by_piece)]

    def _give_back(self, request: Any) -> None:
        try:
            with suppress(RuntimeError):  # Its failure has been raised, or another's before it.
                request.wait()
        finally:
            self._idle.put(request)

    def abandon_streams(self) -> None:
        """Running the net would wait for threads that are gone, and freeing it would crash."""
        _never_free(self._requests)
        self._requests = []


def _outputs_of(request: Any) -> list[np.ndarray]:
    request.wait()
    return [tensor.data.copy() for tensor in request.output_tensors]


def _never_free(thing: object) -> None:
    ctypes.pythonapi.Py_IncRef(ctypes.py_object(thing))


def _after_fork() -> None:
    """A forked process has none of its parent's threads, so there nets run in their caller's."""
    global _has_lost_streams
    if not _has_started_streams:
        return
    _has_lost_streams = True
    _never_free(_core())  # It keeps the streams of nets that are gone, for the next.
    for session in _sessions:
        session.abandon_streams()


os.register_at_fork(after_in_child=_after_fork)
