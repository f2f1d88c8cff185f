"""Who and what is in a face set, for telling whether another set shares any of it."""

from __future__ import annotations

import numpy as np

from face_io.datasets.base import FaceSet
from face_io.lists.label_table import LabelTable
from face_io.people import NOBODY
from face_io.provenance.fingerprints import among, fingerprint
from face_io.provenance.overlap import Overlap, named_by_folders
from face_io.provenance.training_record import TrainingRecord
from face_io.writing.copy_names import jittered_twins


def people_in(faces: FaceSet, table: LabelTable | None = None, fewest: int = 3) -> set[str]:
    """The names of a set's people, from its table or else from its labels.

    Fewer than `fewest` labels are taken for classes, which name nobody.
    """
    if table and table.person_column:
        named = table.people()
        rows = table.rows_of(faces.paths, faces.source)
        return {named[row] for row in rows if row >= 0} - {NOBODY}
    if faces.labels.ndim > 1:  # A keypoint set, whose folders are often those of its sources.
        return set()
    names = faces.names or []
    labelled = {names[int(label)] for label in set(faces.labels.tolist()) if label < len(names)}
    if all(map(str.isdecimal, labelled)) and faces.has_paths:  # The folders may say more.
        by_folders = set(named_by_folders(faces.paths)) - {NOBODY}
        labelled = by_folders or labelled
    return labelled if len(labelled) >= fewest else set()


def record_of(faces: FaceSet, table: LabelTable | None = None) -> TrainingRecord:
    """The record that a model gets by training on this set."""
    of_files = faces.file_fingerprints()
    images = faces.pixel_fingerprints() if of_files is None else of_files
    people = people_in(faces, table)
    return TrainingRecord.of(people, faces.provenance.folder, images, lacks_files=of_files is None)


def mark_of(faces: FaceSet) -> str:
    """A word that tells a set from another of its name, at the cost of reading one image."""
    labels = np.asarray(faces.labels, np.float32)
    return f"x{fingerprint(labels.tobytes() + faces.image(0).tobytes()):016x}"


def image_overlap(tested: FaceSet, trained: FaceSet) -> Overlap:
    """The images of `tested` that `trained` has too, also as copies."""
    shared = _shared_images(tested, trained)
    return Overlap(str(tested.source), str(trained.source), shared, len(tested))


def overlap_with_record(tested: FaceSet, record: TrainingRecord, trained: str) -> Overlap:
    """The images of `tested` that are in a training record. `trained` says whose it is."""
    seen = _named(tested, record.has_images(tested.fingerprints()))
    return Overlap(str(tested.source), trained, seen, len(tested))


def _named(faces: FaceSet, chosen: np.ndarray) -> list[str]:
    rows = np.flatnonzero(chosen).tolist()
    if not rows or not faces.has_paths:
        return [f"row {row}" for row in rows]
    paths = faces.paths
    return [paths[row] for row in rows]


def _shared_images(tested: FaceSet, trained: FaceSet) -> list[str]:
    own = tested.file_fingerprints()
    others = trained.file_fingerprints()
    if own is None or others is None:
        own = tested.pixel_fingerprints()
        others = trained.pixel_fingerprints()
    is_shared = among(own, others)
    if tested.has_paths and trained.has_paths:
        is_shared |= jittered_twins(tested.paths, trained.paths)
    return _named(tested, is_shared)
