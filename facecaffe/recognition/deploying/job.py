"""What export_onnx does: it builds a model, checks it against pycaffe, and only then writes it."""

from __future__ import annotations

import importlib.util
import json
from pathlib import Path
from typing import Iterable

import numpy as np
import onnx

from face_eval.fusion import fuse
from face_io.calls import option
from face_io.errors import InputError
from face_io.features import Features
from face_io.models.call_settings import building_alone
from face_io.writing.staging import staged
from facecaffe.nets.onnx_export.checking import check_against_caffe, require_same
from facecaffe.nets.onnx_export.export import export, shape_of
from facecaffe.nets.onnx_export.result import OnnxModel, TensorShapes
from facecaffe.nets.onnx_export.running import Backend, run_once
from facecaffe.nets.quantising.quantise import Quantised, quantise
from facecaffe.recognition.deploying.embedding import EMBEDDING, OFFSET, with_embedding
from facecaffe.recognition.deploying.metadata import metadata_of
from facecaffe.recognition.deploying.subject import Request, Subject, subject_of
from facecaffe.recognition.net_input import read_calibration
from facecaffe.recognition.runner import FeatureModel
from facecaffe.recognition.runtimes import on_onnxruntime, on_openvino


def export_file(request: Request, out: Path, force: bool) -> OnnxModel:
    """Write the model that was asked for to `out`."""
    backend = _backend(request.runtime)
    with staged(out, force) as new:
        subject = subject_of(request)
        notes = _notes_on(subject, request)
        net, difference = _checked_net(subject, request, backend)
        if subject.fusion:
            difference = max(difference, _check_embedding(subject, net, backend))

        record = None
        if request.calibration and subject.loaded:
            model = subject.loaded.model
            sample = read_calibration(request.calibration, model.shape, model.preprocessing.patch)
            net, record = _in_int8(net, sample.faces, model, request, backend)
            notes += sample.doubts

        exported = with_embedding(net, subject.fusion, subject.scorer) if subject.fusion else net
        metadata = metadata_of(subject, request.takes_pixels, record)
        texts = {key: json.dumps(value) for key, value in metadata.items()}
        onnx.helper.set_model_props(exported, texts)
        onnx.checker.check_model(exported)
        new.write_bytes(exported.SerializeToString())
    return OnnxModel(
        out,
        inputs=_shapes_of(exported.graph.input),
        outputs=_shapes_of(exported.graph.output),
        difference=difference,
        int8=record,
        metadata={key: json.loads(text) for key, text in texts.items()},
        notes=notes,
    )


def _backend(runtime: str | None) -> Backend:
    """The runtime that was asked for, or else the fastest that is installed."""
    backends: list[Backend] = [on_openvino, on_onnxruntime]
    for backend in backends:
        if runtime in (None, backend.NAME) and importlib.util.find_spec(backend.NAME):
            return backend
    raise InputError(
        f"an export is run once before it is written, which needs "
        f"`pip install {runtime or on_onnxruntime.NAME}`"
    )


def _checked_net(
    subject: Subject, request: Request, backend: Backend
) -> tuple[onnx.ModelProto, float]:
    """The net in float32, and its largest difference from pycaffe."""
    preprocessing = subject.loaded.model.preprocessing if subject.loaded else None
    with building_alone("float32", gpu=None):
        net = export(
            *subject.files,
            blobs=subject.blobs,
            pixels=preprocessing if request.takes_pixels else None,
            free_size=request.free_size,
        )
        return net, check_against_caffe(net, *subject.files, subject.blobs, preprocessing, backend)


def _check_embedding(subject: Subject, net: onnx.ModelProto, backend: Backend) -> float:
    """Hold the whole graph against pycaffe and the code that verify runs."""
    assert subject.loaded and subject.fusion
    exported = with_embedding(net, subject.fusion, subject.scorer)
    model = subject.loaded.model
    channels, height, width = model.shape
    images = np.random.default_rng(0).integers(0, 256, (3, height, width, channels), np.uint8)
    (original,) = model.run(images, [model.blob])
    (mirrored,) = model.run(images[:, :, ::-1], [model.blob])
    features = Features(["a", "b", "c"], original, mirrored, name=subject.loaded.name)
    expected = dict(zip([EMBEDDING, OFFSET], subject.scorer.embed(fuse(features, subject.fusion))))
    return require_same(expected, run_once(exported, images, backend), subject.files.deploy)


def _in_int8(
    net: onnx.ModelProto, faces: np.ndarray, model: FeatureModel, request: Request, backend: Backend
) -> Quantised:
    if request.takes_pixels:
        return quantise(net, faces, backend)
    preprocessed = np.empty((len(faces), *model.shape), np.float32)
    model.preprocessing.apply(faces, preprocessed)
    return quantise(net, preprocessed, backend)


def _notes_on(subject: Subject, request: Request) -> list[str]:
    """What was assumed, and what the metadata lacks."""
    if not subject.loaded:
        return []
    notes = []
    setup = subject.loaded.model.setup
    if setup.is_foreign and not setup.is_overridden and not subject.loaded.matcher:
        notes.append(
            f"The deploy file names no preprocessing, so {setup.preprocessing} was assumed. "
            f"If that is wrong, give {option('mean')}, {option('scale')} and {option('rgb')}."
        )
    if request.gives_embedding and not subject.matcher:
        notes.append(
            "The metadata has no thresholds, since none were measured for this model and fusion. "
            f"Measure them with fit_scorer, and give its file as {option('fitted')}."
        )
    return notes


def _shapes_of(declarations: Iterable[onnx.ValueInfoProto]) -> TensorShapes:
    return {declaration.name: shape_of(declaration) for declaration in declarations}
