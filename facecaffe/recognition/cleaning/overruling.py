"""The findings that the user rejects."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path
from typing import Sequence

from face_eval.cleaning.faults import KINDS, OF_A_PERSON, TWO_NAMES, Fault
from face_io.errors import InputError
from face_io.lists.listing import Listing
from face_io.lists.lookup import matches
from face_io.people import find_people
from face_io.text.lines import checked_lines, read_lines
from face_io.text.tables import TableRow, find_header, read_rows
from facecaffe.recognition.cleaning.results import UNREADABLE

_MARKS = ("x", "yes", "y", "true", "1")
_NO_MARKS = ("", "no", "n", "false", "0")


@dataclass
class Overruled:
    """The images that stay as they are, and the labels that do for a kind of finding."""

    paths: set[str] = field(default_factory=set)
    people: set[tuple[str, int]] = field(default_factory=set)
    names: set[int] = field(default_factory=set)  # For every kind that is about a person.

    @property
    def count(self) -> int:
        return len(self.paths) + len(self.people) + len(self.names)

    def idle(self, faults: Sequence[Fault], listing: Listing) -> list[str]:
        """The paths and names that meet none of the findings about such things."""
        rows = [fault.row for fault in faults if fault.kind not in OF_A_PERSON]
        of_people = [fault for fault in faults if fault.kind in OF_A_PERSON]
        kinds = {(fault.kind, listing.labels[fault.row]) for fault in of_people}
        labels = {label for _, label in kinds}
        labels |= {listing.labels[one.other] for one in of_people if one.kind == TWO_NAMES}
        idle_labels = (self.names - labels) | {label for _, label in self.people - kinds}
        paths = self.paths - {listing.paths[row] for row in rows}
        names = listing.people()
        return sorted([*paths, *(names[label] for label in idle_labels)])

    def covers(self, fault: Fault, listing: Listing) -> bool:
        if fault.kind not in OF_A_PERSON:
            return listing.paths[fault.row] in self.paths
        label = listing.labels[fault.row]
        if fault.kind == TWO_NAMES and listing.labels[fault.other] in self.names:
            return True
        return label in self.names or (fault.kind, label) in self.people


def read_overruled(files: Sequence[Path], listing: Listing) -> Overruled:
    """Read tables of findings with marks, or files of paths and names."""
    overruled = Overruled()
    for file in files:
        own = _from_file(file, listing)
        if not own.count:
            raise InputError(
                f"{file} overrules nothing. Put an x into its column `overrule`, or a path or a "
                "name on each line, and save it."
            )
        overruled.paths |= own.paths
        overruled.people |= own.people
        overruled.names |= own.names
    return overruled


def _from_file(file: Path, listing: Listing) -> Overruled:
    header = find_header(file, "kind", "path")
    if not header:
        return _from_lines(file, listing)
    if not header.column(["overrule"]):
        raise InputError(f"{file} needs the column `overrule`, with a mark for each such finding")
    return _from_rows([row for row in read_rows(file, header) if _is_marked(row)], listing)


def _is_marked(row: TableRow) -> bool:
    """Other words are refused, since a spreadsheet writes FALSE in its own language."""
    mark = row.get("overrule")
    if mark.lower() not in (*_MARKS, *_NO_MARKS):
        raise row.error(f"`overrule` is {mark!r}. Write x to overrule, or leave the cell empty")
    return mark.lower() in _MARKS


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
    people = listing.people()
    # A person called "#1 fan" looks like a comment, so such a line counts if it is spelled exactly.
    comments = {line.strip() for line in checked_lines(file) if line.startswith("#")}
    overruled = Overruled(
        paths=comments.intersection(listing.paths),
        names={label for label, name in enumerate(people) if name in comments},
    )
    texts = list(first_lines)
    labels = find_people(texts, people)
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
