"""What make_list does: merge sources by person, drop people, and label the rest from 0."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Sequence

import numpy as np

from data_prep.lists.excluding import Exclusion, find_excluded
from data_prep.lists.jobs import save_lists
from data_prep.lists.people import merge, read_sources
from data_prep.lists.real_names import read_real_names
from face_io.errors import first_few
from face_io.lists.listing import Listing
from face_io.people import require_told_apart
from face_io.results import Result
from face_io.writing.ownership import check_free


@dataclass(frozen=True, repr=False)
class MergedSources(Result):
    """What make_list read, before it dropped anybody.

    Attributes:
        images: The number of images.
        people: The number of people.
        other_files: The number of files in folders that are not a person's image, or None if no
            source is a folder.
    """

    images: int
    people: int
    other_files: int | None
    notes: Sequence[str] = ()


@dataclass(frozen=True, repr=False)
class DroppedPeople(Result):
    """The people whom make_list dropped for one reason.

    Attributes:
        names: Who they are.
        images: The number of their images.
    """

    names: list[str]
    images: int


@dataclass(frozen=True, repr=False)
class MadeList(Result):
    """The list that make_list made. Its rows are the people.

    Attributes:
        path: Its file, or None if it was not written.
        root: Where its paths start.
        images: The number of images in it.
        people: The number of people in it.
        names: Who each label stands for.
        images_per_person: The number of images of each label.
        read: What the sources held.
        min_images: The number of images that a person needed.
        too_few: The people who had fewer.
        tested: The people who are in a test set. They may be among `too_few` as well.
        exclusions: What was found in each test set.
    """

    path: Path | None
    root: Path
    images: int
    people: int
    names: list[str] = field(repr=False)
    images_per_person: np.ndarray = field(repr=False)
    read: MergedSources = field(repr=False)
    min_images: int = field(repr=False)
    too_few: DroppedPeople = field(repr=False)
    tested: DroppedPeople = field(repr=False)
    exclusions: list[Exclusion] = field(repr=False)
    notes: Sequence[str] = ()

    def rows(self) -> list[dict[str, Any]]:
        counts = self.images_per_person.tolist()
        return [
            {"label": label, "name": name, "images": counts[label]}
            for label, name in enumerate(self.names)
        ]


def make_list(
    sources: Sequence[Path],
    out: Path | None,
    root: Path | None,
    min_images: int,
    exclude: Sequence[Path],
    names: Path | None,
    force: bool,
) -> MadeList:
    """Do the work of facecaffe.make_list, which describes the arguments."""
    if out:
        check_free(out, force)
    listings = read_sources(sources, root)
    merged = merge(listings)
    require_told_apart(merged.names, first_few([str(source) for source in sources]))

    everyone = merged.people()
    counts = np.bincount(merged.labels)
    real_names = read_real_names(names) if names else {}
    exclusions = [find_excluded(everyone, test_set, real_names) for test_set in exclude]
    is_tested = np.zeros(len(counts), bool)
    for exclusion in exclusions:
        is_tested[exclusion.labels] = True
    has_too_few = counts < min_images

    is_kept = ~(has_too_few | is_tested)
    kept = merged.select(np.flatnonzero(is_kept[merged.labels])).relabelled()
    if out:
        save_lists({out: kept}, kept.root, force)

    read = _account_of_reading(sources, listings, merged)
    return MadeList(
        path=out,
        root=kept.root,
        images=len(kept.paths),
        people=kept.people_count,
        names=kept.names,
        images_per_person=np.bincount(kept.labels),
        read=read,
        min_images=min_images,
        too_few=_dropped(has_too_few, everyone, counts),
        tested=_dropped(is_tested, everyone, counts),
        exclusions=exclusions,
        notes=_notes(read, exclusions),
    )


def _dropped(is_dropped: np.ndarray, names: Sequence[str], counts: np.ndarray) -> DroppedPeople:
    labels = np.flatnonzero(is_dropped).tolist()
    return DroppedPeople([names[label] for label in labels], int(counts[labels].sum()))


def _account_of_reading(
    sources: Sequence[Path], listings: Sequence[Listing], merged: Listing
) -> MergedSources:
    notes = []
    repeats = sum(len(listing.names) for listing in listings) - len(merged.names)
    if repeats:
        notes.append(f"{repeats:,} names recur in a later source, and count as the same people")
    passed_over_in_folders = []
    for source, listing in zip(sources, listings):
        if source.is_dir():
            passed_over_in_folders.append(listing.passed_over)
        elif listing.passed_over:
            notes.append(f"{source}: {listing.passed_over:,} rows without a person are left out")
    other_files = sum(passed_over_in_folders) if passed_over_in_folders else None
    return MergedSources(len(merged.paths), merged.people_count, other_files, notes)


def _notes(read: MergedSources, exclusions: Sequence[Exclusion]) -> list[str]:
    notes = list(read.notes)
    if read.other_files:
        notes.append(f"{read.other_files:,} files passed over: not a person's image")
    for exclusion in exclusions:
        notes += exclusion.notes
    return notes
