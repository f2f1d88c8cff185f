"""What an exported model says of itself. docs/deploying.md describes the keys."""

from __future__ import annotations

import dataclasses
from typing import Any

from face_eval.matcher import Matcher
from face_io.placing import geometry
from face_io.placing.geometry import Similarity
from face_io.placing.patches import patch_named
from facecaffe.nets.quantising.record import Int8Record
from facecaffe.recognition.deploying.subject import Subject
from facecaffe.recognition.photos.loading import LoadedModel, face_sizes
from facecaffe.recognition.runner import FeatureModel


def metadata_of(subject: Subject, takes_pixels: bool, int8: Int8Record | None) -> dict[str, Any]:
    """All that is known of the model, in the types that JSON has."""
    if not subject.loaded:
        return {}
    metadata = _of_input(subject.loaded.model, takes_pixels)
    if subject.has_feature:
        metadata["template"] = _template_of(subject.loaded)
    if subject.fusion:
        metadata["fusion"] = subject.fusion
    if subject.matcher:
        metadata["thresholds"] = _thresholds_of(subject.matcher)
    if int8:
        metadata["int8"] = dataclasses.asdict(int8)
    metadata["weights_sha256"] = subject.loaded.origin["weights_sha256"]
    return metadata


def _of_input(model: FeatureModel, takes_pixels: bool) -> dict[str, Any]:
    """How to feed the model. `preprocessing` is there only if it is left to the caller."""
    preprocessing = model.preprocessing
    colors = "RGB" if preprocessing.rgb and not takes_pixels else "BGR"
    form = {
        "layout": "NHWC" if takes_pixels else "NCHW",
        "type": "uint8" if takes_pixels else "float32",
        "colors": "gray" if model.shape[0] == 1 else colors,
    }
    if takes_pixels:
        return {"input": form}
    return {"preprocessing": dataclasses.asdict(preprocessing), "input": form}


def _template_of(loaded: LoadedModel) -> dict[str, Any]:
    """The size of the picture that is cut from a photo, and where the five points lie in it."""
    size = face_sizes(loaded.model, loaded.recorded_size()).to_cut
    to_picture = geometry.frame(size)
    if loaded.model.preprocessing.patch:
        patch = patch_named(loaded.model.preprocessing.patch)
        size = patch.size
        factor = size[0] / patch.height
        to_picture = Similarity(factor, geometry.middle_of(size) - factor * patch.centre)
    points = geometry.as_pairs(to_picture(geometry.TEMPLATE))
    return {"height": size[0], "width": size[1], "points": points.round(4).tolist()}


def _thresholds_of(matcher: Matcher) -> dict[str, Any]:
    """Each threshold with its rates, loosest first, and the fusion that they are for."""
    rates = [dict(zip(("far", "threshold", "tar"), row)) for row in matcher.rates.tolist()]
    on_trained_people = matcher.threshold(matcher.lowest_far).on_trained_people
    return {"fusion": matcher.fusion, "on_trained_people": on_trained_people, "rates": rates}
