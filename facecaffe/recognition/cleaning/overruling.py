"""The findings that the user rejects."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path

from face_eval.cleaning.faults import KINDS, OF_A_PERSON, TWO_NAMES, Fault
from face_io.errors import InputError
from face_io.lists.listing import Listing
from face_io.lists.lookup import matches
from face_io.people import find_people
from face_io.text.lines import read_lines
from face_io.text.tables import TableRow, find_header, read_rows
from facecaffe.recognition.cleaning.results import UNREADABLE

_NO_MARK = ("", "no", "n", "false", "0")


@dataclass
class Overruled:
    """The images that stay as they are, and the labels that do for a kind of finding."""

    paths: set[str] = field(default_factory=set)
    people: set[tuple[str, int]] = field(default_factory=set)
    names: set[int] = field(default_factory=set)  # For every kind that is about a person.

    def covers(self, fault: Fault, listing: Listing) -> bool:
        if fault.kind not in OF_A_PERSON:
            return listing.paths[fault.row] in self.paths
        label = listing.labels[fault.row]
        if fault.kind == TWO_NAMES and listing.labels[fault.other] in self.names:
            return True
        return label in self.names or (fault.kind, label) in self.people


def read_overruled(file: Path, listing: Listing) -> Overruled:
    """Read a table of findings with marks, or a file of paths and names."""
    header = find_header(file, "kind", "path")
    if not header:
        return _from_lines(file, listing)
    if not header.column(["overrule"]):
        raise InputError(f"{file} needs the column `overrule`, with a mark for each such finding")
    marked = [row for row in read_rows(file, header) if row.get("overrule").lower() not in _NO_MARK]
    return _from_rows(marked, listing)


def _from_rows(rows: list[TableRow], listing: Listing) -> Overruled:
    """A person is known by the row's image, since a spreadsheet would make 7 of the name 007."""
    overruled = Overruled()
    for row, found in zip(rows, matches([row.path("path") for row in rows], listing.paths)):
        kind = row.text("kind").lower()
        if kind not in (*KINDS, UNREADABLE):
            raise row.error(f"the kind is {kind!r}, and not one of {', '.join(KINDS)}")
        if not found:
            raise row.error(f"{row.path('path')} is not in the set")
        if kind in OF_A_PERSON:
            overruled.people.update((kind, listing.labels[place]) for place in found)
        else:
            overruled.paths.update(listing.paths[place] for place in found)
    return overruled


def _from_lines(file: Path, listing: Listing) -> Overruled:
    first_lines: dict[str, int] = {}
    for number, line in read_lines(file):
        first_lines.setdefault(line.strip('"'), number)
    texts = list(first_lines)
    overruled = Overruled()
    labels = find_people(texts, listing.people())
    for text, label, found in zip(texts, labels, matches(texts, listing.paths)):
        paths = {listing.paths[place] for place in found}
        if label >= 0:
            overruled.names.add(label)
        elif len(paths) == 1:
            overruled.paths.update(paths)
        else:
            raise InputError(
                f"{file}, line {first_lines[text]}: {text!r} is neither a person of the set nor "
                f"one of its images, whose paths are like {listing.paths[0]}"
            )
    return overruled
