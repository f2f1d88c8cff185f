"""Turning a net into what a compiled runtime loads. Only a cold cache needs this, Caffe or onnx."""

from __future__ import annotations

import dataclasses
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, Sequence

import numpy as np
import onnx

from face_io.errors import InputError
from face_io.models.call_settings import building_alone
from facecaffe.nets.onnx_export.errors import NotExportable
from facecaffe.nets.onnx_export.export import export
from facecaffe.nets.quantising.quantise import quantise
from facecaffe.nets.winograd.rewriting import write_with_winograd
from facecaffe.recognition.runtimes.cache import Entry
from facecaffe.recognition.runtimes.on_caffe import BuiltNet
from facecaffe.recognition.runtimes.seam import OPENVINO, Backend, Ends

_TOLERANCE = 1e-4  # As a share of a blob's largest value.
# Its rounding depends more on the images, so a trial on noise must leave room.
_TOLERANCE_OF_WINOGRAD = _TOLERANCE / 5


class Trial(NamedTuple):
    """Some images, and the blobs that Caffe gives for them in float32."""

    images: np.ndarray
    blobs: Sequence[np.ndarray]


def trial_on(built: BuiltNet, ends: Ends) -> Trial:
    """Raises NotExportable for a net that takes only some numbers of images."""
    _, channels, height, width = built.layout.shapes[built.layout.inputs[0]]
    images = np.random.default_rng(0).integers(0, 256, (3, height, width, channels), np.uint8)
    try:
        return Trial(images, built.forward(images, ends))
    except InputError as error:
        raise NotExportable(f"it does not take any number of images: {error}") from None


def compile_net(
    backend: Backend, model: Path, weights: Path, ends: Ends, precision: str, trial: Trial
) -> Entry:
    """The compiled net. Raises NotExportable unless in float32 it repeats the `trial`."""
    with tempfile.TemporaryDirectory() as folder:
        onnx_file = Path(folder, "net.onnx")
        _export(model, weights, ends, onnx_file)
        if precision == "float32":
            return Entry({}, _fastest_in_float32(backend, onnx_file, ends, trial))
        _checked(backend, onnx_file, ends, trial)
        facts = {}
        if ends.calibration is not None:
            quantised, record = quantise(onnx.load(onnx_file), ends.calibration, backend)
            onnx.save(quantised, onnx_file)
            facts["int8"] = dataclasses.asdict(record)
        return Entry(facts, backend.compiled(onnx_file, precision))


def _export(model: Path, weights: Path, ends: Ends, onnx_file: Path) -> None:
    with building_alone("float32", gpu=None):
        try:
            exported = export(
                model,
                weights,
                blobs=ends.blobs,
                pixels=ends.preprocessing,
                free_size=ends.free_size,
            )
        except InputError as error:  # Caffe has run these files, so the fault is not theirs.
            raise NotExportable(str(error)) from None
    onnx.save(exported, onnx_file)


def _fastest_in_float32(backend: Backend, onnx_file: Path, ends: Ends, trial: Trial) -> np.ndarray:
    """OpenVINO has no Winograd kernels of its own, so the graph spells that method out for it."""
    rewritten = onnx_file.with_name("winograd.onnx")
    with suppress(NotExportable):
        if backend.NAME == OPENVINO and write_with_winograd(onnx_file, rewritten):
            return _checked(backend, rewritten, ends, trial, _TOLERANCE_OF_WINOGRAD)
    return _checked(backend, onnx_file, ends, trial)


def _checked(
    backend: Backend, onnx_file: Path, ends: Ends, trial: Trial, tolerance: float = _TOLERANCE
) -> np.ndarray:
    """The net compiled in float32, once it has been seen to give what Caffe gives."""
    try:
        payload = backend.compiled(onnx_file, "float32")
        session = backend.Session(payload, "float32", 1)
        # Batches are parted at will, so a net whose images affect each other must not pass.
        parts = [session.run(trial.images[:2]), session.run(trial.images[2:])]
        found = [np.concatenate(pair) for pair in zip(*parts)]
    except MemoryError:
        raise
    except Exception as error:  # ONNX Runtime's errors have no narrower base.
        reason = str(error).strip().rpartition("\n")[2]
        raise NotExportable(f"{backend.NAME} fails on it: {reason}") from None

    for blob, expected, values in zip(ends.blobs, trial.blobs, found):
        allowed = tolerance * np.abs(expected).max()
        if values.shape != expected.shape or not np.abs(values - expected).max() <= allowed:
            raise NotExportable(f"its blob {blob!r} would not be what Caffe gives")
    return payload
