"""Small sets whose labels are in the files' names: CMU Faces, Yale B and CFP."""

from __future__ import annotations

import re
from pathlib import Path

from data_prep.importers.entries import Entry, Face, Skip, Source
from face_io.lists.list_files import images_under

PATTERNS = {
    "cmu-faces": r"(?P<person>\w+?)_(?P<pose>left|right|straight|up)_(?P<expression>[a-z]+)_"
    r"(?P<eyes>open|sunglasses)",
    "yale-b": r"(?P<person>yaleB\d+)_P\d+A(?P<azimuth>[-+]\d+)E(?P<elevation>[-+]\d+)",
    "cfp": r"(?P<person>\d+)/(?P<pose>frontal|profile)/",
}


def read_named_files(root: Path, name: str) -> Source:
    pattern = re.compile(PATTERNS[name])

    def entry(path: str) -> Entry:
        if not (match := pattern.search(path)):
            return Skip(path, f"not named as in {name}")
        person, *labels = match.groups()
        return Face(path, person, [int(one) if one[0] in "+-" else one for one in labels])

    return Source(root, list(pattern.groupindex)[1:], map(entry, images_under(root)[0]))
