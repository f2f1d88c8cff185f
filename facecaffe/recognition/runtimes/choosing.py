"""Chooses what runs a net, and loads the net there."""

from __future__ import annotations

import dataclasses
import hashlib
import importlib.util
from pathlib import Path
from typing import Mapping, Sequence

import numpy as np

from face_io.calls import option
from face_io.digests import digest, stamp
from face_io.errors import ArgumentError, InputError
from face_io.inputs import note_input
from face_io.models.extras import is_engine
from face_io.parallel import core_count
from facecaffe.nets.onnx_export.errors import NotExportable
from facecaffe.nets.quantising.record import Int8Record
from facecaffe.recognition.runtimes import cache, on_onnxruntime, on_openvino
from facecaffe.recognition.runtimes.on_caffe import BuiltNet, CaffeNet, Layout
from facecaffe.recognition.runtimes.seam import (
    ONNX_RUNTIME,
    OPENVINO,
    PYCAFFE,
    Backend,
    Ends,
    RunningNet,
    RunSettings,
)

_BACKENDS: Mapping[str, Backend] = {OPENVINO: on_openvino, ONNX_RUNTIME: on_onnxruntime}


def runtime_for(settings: RunSettings) -> str:
    """The runtime that these settings lead to, for any net that can be exported."""
    if settings.precision == "int8":
        return _runtime_for_int8(settings)
    if settings.runtime is None:
        # ONNX Runtime is no default, since the engine is faster on all but the smallest jobs.
        can_compile = is_engine() and settings.gpu is None and not _missing_packages(OPENVINO)
        return OPENVINO if can_compile else PYCAFFE
    if settings.runtime != PYCAFFE:
        _require_usable(settings.runtime, option("runtime", settings.runtime), settings)
    return settings.runtime


def _runtime_for_int8(settings: RunSettings) -> str:
    asked = option("precision", "int8")
    if settings.runtime == PYCAFFE:
        raise ArgumentError(f"pycaffe has no int8. Leave out {option('runtime')} or {asked}.")
    installed = [name for name in _BACKENDS if not _missing_packages(name)]
    runtime = settings.runtime or next(iter(installed), OPENVINO)
    _require_usable(runtime, asked, settings)
    return runtime


def _require_usable(runtime: str, asked: str, settings: RunSettings) -> None:
    if settings.gpu is not None:
        raise ArgumentError(f"{asked} runs on the CPU. Leave out that or {option('gpu')}.")
    missing = " ".join(_missing_packages(runtime))
    if missing:
        raise InputError(f"{asked} needs `pip install {missing}`")


def _missing_packages(runtime: str) -> list[str]:
    return [name for name in ("onnx", runtime) if importlib.util.find_spec(name) is None]


class _CompiledNet:
    """A `RunningNet` on OpenVINO or ONNX Runtime."""

    def __init__(self, backend: Backend, entry: cache.Entry, precision: str, cores: int) -> None:
        self.runtime = backend.NAME
        self.precision = precision
        self.int8 = _int8_record(entry)
        self._session = backend.Session(entry.payload, precision, cores)

    def run(self, images: np.ndarray) -> Sequence[np.ndarray]:
        return self._session.run(images)


def _int8_record(entry: cache.Entry) -> Int8Record | None:
    if "int8" not in entry.facts:
        return None
    fields = dict(entry.facts["int8"])
    for name in ("int8_layers", "float_layers"):  # JSON has no tuples.
        fields[name] = tuple(fields[name])
    return Int8Record(**fields)


class NetLoader:
    """A deploy file and its weights, which have been seen to fit each other.

    Caffe builds the net only if it is to run it, or if the cache does not know these files.

    Attributes:
        layout: The net's blobs.
        weights_sha256: The digest of the caffemodel.
        refusal: Why a net that was to be compiled runs on pycaffe after all, or "".
    """

    def __init__(self, model: Path, weights: Path, settings: RunSettings) -> None:
        self._model = model
        self._weights = weights
        self._settings = settings
        self._runtime = runtime_for(settings)
        self._built: dict[str, BuiltNet] = {}  # By the precision that was asked for.
        note_input(model)
        note_input(weights)
        self._stamps = {path: stamp(path) for path in (model, weights)}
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
            self._require_unchanged()
            self._built = {precision: built}
        return self._built[precision]

    def _keep(self, key: str, entry: cache.Entry) -> None:
        self._require_unchanged()
        if self._settings.is_cached:
            cache.write(key, entry)

    def _require_unchanged(self) -> None:
        """Or one net would be cached, and its features recorded, under the digest of another."""
        for path, first_stamp in self._stamps.items():
            if stamp(path) != first_stamp:
                raise InputError(f"{path} was changed or moved while in use. Load it again.")

    def load(self, ends: Ends) -> RunningNet:
        """The net on the runtime that was asked for, or else on the fastest that can run it."""
        if self._runtime != PYCAFFE:
            try:
                return self._compiled(_BACKENDS[self._runtime], ends)
            # A full temporary folder or a broken package says nothing of the net, and is not kept.
            except (NotExportable, OSError, ImportError) as refusal:
                self.refusal = str(refusal)
                self._require_pycaffe_allowed()
        return CaffeNet(self._on_caffe(self._settings.precision), ends)

    def _compiled(self, backend: Backend, ends: Ends) -> RunningNet:
        if self.layout.has_users_layers:
            raise NotExportable("it has Python layers of your own")
        precision = backend.precision_in_use(self._settings.precision)
        key = cache.key_of(self._content, backend.NAME, backend.identity(), precision, _mark(ends))
        entry = cache.read(key)
        if entry is None:
            entry = self._compile(backend, ends, precision)
            self._keep(key, entry)
        if "refusal" in entry.facts:
            raise NotExportable(entry.facts["refusal"])
        self._built.clear()
        return _CompiledNet(backend, entry, precision, self._settings.cores or core_count())

    def _compile(self, backend: Backend, ends: Ends, precision: str) -> cache.Entry:
        """A refusal is kept too, so that such a net does not pay for the attempt in every run."""
        from facecaffe.recognition.runtimes import compiling

        try:
            trial = compiling.trial_on(self._on_caffe("float32"), ends)
            self._built.clear()  # The exporter builds its own, and two could be too much.
            return compiling.compile_net(
                backend, self._model, self._weights, ends, precision, trial
            )
        except NotExportable as error:
            # The entry also serves copies of the files, so it must not name these.
            reason = str(error).replace(f"{self._model}: ", "").replace(f"{self._model} ", "it ")
            return cache.Entry({"refusal": reason.split(". ")[0].rstrip(".")})

    def _require_pycaffe_allowed(self) -> None:
        if self._settings.precision == "int8":
            remedy = f"Leave out {option('precision', 'int8')}."
        elif self._settings.runtime is not None:
            remedy = f"Use {option('runtime', PYCAFFE)}."
        else:
            return
        raise InputError(
            f"{self._model} cannot run on {self._runtime}: {self.refusal}. {remedy}"
        ) from None


def _mark(ends: Ends) -> object:
    """All of `ends` that changes a compiled net."""
    faces = b"" if ends.calibration is None else ends.calibration.tobytes()
    return ends.preprocessing, ends.blobs, ends.free_size, hashlib.sha256(faces).hexdigest()
