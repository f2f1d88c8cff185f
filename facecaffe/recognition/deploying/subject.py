"""Works out what an export is of: the net's files, its preprocessing, and its scorer."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Mapping

from face_eval.matcher import Matcher
from face_eval.scorers.base import Cosine, Scorer
from face_io.calls import option
from face_io.errors import ArgumentError, InputError
from face_io.models.deploy import read_note
from face_io.models.store import ModelFiles, model_files
from facecaffe.recognition.photos.loading import LoadedModel, load_model
from facecaffe.recognition.runtimes.on_caffe import BuiltNet
from facecaffe.recognition.runtimes.seam import PYCAFFE


@dataclass(frozen=True)
class Request:
    """The options of export_onnx. `preprocessing` has those of `mean`, `scale` and `rgb` given."""

    model: Path | None
    weights: Path | None
    blob: str | None
    preprocessing: Mapping[str, Any]
    pixels: bool
    fusion: str | None
    fitted: Path | None
    free_size: bool
    calibration: Path | None
    runtime: str | None

    @property
    def gives_embedding(self) -> bool:
        return bool(self.fusion or self.fitted)

    @property
    def takes_pixels(self) -> bool:
        return self.pixels or self.gives_embedding


@dataclass(frozen=True)
class Subject:
    """What is exported.

    Attributes:
        files: The net.
        blobs: Its outputs, or None for its own.
        loaded: The net on pycaffe as other commands run it, or None if it takes no images.
        has_feature: Whether it gives a feature of an aligned face, as a detector does not.
        fusion: The fusion that goes into the graph, if any.
        matcher: The scorer and thresholds that hold for what is exported, if any do.
    """

    files: ModelFiles
    blobs: list[str] | None
    loaded: LoadedModel | None = None
    has_feature: bool = False
    fusion: str | None = None
    matcher: Matcher | None = None

    @property
    def scorer(self) -> Scorer:
        return self.matcher.scorer if self.matcher else Cosine()


def subject_of(request: Request) -> Subject:
    """It raises if the options do not suit each other, or the net."""
    return _with_embedding(request) if request.gives_embedding else _net_alone(request)


def _load(request: Request, blob: str | None) -> LoadedModel:
    settings = {"blob": blob, "runtime": PYCAFFE, **request.preprocessing}
    return load_model(request.model, request.weights, request.fitted, **settings)


def _net_alone(request: Request) -> Subject:
    files = model_files(request.model, request.weights)
    blobs = [request.blob] if request.blob else None
    layout = BuiltNet(*files, "float32", gpu=None).layout
    shapes = [layout.shapes[name] for name in layout.inputs]
    takes_images = len(shapes) == 1 and len(shapes[0]) == 4 and shapes[0][1] in (1, 3)
    needs_images = request.pixels or request.preprocessing or request.calibration
    if not (takes_images or needs_images) or not (blobs or layout.outputs):
        return Subject(files, blobs)

    _, noted = read_note(files.deploy)
    has_one_output = len(layout.outputs) == 1 and layout.last_layer_type != "Softmax"
    is_clear = bool(request.blob or noted.feature or has_one_output)
    loaded = _load(request, request.blob if is_clear else layout.outputs[0])
    is_vector = sum(size > 1 for size in layout.shapes[loaded.model.blob][1:]) == 1
    has_feature = is_clear and is_vector and not noted.points and not request.free_size
    return Subject(files, blobs, loaded, has_feature, matcher=loaded.matcher)


def _with_embedding(request: Request) -> Subject:
    settled = [*request.preprocessing, *(["blob"] if request.blob else [])]
    if request.fitted and settled:
        raise ArgumentError(
            f"{request.fitted} records how its model was run, so leave out {option(settled[0])}"
        )
    loaded = _load(request, request.blob)
    matcher = loaded.matcher
    if matcher and request.fusion not in (None, matcher.fusion):
        if request.fitted:
            raise InputError(
                f"{request.fitted} was fitted with {option('fusion', matcher.fusion)}, "
                f"not {request.fusion}"
            )
        matcher = None
    fusion = matcher.fusion if matcher else request.fusion
    if loaded.model.preprocessing.patch and fusion != "original":
        raise InputError(
            "this net takes a patch, whose counterpart in the mirror is another part of the face. "
            f"So it can be exported only with {option('fusion', 'original')}, or a scorer of that."
        )
    choice = loaded.model.choice
    files = ModelFiles(choice.model, choice.weights)
    return Subject(files, [loaded.model.blob], loaded, True, fusion, matcher)
