"""The one rule against leaks: what is to count as unseen must not have been trained on."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Iterable, Sequence

import numpy as np

from face_io.calls import option
from face_io.errors import InputError, OverlapError, first_few
from face_io.people import NOBODY, folder_people
from face_io.provenance.training_record import ANY_FOLDER, person_codes

_CLASSES_EACH = 1.25  # Above 1, to allow for wrong labels.


@dataclass(frozen=True)
class Overlap:
    """What a tested set shares with a training set. It is false if they share nothing."""

    tested: str
    trained: str  # Such as "what w.caffemodel was trained on".
    images: Sequence[str] = ()  # Those that both have, also as copies.
    image_count: int = 0  # All that are tested.
    people: Sequence[str] = ()
    people_count: int = 0

    def __bool__(self) -> bool:
        return bool(self.images or self.people)

    def __str__(self) -> str:
        shared = []
        if self.people:
            shared.append(_part_of(self.people, self.people_count, "people"))
        if self.images:
            shared.append(_part_of(self.images, self.image_count, "images"))
        return f"{self.tested} shares {' and '.join(shared)} with {self.trained}"


def _part_of(shared: Sequence[str], count: int, kind: str) -> str:
    return f"{len(shared):,} of its {count:,} {kind} ({first_few(shared, 3)})"


@dataclass
class Overlaps:
    """A command's overlaps. Unless they are allowed, the first one stops it."""

    allowed: bool = False
    found: list[Overlap] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)  # What could not be checked.

    def add(self, overlap: Overlap, remedy: str = "") -> None:
        """Note an overlap, if there is one, or raise OverlapError if it is not allowed."""
        if not overlap:
            return
        if not self.allowed:
            usual = f"Score it on others, or train without them (make_list {option('exclude')})"
            raise OverlapError(
                f"{overlap}, so a score would flatter. {remedy or usual}, or go on with "
                f"{option('allow_overlap', True)}."
            )
        if overlap not in self.found:
            self.found.append(overlap)

    def doubt(self, text: str) -> None:
        """Note what could not be checked."""
        if text not in self.doubts:
            self.doubts.append(text)

    def known_people(self, names: Iterable[str], folder: str, codes: np.ndarray) -> list[str]:
        """Those of `names`, from that folder, who are among a training record's people."""
        names = sorted(set(filter(None, names)))
        is_known = np.isin(person_codes(names, folder), codes)
        alike = np.isin(person_codes(names, ANY_FOLDER), codes) & ~is_known
        if alike.any():
            self.doubt(
                f"{alike.sum():,} people have the numbers of people who were trained on. They are "
                "not known to come from the same folder, and so are taken to be others"
            )
        return [name for name, known in zip(names, is_known) if known]

    def lines(self) -> list[str]:
        """A sentence for each overlap and each doubt, for a result's notes."""
        lines = [f"Overlap allowed, so scores flatter: {overlap}" for overlap in self.found]
        return lines + [f"Overlap unchecked: {text}" for text in self.doubts]

    def marked(self, results: dict[str, Any]) -> dict[str, Any]:
        """Results for JSON, with the key `overlap` if there is anything to say."""
        if not self.found and not self.doubts:
            return results
        overlap = {
            "allowed": bool(self.found),
            "images": max((len(overlap.images) for overlap in self.found), default=0),
            "people": max((len(overlap.people) for overlap in self.found), default=0),
            "notes": self.lines(),
        }
        return {**results, "overlap": overlap}


def named_by_folders(paths: Sequence[str]) -> list[str]:
    """Each path's person, or NOBODY. Two folders are more likely classes, such as genders."""
    with suppress(InputError):
        people = folder_people(paths, "")
        if len(set(people) - {NOBODY}) > 2:
            return people
    return [NOBODY] * len(paths)


def goes_with_the_person(people: Sequence[str], labels: np.ndarray) -> bool:
    """Whether nearly everyone has one class only. Negative labels are missing ones."""
    pairs = set()
    for person, label in zip(people, labels.tolist()):
        if person != NOBODY and label >= 0:
            pairs.add((person, label))
    labelled_people = {person for person, _ in pairs}
    return len(pairs) <= _CLASSES_EACH * len(labelled_people)
