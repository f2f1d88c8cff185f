"""From photos to the features that a fitted scorer takes."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Mapping, NamedTuple, Sequence

import numpy as np

from face_eval.fusion import fuse
from face_eval.matcher import Matcher
from face_io.calls import option
from face_io.errors import InputError
from face_io.features import Features
from face_io.placing.aligner_note import AlignerNote
from facecaffe.recognition.choice import ModelChoice
from facecaffe.recognition.face_reader import FaceReader
from facecaffe.recognition.mirrors import run_with_mirrors
from facecaffe.recognition.runner import FeatureModel


@dataclass(frozen=True)
class RecognizerChoice:
    """What verify, identify and cluster run.

    Attributes:
        fitted: The file from fit_scorer, which also names the model.
        mtcnn: The folder of the detector's models, or None if the faces are aligned already.
        model: The deploy prototxt, if it has moved since the scorer was fitted.
        weights: The caffemodel, likewise.
        gpu: The number of the GPU, or None for the CPU.
    """

    fitted: Path
    mtcnn: Path | None
    model: Path | None
    weights: Path | None
    gpu: int | None


class PhotoFeatures(NamedTuple):
    """The features of those photos that gave a face."""

    kept: np.ndarray  # N indices into the files.
    features: np.ndarray  # N x D, fused as the scorer's own were.


class _ModelOrigin(NamedTuple):
    name: str
    origin: Mapping[str, Any]


class Recognizer:
    """A fitted scorer with its model, which runs exactly as it did for the scorer's features."""

    def __init__(self, choice: RecognizerChoice) -> None:
        self.matcher = Matcher.load(choice.fitted)
        self.model = FeatureModel(_recorded_model(self.matcher.origin, choice))
        weights = self.model.choice.weights
        self.matcher.require_model_of(_ModelOrigin(str(weights), self.model.provenance()))
        self.reader = FaceReader(self.model, choice.mtcnn, _aligned_size(self.matcher.origin))

    def features(self, files: Sequence[Path]) -> PhotoFeatures:
        """Photos that give no face are left out, and `reader.problems` says why."""
        kept = []
        parts = []
        for batch in self.reader.batches(files):
            [sides] = run_with_mirrors(self.model, batch.faces, [self.model.blob])
            part = Features(
                paths=[str(files[index]) for index in batch.indices],
                features=sides.original,
                mirror_features=sides.mirrored,
                name=str(self.model.choice.weights),
            )
            kept += batch.indices
            parts.append(fuse(part, self.matcher.fusion))
        return PhotoFeatures(np.array(kept), np.concatenate(parts))


def _recorded_model(origin: Mapping[str, Any], choice: RecognizerChoice) -> ModelChoice:
    if "weights_sha256" not in origin:
        raise InputError(
            f"{choice.fitted} records no model. Fit it on a file from extract_features."
        )
    model = choice.model or Path(origin["model"])
    weights = choice.weights or Path(origin["weights"])
    if not model.is_file() or not weights.is_file():
        raise InputError(
            f"{model} or {weights} is missing. "
            f"Say where with {option('model')} and {option('weights')}."
        )
    return ModelChoice(
        model,
        weights,
        blob=origin["blob"],
        mean=tuple(origin["mean"]),
        scale=origin["scale"],
        rgb=origin["rgb"],
        patch=origin.get("patch", ""),
        gpu=choice.gpu,
    )


def _aligned_size(origin: Mapping[str, Any]) -> tuple[int, int] | None:
    """The height and width of the faces that the scorer was fitted on, if they were whole faces."""
    note = AlignerNote.parse(origin.get("aligner", ""))
    return None if note.patches else note.size
