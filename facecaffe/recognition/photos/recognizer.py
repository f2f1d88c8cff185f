"""The Recognizer: a detector, a model and a scorer, loaded once for any number of photos."""

from __future__ import annotations

import json
import os
from pathlib import Path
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
from facecaffe.recognition.detection import make_detector
from facecaffe.recognition.mirrors import run_with_mirrors
from facecaffe.recognition.photos.colors import ORDERS
from facecaffe.recognition.photos.cutting import CutFace, FaceCutter
from facecaffe.recognition.photos.face import Box, Face
from facecaffe.recognition.photos.loading import face_sizes, load_model
from facecaffe.recognition.photos.sources import PhotoSource, name_of
from facecaffe.recognition.photos.verifying import PhotoMatch, compare_main_faces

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
        _check_arguments(detector, colors, aligned, min_size)
        self._is_fitted = fitted is not None
        self._loaded = load_model(
            _path(model),
            _path(weights),
            _path(fitted),
            precision=precision,
            runtime=runtime,
            gpu=gpu,
        )
        self.model = self._loaded.model
        self.setup = self.model.setup
        self._fusion = self._loaded.matcher.fusion if self._loaded.matcher else FUSION

        if not aligned and (detector is None or isinstance(detector, (str, os.PathLike))):
            detector = make_detector(_path(detector), gpu=gpu, runtime=runtime)
        assert not isinstance(detector, (str, os.PathLike))
        sizes = face_sizes(self.model, self._loaded.recorded_size())
        self._cutter = FaceCutter(detector, sizes, min_size, colors)

    @public_method
    def faces(self, photo: PhotoSource) -> list[Face]:
        """Every face in the photo, with the main one first: large, and near the middle."""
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
        """The N x M scores of N embeddings with M others. Higher is more alike."""
        scorer = self._loaded.matcher.scorer if self._loaded.matcher else Cosine()
        return scorer.all_scores(np.atleast_2d(first), np.atleast_2d(second))

    @public_method
    def threshold(self, far: float, comparisons: int = 1) -> OperatingPoint:
        """The threshold at which a stranger has the chance `far` of matching any of that many
        faces. It raises if no rate so low was measured."""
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


def _path(value: Any) -> Path | None:
    return None if value is None else Path(value).expanduser()


def _check_arguments(detector: Any, colors: str | None, aligned: bool, min_size: Any) -> None:
    if colors not in (None, *ORDERS):
        raise ArgumentError(f"{option('colors')} must be 'rgb' or 'bgr', not {colors!r}")
    if aligned and detector is not None:
        raise ArgumentError(f"aligned faces need no detector, so leave out {option('aligned')}")
    if min_size is not None and not min_size > 0:
        raise ArgumentError(f"{option('min_size')} must be above 0, not {min_size!r}")
