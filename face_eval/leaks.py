"""Holding features against what their model, or their scorer, was trained on."""

from __future__ import annotations

from pathlib import Path
from typing import Iterable, NamedTuple

import numpy as np

from face_io.features import Features
from face_io.provenance.fingerprints import as_array, fingerprint
from face_io.provenance.overlap import Overlap, Overlaps, named_by_folders
from face_io.provenance.training_record import TrainingRecord


class _Seen(NamedTuple):
    """What a model or a scorer has seen."""

    title: str  # Such as "what w.caffemodel was trained on".
    rows: np.ndarray  # For each tested row, whether its image was seen.
    people: np.ndarray  # The codes of the people who were.


def people_named(features: Features) -> list[str]:
    """Each row's person, or NOBODY. Unlike `Features.people`, it accepts rows without one."""
    if features.listed_people:
        return [features.listed_people[path] for path in features.paths]
    return named_by_folders(features.paths)


def check_unseen(
    overlaps: Overlaps, features: Features, tested: object, people: Iterable[str] | None = None
) -> None:
    """Add to `overlaps` whatever of `features` their model was trained on.

    Messages call these images `tested`. `people` are those who must be unseen too: by default,
    everyone in `features`.
    """
    origin = features.origin
    if origin.get("training_unknown"):
        overlaps.doubt(origin["training_unknown"])
    if "weights_sha256" in origin and "folder" not in origin:
        overlaps.doubt(f"{features.name} is from an earlier release. Extract it again to check")
    if features.trained_rows is None or features.trained_people is None:
        return
    title = f"what {origin.get('weights', features.name)} was trained on"
    seen = _Seen(title, features.trained_rows, features.trained_people)
    overlaps.add(_overlap(overlaps, features, tested, people, seen))


def fitting_record(features: Features) -> TrainingRecord:
    """The record of a scorer that is fitted on these. A scorer knows an image by its feature."""
    folder = features.origin.get("folder", "")
    return TrainingRecord.of(people_named(features), folder, feature_fingerprints(features))


def check_unfitted(
    overlaps: Overlaps,
    features: Features,
    people: Iterable[str] | None,
    scorer: Path,
    record: TrainingRecord,
) -> None:
    """As `check_unseen`, for the saved `scorer` whose fitting `record` tells of."""
    rows = record.has_images(feature_fingerprints(features))
    seen = _Seen(f"what {scorer} was fitted on", rows, record.people)
    overlap = _overlap(overlaps, features, features.name, people, seen)
    overlaps.add(overlap, "Fit the scorer on others")


def feature_fingerprints(features: Features) -> np.ndarray:
    """A number for each row, which is equal for equal features."""
    return as_array(fingerprint(row.tobytes()) for row in features.features)


def _overlap(
    overlaps: Overlaps,
    features: Features,
    tested: object,
    people: Iterable[str] | None,
    seen: _Seen,
) -> Overlap:
    if people is None:
        people = people_named(features)
    names = {name for name in people if name}
    seen_images = [features.paths[row] for row in np.flatnonzero(seen.rows)]
    seen_people = overlaps.known_people(names, features.origin.get("folder", ""), seen.people)
    return Overlap(
        str(tested), seen.title, seen_images, len(features.paths), seen_people, len(names)
    )
