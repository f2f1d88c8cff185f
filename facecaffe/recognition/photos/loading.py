"""Puts a model together with the scorer that belongs to it."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import Any, Mapping, NamedTuple

from face_eval.matcher import Matcher
from face_eval.usual_thresholds import usual_matcher
from face_io.calls import option
from face_io.errors import InputError
from face_io.models.store import ModelFiles, model_files
from face_io.placing.aligner_note import AlignerNote
from facecaffe.recognition.choice import ModelChoice
from facecaffe.recognition.runner import FeatureModel

USUAL_FACE_SIZE = (112, 96)  # What align_faces gives by default, as height and width.
_SQUARE_FACE_SIZE = (112, 112)


class LoadedModel(NamedTuple):
    """A model, ready to run."""

    model: FeatureModel
    origin: Mapping[str, Any]  # Its provenance.
    matcher: Matcher | None  # None if it has no thresholds.

    @property
    def name(self) -> str:
        return str(self.model.choice.weights)

    def recorded_size(self) -> tuple[int, int] | None:
        """The height and width of the faces that the scorer was fitted on, if they were whole."""
        if self.matcher is None:
            return None
        note = AlignerNote.parse(self.matcher.origin.get("aligner", ""))
        return None if note.patches else note.size


class FaceSizes(NamedTuple):
    """Heights and widths of a model's faces."""

    to_cut: tuple[int, int]  # What the faces of photos are aligned to.
    when_aligned: tuple[int, int]  # Images in these proportions pass for aligned faces.


def face_sizes(model: FeatureModel, recorded: tuple[int, int] | None) -> FaceSizes:
    """`recorded` is the size that the model's faces were aligned to, if that is known."""
    if recorded:
        return FaceSizes(recorded, recorded)
    if model.preprocessing.patch:  # The net's own size says nothing about the whole face.
        return FaceSizes(USUAL_FACE_SIZE, USUAL_FACE_SIZE)
    _, height, width = model.shape
    return FaceSizes(_SQUARE_FACE_SIZE if height == width else USUAL_FACE_SIZE, (height, width))


def load_model(
    model: Path | None, weights: Path | None, fitted: Path | None, **running: Any
) -> LoadedModel:
    """`running` has ModelChoice's settings for how to run it, such as `gpu`.

    With a `fitted` scorer, the model runs exactly as it did for that scorer's features.
    """
    if fitted is None:
        net = FeatureModel(ModelChoice(*model_files(model, weights), **running))
        origin = net.provenance()
        return LoadedModel(net, origin, usual_matcher(origin))

    matcher = Matcher.load(fitted)
    choice = ModelChoice(*_recorded_files(matcher, model, weights), **running)
    net = FeatureModel(_with_recorded_input(choice, matcher.origin))
    loaded = LoadedModel(net, net.provenance(), matcher)
    matcher.require_model_of(loaded)
    return loaded


def _recorded_files(matcher: Matcher, model: Path | None, weights: Path | None) -> ModelFiles:
    if "weights_sha256" not in matcher.origin:
        raise InputError(
            f"{matcher.name} records no model. Fit it on a file from extract_features."
        )
    if model is not None and not model.is_file():
        return model_files(model, weights)
    model = model or Path(matcher.origin["model"])
    weights = weights or Path(matcher.origin["weights"])
    if not model.is_file() or not weights.is_file():
        raise InputError(
            f"{model} or {weights} is missing. "
            f"Say where with {option('model')} and {option('weights')}."
        )
    return ModelFiles(model, weights)


def _with_recorded_input(choice: ModelChoice, origin: Mapping[str, Any]) -> ModelChoice:
    return replace(
        choice,
        blob=origin["blob"],
        mean=tuple(origin["mean"]),
        scale=origin["scale"],
        rgb=origin["rgb"],
        patch=origin.get("patch", ""),
    )
