"""Multi-PIE (Gross et al. 2010), whose labels are all in the file names."""

from __future__ import annotations

from pathlib import Path

from data_prep.importers.entries import Entry, ImportedFace, PublicSet, Skip
from face_io.labels.multi_pie import Shot, parse_name
from face_io.lists.list_files import images_under


def read_multi_pie(root: Path) -> PublicSet:
    """Each image under `root`. The subject is its person, and the rest of a Shot its columns."""
    paths, _ = images_under(root)
    _, *columns = Shot._fields
    return PublicSet(root, columns, (_entry(path) for path in paths))


def _entry(path: str) -> Entry:
    shot = parse_name(path)
    if shot is None:
        return Skip(path, "not named SUBJECT_SESSION_RECORDING_CAMERA_ILLUMINATION")
    _, *values = shot
    return ImportedFace(path, shot.subject, values)
