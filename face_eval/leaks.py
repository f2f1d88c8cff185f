"""Holding features against what their model, or their scorer, was trained on."""

from __future__ import annotations

from pathlib import Path
from typing import Iterable

import numpy as np

from face_io.features import Features
from face_io.provenance.fingerprints import as_array, fingerprint
from face_io.provenance.overlap import Overlap, Overlaps, named_by_folders
from face_io.provenance.training_record import TrainingRecord


def people_named(features: Features) -> list[str]:
    """For each row; "" where nothing says who it shows."""
    if features.listed_people:
        return [features.listed_people[path] for path in features.paths]
    return named_by_folders(features.paths)


def check_unseen(
    overlaps: Overlaps, features: Features, tested: object, people: Iterable[str] | None = None
) -> None:
    """`people` are those who must be unseen too: by default, everyone in `features`."""
    if doubt := features.origin.get("training_unknown"):
        overlaps.doubt(doubt)
    if "weights_sha256" in features.origin and "folder" not in features.origin:
        overlaps.doubt(f"{features.name} is from an earlier release. Extract it again to check")
    if features.trained_rows is None or features.trained_people is None:
        return
    trained = f"what {features.origin.get('weights', features.name)} was trained on"
    known = features.trained_rows, features.trained_people
    overlaps.add(_overlap(overlaps, features, tested, people, trained, *known))


def fitting_record(features: Features) -> TrainingRecord:
    """For a scorer, which knows an image by its feature."""
    folder = features.origin.get("folder", "")
    return TrainingRecord.of(people_named(features), folder, feature_fingerprints(features))


def check_unfitted(
    overlaps: Overlaps,
    features: Features,
    people: Iterable[str] | None,
    scorer: Path,
    record: TrainingRecord,
) -> None:
    known = record.has_images(feature_fingerprints(features)), record.people
    fitted = f"what {scorer} was fitted on"
    overlap = _overlap(overlaps, features, features.name, people, fitted, *known)
    overlaps.add(overlap, "Fit the scorer on others")


def feature_fingerprints(features: Features) -> np.ndarray:
    return as_array(fingerprint(row.tobytes()) for row in features.features)


def _overlap(
    overlaps: Overlaps,
    features: Features,
    tested: object,
    people: Iterable[str] | None,
    trained: str,
    known_rows: np.ndarray,
    known_people: np.ndarray,
) -> Overlap:
    names = set(people_named(features) if people is None else people) - {""}
    images = [features.paths[row] for row in np.flatnonzero(known_rows)]
    shared = overlaps.known_people(names, features.origin.get("folder", ""), known_people)
    return Overlap(str(tested), trained, images, len(features.paths), shared, len(names))
