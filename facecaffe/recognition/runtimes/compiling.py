"""Turning a net into what a compiled runtime loads. Only a cold cache needs this, Caffe or onnx."""

from __future__ import annotations

import tempfile
from pathlib import Path
from typing import Any, Sequence

import numpy as np

from face_io.errors import InputError
from face_io.models.call_settings import building_alone
from facecaffe.nets.onnx_export.export import export
from facecaffe.recognition.runtimes.cache import Entry
from facecaffe.recognition.runtimes.on_caffe import BuiltNet
from facecaffe.recognition.runtimes.seam import Ends

_TOLERANCE = 1e-4  # As a share of a blob's largest value.


def compile_net(
    backend: Any, built: BuiltNet, model: Path, weights: Path, ends: Ends, precision: str
) -> Entry:
    """The compiled net, or an entry whose facts have the `refusal` that says why there is none.

    `backend` is the runtime's module, and `built` is the net on Caffe in float32.
    """
    with tempfile.TemporaryDirectory() as folder:
        onnx_file = Path(folder, "net.onnx")
        try:
            _export(model, weights, ends, onnx_file)
            payload = _checked(backend, onnx_file, built, ends)
        except InputError as error:
            return Entry(
                {"refusal": str(error).replace(f"{model}: ", "").replace(str(model), "it")}
            )
        if precision != "float32":
            payload = backend.compiled(onnx_file, precision)
    return Entry({}, payload)


def _export(model: Path, weights: Path, ends: Ends, onnx_file: Path) -> None:
    with building_alone("float32", gpu=None):
        exported = export(
            model, weights, blobs=ends.blobs, pixels=ends.preprocessing, free_size=ends.free_size
        )
    onnx_file.write_bytes(exported.SerializeToString())


def _checked(backend: Any, onnx_file: Path, built: BuiltNet, ends: Ends) -> np.ndarray:
    """The net compiled in float32, once it has been seen to give what Caffe gives."""
    _, channels, height, width = built.layout.shapes[built.layout.inputs[0]]
    images = np.random.default_rng(0).integers(0, 256, (3, height, width, channels), np.uint8)
    expected = built.forward(images, ends)
    try:
        payload = backend.compiled(onnx_file, "float32")
        session = backend.Session(payload, "float32", cores=1)
        # Batches are parted at will, so a net whose images affect each other must not pass.
        parts = [session.run(images[:2]), session.run(images[2:])]
        found = [np.concatenate(pair) for pair in zip(*parts)]
    except Exception as error:  # ONNX Runtime's errors have no narrower base.
        reason = str(error).strip().splitlines()[-1]
        raise InputError(f"{backend.NAME} fails on it: {reason}") from None
    _require_same(ends.blobs, expected, found)
    return payload


def _require_same(
    blobs: Sequence[str], expected: Sequence[np.ndarray], found: Sequence[np.ndarray]
) -> None:
    for blob, wanted, values in zip(blobs, expected, found):
        allowed = _TOLERANCE * np.abs(wanted).max()
        if wanted.shape != values.shape or not np.abs(values - wanted).max() <= allowed:
            raise InputError(f"once compiled, its blob {blob!r} is not what Caffe gives")
