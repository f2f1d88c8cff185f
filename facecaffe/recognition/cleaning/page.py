"""One HTML page of the findings' pictures, which needs no other file and has a bounded size."""

from __future__ import annotations

import functools
from collections import defaultdict
from pathlib import Path
from typing import Any, NamedTuple, Sequence

import numpy as np

from face_eval.cleaning.faults import (
    DUPLICATE,
    MIXED_FOLDER,
    NONE,
    OF_A_PERSON,
    SHARED_PICTURE,
    TESTED,
    TWO_NAMES,
    WRONG_LABEL,
    Fault,
)
from face_io.lists.listing import Listing
from face_io.pixels import images
from face_io.text.tables import path_cell
from facecaffe.recognition.cleaning.results import CleanedFaces, Finding
from facecaffe.recognition.showing.templates import THUMBNAIL_SIZE, as_data_url, template

MOST_CARDS = 60  # Of each kind.
_MOST_IN_QUESTION = 5  # Faces on a card.
_FACES_OF_A_PERSON = 3
_MOST_NOTES = 20
_TITLES = {
    WRONG_LABEL: "Wrong labels",
    MIXED_FOLDER: "Folders with more than one person",
    SHARED_PICTURE: "One picture under two names",
    DUPLICATE: "Duplicates",
    TWO_NAMES: "One person under two names",
    TESTED: "People who are in a test set",
}


class _Face(NamedTuple):
    file: Path
    path: str


class _Strip(NamedTuple):
    title: str
    faces: list[_Face]


class _Entry(NamedTuple):
    fault: Fault
    finding: Finding


class Album:
    """Picks the faces that show who a person of a listing is, among those with `labels`."""

    def __init__(self, listing: Listing, labels: np.ndarray) -> None:
        self._listing = listing
        self._labels = labels

    def face(self, row: int) -> _Face:
        path = self._listing.paths[row]
        return _Face(self._listing.root / path, path)

    def person(self, row: int, starts_with_it: bool = True) -> list[_Face]:
        """A few faces of the person in this row."""
        rows = np.flatnonzero(self._labels == self._listing.labels[row])[:_FACES_OF_A_PERSON]
        chosen = dict.fromkeys([row, *rows] if starts_with_it else rows)
        return [self.face(one) for one in list(chosen)[:_FACES_OF_A_PERSON]]


def as_html(
    cleaned: CleanedFaces, faults: Sequence[Fault], album: Album, tests: Sequence[Album]
) -> str:
    """The page. `faults` are those of the first findings."""
    by_kind = defaultdict(list)
    for entry in map(_Entry, faults, cleaned.findings):
        by_kind[entry.fault.kind].append(entry)
    sections = []
    for kind, entries in by_kind.items():
        groups = _least_sure_first(kind, entries)
        shown = groups[:MOST_CARDS]
        sections.append(
            {
                "title": _TITLES[kind],
                "found": len(entries),
                "shown": sum(len(group[:_MOST_IN_QUESTION]) for group in shown),
                "cards": [_card(group[:_MOST_IN_QUESTION], album, tests) for group in shown],
            }
        )
    filters = {"thumbnail": functools.lru_cache(None)(_thumbnail)}
    page = template("review.html", cleaned.page.parent, filters)
    return page.render(cleaned=cleaned, sections=sections, most_notes=_MOST_NOTES)


def _least_sure_first(kind: str, entries: list[_Entry]) -> list[list[_Entry]]:
    """The entries of each card. A mixed folder has one card for all its faces."""
    low_is_sure = kind in (WRONG_LABEL, MIXED_FOLDER)
    entries = sorted(entries, key=lambda entry: entry.fault.score, reverse=low_is_sure)
    if kind != MIXED_FOLDER:
        return [[entry] for entry in entries]
    by_person = defaultdict(list)
    for entry in entries:
        by_person[entry.finding.person].append(entry)
    return list(by_person.values())


def _card(group: list[_Entry], album: Album, tests: Sequence[Album]) -> dict[str, Any]:
    fault, finding = group[0]
    if fault.kind in OF_A_PERSON:
        in_question = album.person(fault.row)
        lines = [finding.person]
    else:
        in_question = [album.face(entry.fault.row) for entry in group]
        lines = [path_cell(entry.finding.path) for entry in group]

    strips = []
    if fault.kind in (DUPLICATE, SHARED_PICTURE):
        strips.append(_Strip(f"Under {finding.other_person}", [album.face(fault.other)]))
    elif fault.kind == TESTED:
        title = f"{finding.other_person}, in {finding.test_set}"
        strips.append(_Strip(title, tests[fault.test].person(fault.other)))
    else:
        if fault.kind != TWO_NAMES:
            kept = album.person(fault.row, starts_with_it=False)
            strips.append(_Strip(f"Kept as {finding.person}", kept))
        if fault.other != NONE:
            strips.append(_Strip(f"Looks like {finding.other_person}", album.person(fault.other)))
    return {
        "finding": finding,
        "strips": [_Strip(finding.person, in_question), *strips],
        "lines": lines,
    }


def _thumbnail(file: Path) -> str:
    try:
        return as_data_url(images.resize(images.read_image(file), THUMBNAIL_SIZE))
    except images.UnreadableImage:
        return ""  # The page names the file in its place.
