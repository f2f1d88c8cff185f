"""Chooses what runs a net, and loads the net there."""

from __future__ import annotations

import dataclasses
import hashlib
import importlib.util
from pathlib import Path
from typing import Any, Sequence

import numpy as np

from face_io.calls import option
from face_io.digests import digest
from face_io.errors import ArgumentError, InputError
from face_io.inputs import note_input
from face_io.models.extras import is_engine
from face_io.parallel import core_count
from facecaffe.recognition.runtimes import cache, on_onnxruntime, on_openvino
from facecaffe.recognition.runtimes.on_caffe import BuiltNet, CaffeNet, Layout
from facecaffe.recognition.runtimes.seam import (
    ONNX_RUNTIME,
    OPENVINO,
    PYCAFFE,
    Agreement,
    Ends,
    RunningNet,
    RunSettings,
)

_BACKENDS = {OPENVINO: on_openvino, ONNX_RUNTIME: on_onnxruntime}


def runtime_for(settings: RunSettings) -> str:
    """The runtime that these settings lead to, for any net that can be exported."""
    if settings.runtime == PYCAFFE or settings.precision == "int8":
        return PYCAFFE
    if settings.runtime is not None:
        _require_usable(settings.runtime, settings)
        return settings.runtime
    # ONNX Runtime is no default, since the engine is faster on all but the smallest jobs.
    if is_engine() and settings.gpu is None and not _missing_packages(OPENVINO):
        return OPENVINO
    return PYCAFFE


def _require_usable(runtime: str, settings: RunSettings) -> None:
    asked = option("runtime", runtime)
    if settings.gpu is not None:
        raise ArgumentError(f"{asked} runs on the CPU. Leave out that or {option('gpu')}.")
    missing = " ".join(_missing_packages(runtime))
    if missing:
        raise InputError(f"{asked} needs `pip install {missing}`")


def _missing_packages(runtime: str) -> list[str]:
    return [name for name in ("onnx", runtime) if importlib.util.find_spec(name) is None]


class _CompiledNet:
    """A `RunningNet` on OpenVINO or ONNX Runtime."""

    def __init__(self, backend: Any, entry: cache.Entry, precision: str, cores: int) -> None:
        self.runtime: str = backend.NAME
        self.precision = precision
        agreement = entry.facts.get("agreement")
        self.agreement = Agreement(**agreement) if agreement else None
        self._session = backend.Session(entry.payload, precision, cores)

    def run(self, images: np.ndarray) -> Sequence[np.ndarray]:
        return self._session.run(images)


class NetLoader:
    """A deploy file and its weights, which have been seen to fit each other.

    Caffe builds the net only if it is to run it, or if the cache does not know these files.

    Attributes:
        layout: The net's blobs.
        weights_sha256: The digest of the caffemodel.
        refusal: Why the last net that was loaded runs on pycaffe after all, or "".
    """

    def __init__(self, model: Path, weights: Path, settings: RunSettings) -> None:
        self._model = model
        self._weights = weights
        self._settings = settings
        self._runtime = runtime_for(settings)
        self._built: dict[str, BuiltNet] = {}  # By the precision that was asked for.
        note_input(model)
        note_input(weights)
        self.weights_sha256 = digest(weights)
        # Caffe tells the format of the weights by their name's ending.
        self._content = (digest(model), self.weights_sha256, weights.suffix)
        self.layout = self._find_layout()
        self.refusal = ""

    def _find_layout(self) -> Layout:
        if self._runtime == PYCAFFE:
            return self._on_caffe(self._settings.precision).layout
        key = cache.key_of("layout", self._content)
        entry = cache.read(key)
        if entry is not None:
            return Layout(**entry.facts)
        layout = self._on_caffe("float32").layout
        if not layout.has_users_layers:  # Their code may change while the files stay the same.
            self._keep(key, cache.Entry(dataclasses.asdict(layout)))
        return layout

    def _on_caffe(self, precision: str) -> BuiltNet:
        if precision not in self._built:
            built = BuiltNet(self._model, self._weights, precision, self._settings.gpu)
            self._built[precision] = built
        return self._built[precision]

    def _keep(self, key: str, entry: cache.Entry) -> None:
        """Files that were replaced meanwhile, as by a training run, must not get the old key."""
        if self._settings.is_cached and self._is_unchanged():
            cache.write(key, entry)

    def _is_unchanged(self) -> bool:
        return (digest(self._model), digest(self._weights)) == self._content[:2]

    def load(self, ends: Ends) -> RunningNet:
        """The net on the runtime that was asked for, or else on the fastest that can run it."""
        if self._runtime != PYCAFFE:
            try:
                return self._compiled(ends)
            except _Refused as refusal:
                self._allow_pycaffe(str(refusal))
        return CaffeNet(self._on_caffe(self._settings.precision), ends)

    def _compiled(self, ends: Ends) -> RunningNet:
        if self.layout.has_users_layers:
            raise _Refused("it has Python layers of your own")
        backend: Any = _BACKENDS[self._runtime]
        precision = backend.precision_in_use(self._settings.precision)
        key = cache.key_of(self._content, backend.NAME, backend.identity(), precision, _mark(ends))
        entry = cache.read(key)
        if entry is None:
            from facecaffe.recognition.runtimes.compiling import compile_net

            built = self._on_caffe("float32")
            entry = compile_net(backend, built, self._model, self._weights, ends, precision)
            self._keep(key, entry)
        if "refusal" in entry.facts:
            raise _Refused(entry.facts["refusal"])
        self._built.clear()
        return _CompiledNet(backend, entry, precision, self._settings.cores or core_count())

    def _allow_pycaffe(self, refusal: str) -> None:
        self.refusal = refusal
        if self._settings.runtime is not None:
            raise InputError(
                f"{self._model} cannot run on {self._runtime}, though it can with "
                f"{option('runtime', PYCAFFE)}: {refusal}"
            )


class _Refused(Exception):
    """The net cannot be compiled, for the reason that this holds."""


def _mark(ends: Ends) -> object:
    """All of `ends` that changes a compiled net."""
    faces = hashlib.sha256(ends.calibration.faces.data).hexdigest() if ends.calibration else None
    return ends.preprocessing, ends.blobs, ends.free_size, faces
