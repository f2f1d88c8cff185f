"""The Recognizer: a detector, a model and a scorer, loaded once for any number of photos."""

from __future__ import annotations

import functools
import json
import os
import threading
from typing import Any, Sequence, Union

import numpy as np

from data_prep.detection.faces import Detector
from face_eval.fusion import fuse
from face_eval.matcher import Matcher, OperatingPoint
from face_eval.scorers.base import Cosine, unit_rows
from face_eval.usual_thresholds import FUSION
from face_io.calls import option, public_method
from face_io.errors import ArgumentError, InputError
from face_io.features import Features
from face_io.parallel import core_count
from face_io.text.paths import is_video_name
from facecaffe.recognition.detection import make_detector
from facecaffe.recognition.mirrors import run_with_mirrors
from facecaffe.recognition.photos.arguments import (
    as_rows,
    path_or_none,
    require_count,
    require_one_of,
    require_rate,
)
from facecaffe.recognition.photos.colors import ORDERS
from facecaffe.recognition.photos.cutting import CutFace, FaceCutter
from facecaffe.recognition.photos.face import Box, Face
from facecaffe.recognition.photos.loading import face_sizes, load_model
from facecaffe.recognition.photos.sources import PhotoSource, name_of
from facecaffe.recognition.photos.verifying import PhotoMatch, compare_main_faces
from facecaffe.recognition.runtimes.seam import ONNX_RUNTIME, OPENVINO, PYCAFFE

StrPath = Union[str, "os.PathLike[str]"]

_FACES_IN_A_PASS = 8
_WHAT_MAKES_FEATURES = ("weights_sha256", "blob", "input_shape", "mean", "scale", "rgb", "patch")


class Recognizer:
    """Finds the faces in photos and compares them. Several threads may use one at once.

    With no arguments it takes the models that `download` gets. A photo is a path, the bytes of an
    image file, a PIL image or an array.

    Args:
        model: A model's name or folder, or a deploy prototxt.
        detector: "yunet", "mtcnn", the folder of either, or an object with the `description` and
            `detect` of data_prep.detection.faces.Detector.
        fitted: A scorer from fit_scorer, which also names its model. A model of your own needs
            one for all but `faces` and `scores`.
        weights: The caffemodel, if `model` is a prototxt.
        colors: The order of arrays' channels: "rgb", or "bgr" as OpenCV has it. If not given, an
            array is RGB unless that makes its faces blue.
        aligned: Whether the images are aligned faces already, which need no detector.
        min_size: The side of the smallest face to look for, in pixels.
        precision: "float32" or "bf16".
        runtime: What runs the nets, if not the fastest.
        gpu: The number of the GPU to use in place of the CPU.

    Example:
        >>> recognizer = facecaffe.Recognizer(fitted="scorer.h5", aligned=True)
        >>> photo = "faces/synthetic0000/synthetic0000_0001.png"
        >>> [face.embedding.shape for face in recognizer.faces(photo)]
        [(256,)]
        >>> recognizer.verify(photo, photo, far=0.01).same
        True
    """

    @public_method
    def __init__(
        self,
        model: StrPath | None = None,
        detector: StrPath | Detector | None = None,
        fitted: StrPath | None = None,
        *,
        weights: StrPath | None = None,
        colors: str | None = None,
        aligned: bool = False,
        min_size: int | None = None,
        precision: str = "float32",
        runtime: str | None = None,
        gpu: int | None = None,
    ) -> None:
        require_one_of("colors", colors, (None, *ORDERS))
        require_one_of("precision", precision, ("float32", "bf16"))
        require_one_of("runtime", runtime, (None, OPENVINO, ONNX_RUNTIME, PYCAFFE))
        if min_size is not None:
            require_count("min_size", min_size)
        if aligned and detector is not None:
            raise ArgumentError(f"aligned faces need no detector, so leave out {option('aligned')}")

        files = {"model": model, "weights": weights, "fitted": fitted}
        paths = {name: path_or_none(name, value) for name, value in files.items()}
        running: dict[str, Any] = {"precision": precision, "runtime": runtime, "gpu": gpu}
        self._is_fitted = fitted is not None
        self._loaded = load_model(**paths, **running)
        self.model = self._loaded.model
        self.setup = self.model.setup
        self._fusion = self._loaded.matcher.fusion if self._loaded.matcher else FUSION

        finder = None if aligned else _detector(detector, gpu, runtime)
        sizes = face_sizes(self.model, self._loaded.recorded_size())
        self._cutter = FaceCutter(finder, sizes, min_size, colors)
        # However many threads call, only one photo for each core is decoded at a time.
        self._cutting = threading.Semaphore(core_count())

        places = {name: _anchored(value) for name, value in {**paths, "detector": detector}.items()}
        finding = {"colors": colors, "aligned": aligned, "min_size": min_size}
        self._arguments = {**places, **running, **finding}

    def __reduce__(self) -> tuple[Any, ...]:
        return functools.partial(Recognizer, **self._arguments), ()  # Nets cannot be pickled.

    @public_method
    def faces(self, photo: PhotoSource) -> list[Face]:
        """Every face in the photo, with the main one first: large, and near the middle."""
        if isinstance(photo, (str, os.PathLike)) and is_video_name(os.fspath(photo)):
            raise InputError(f"{photo} is a video. identify and cluster take those.")
        with self._cutting:
            cut = self._cutter.faces(photo, name_of(photo))
        faces: list[Face] = []
        for start in range(0, len(cut), _FACES_IN_A_PASS):
            batch = cut[start : start + _FACES_IN_A_PASS]
            faces += map(_as_face, batch, self._embed([face.image for face in batch]))
        return faces

    @public_method
    def verify(self, first: PhotoSource, second: PhotoSource, far: float = 1e-3) -> PhotoMatch:
        """Whether the main faces of two photos are one person's. It raises NoUsableFace if either
        has none that can be judged.

        `far` is the false accept rate: how often two people may be taken for one.
        """
        point = self.threshold(far)
        photos = {"first": first, "second": second}
        names = [name_of(photo, f"the {place} photo") for place, photo in photos.items()]
        faces = [self.faces(photo) for photo in photos.values()]
        return compare_main_faces(names, faces, self.matcher.scorer, point)

    @public_method
    def scores(self, first: Any, second: Any) -> np.ndarray:
        """The N x M scores of N faces or embeddings with M others. Higher is more alike."""
        scorer = self._loaded.matcher.scorer if self._loaded.matcher else Cosine()
        rows = as_rows("first", first, self._embedding_size)
        columns = as_rows("second", second, self._embedding_size)
        return scorer.all_scores(rows, columns)

    @public_method
    def threshold(self, far: float, comparisons: int = 1) -> OperatingPoint:
        """The threshold at which a stranger has the chance `far` of matching any of that many
        faces. It raises if no rate so low was measured."""
        require_rate("far", far)
        require_count("comparisons", comparisons)
        return self.matcher.threshold(far, comparisons)

    @property
    def matcher(self) -> Matcher:
        if self._loaded.matcher is None:
            raise InputError(
                f"no thresholds come with {self._loaded.name}. Measure them with fit_scorer, and "
                f"give its file as {option('fitted')}."
            )
        return self._loaded.matcher

    @property
    def embedding_origin(self) -> dict[str, Any]:
        # Embeddings can be compared with each other if these are equal.
        origin = {key: self._loaded.origin[key] for key in _WHAT_MAKES_FEATURES}
        origin["fusion"] = self._fusion
        origin["unit_length"] = not self._is_fitted
        return origin

    @property
    def signature(self) -> str:
        # This changes whenever `faces` would give something else for the same file.
        detector = self._cutter.detector
        settings = {
            **self.embedding_origin,
            "precision": self._loaded.origin["precision"],
            "detector": detector and detector.description,
            "min_size": self._cutter.min_size,
            "sizes": self._cutter.sizes,
        }
        return json.dumps(settings, sort_keys=True)

    @functools.cached_property
    def _embedding_size(self) -> int:
        blank = np.zeros((*self._cutter.sizes.to_cut, 3), np.uint8)
        return self._embed([blank]).shape[1]

    def _embed(self, images: Sequence[np.ndarray]) -> np.ndarray:
        [sides] = run_with_mirrors(self.model, images, [self.model.blob])
        labels = [f"face {number + 1}" for number in range(len(images))]
        features = Features(labels, sides.original, sides.mirrored, name=self._loaded.name)
        fused = fuse(features, self._fusion).astype(np.float32)
        return fused if self._is_fitted else unit_rows(fused)


def _as_face(cut: CutFace, embedding: np.ndarray) -> Face:
    found = cut.found
    box = Box(*map(float, found.box))
    points = np.array(found.points, float)
    return Face(box, points, float(found.confidence), embedding, found.problem)


def _detector(given: Any, gpu: int | None, runtime: str | None) -> Detector:
    if hasattr(given, "detect"):
        return given
    return make_detector(path_or_none("detector", given), gpu=gpu, runtime=runtime)


def _anchored(place: Any) -> Any:
    """A path as another process would find it, from any folder. A model's name stays."""
    if isinstance(place, (str, os.PathLike)) and os.path.exists(place):
        return os.path.abspath(place)
    return place
