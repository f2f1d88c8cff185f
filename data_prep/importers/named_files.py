"""Small sets whose labels are in the files' names: CMU Faces, Yale B and CFP."""

from __future__ import annotations

import re
from pathlib import Path

from data_prep.importers.entries import Entry, ImportedFace, PublicSet, Skip
from face_io.lists.list_files import images_under

# The first group is the person, and each of the others is a column.
_PATTERNS = {
    "cmu-faces": re.compile(
        r"(?P<person>\w+?)_(?P<pose>left|right|straight|up)_(?P<expression>[a-z]+)_"
        r"(?P<eyes>open|sunglasses)"
    ),
    "yale-b": re.compile(r"(?P<person>yaleB\d+)_P\d+A(?P<azimuth>[-+]\d+)E(?P<elevation>[-+]\d+)"),
    "cfp": re.compile(r"(?P<person>\d+)/(?P<pose>frontal|profile)/"),
}


def read_named_files(root: Path, format: str) -> PublicSet:
    """Each image under `root`. `format` is cmu-faces, yale-b or cfp."""
    paths, _ = images_under(root)
    _, *columns = _PATTERNS[format].groupindex
    return PublicSet(root, columns, (_entry(path, format) for path in paths))


def _entry(path: str, format: str) -> Entry:
    match = _PATTERNS[format].search(path)
    if not match:
        return Skip(path, f"not named as in {format}")
    person, *labels = match.groups()
    return ImportedFace(path, person, [_value(label) for label in labels])


def _value(label: str) -> int | str:
    """Yale B writes its angles with a sign and zeros, as +005. Other labels are words."""
    return int(label) if label.startswith(("+", "-")) else label
