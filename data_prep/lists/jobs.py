"""Splitting and balancing a list, from its file to the new lists' files."""

from __future__ import annotations

import csv
import os
from contextlib import ExitStack
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, Sequence

import numpy as np

from data_prep.lists import people, splitting
from data_prep.lists.copies import find_copies, root_of
from face_io.errors import InputError
from face_io.lists.balancing import BalanceChanges, Balancer
from face_io.lists.label_table import LabelTable, are_people, is_label_table
from face_io.lists.list_files import write_list
from face_io.lists.listing import Listing
from face_io.results import Result
from face_io.text.tables import open_table
from face_io.writing.ownership import ONE_FILE, Layout
from face_io.writing.staging import check_free, staged

_LIST = Layout(beside=[".names.txt"])


@dataclass(frozen=True, repr=False)
class WrittenList(Result):
    """A list or a table on disk.

    Attributes:
        path: Its file.
        images: The number of its lines, repeats included.
        people: The number of people in it, or None for a table.
    """

    path: Path
    images: int
    people: int | None


@dataclass(frozen=True, repr=False)
class Split(Result):
    """What split_list wrote. Its rows are the two lists.

    Attributes:
        train: The training list.
        val: The validation list.
        copies_left_out: Copies of validation images, which are in neither.
    """

    train: WrittenList
    val: WrittenList
    copies_left_out: int
    notes: Sequence[str] = ()

    def rows(self) -> list[dict[str, Any]]:
        return [asdict(self.train), asdict(self.val)]


@dataclass(frozen=True, repr=False)
class BalancedLists(Result):
    """What balance_list wrote. Its rows are the lists.

    Attributes:
        images: The number of images in the source.
        people: The number of people in it.
        changes: How many were repeated and left out, in each list.
        lists: The new lists.
    """

    images: int
    people: int
    changes: BalanceChanges
    lists: list[WrittenList] = field(repr=False)
    notes: Sequence[str] = ()

    def rows(self) -> list[dict[str, Any]]:
        return [asdict(written) for written in self.lists]


def _read(source: Path, outputs: Sequence[Path], force: bool, layout: Layout = ONE_FILE) -> Listing:
    for path in outputs:
        check_free(path, force, layout)
    return people.read_sources([source], None)[0]


def save_lists(
    lists: dict[Path, Listing], root: Path, force: bool, layout: Layout = ONE_FILE
) -> list[WrittenList]:
    """Each list's record has the root, so that a later split finds the images."""
    facts = {"root": os.path.abspath(root)}
    with ExitStack() as stack:
        for path, listing in lists.items():
            if not listing.paths:
                raise InputError(f"no image is left for {path}")
            write_list(stack.enter_context(staged(path, force, layout, facts=facts)), listing)
    return [WrittenList(path, len(one.paths), one.people_count) for path, one in lists.items()]


def _write_tables(
    table: LabelTable, parts: dict[Path, np.ndarray], root: Path, force: bool
) -> list[WrittenList]:
    """Cells go back as they came, since all of them are the user's own."""
    facts = {"root": os.path.abspath(root)}
    columns = table.rows[0].columns
    with ExitStack() as stack:
        for path, rows in parts.items():
            if not len(rows):
                raise InputError(f"no image is left for {path}")
            with open_table(stack.enter_context(staged(path, force, facts=facts))) as file:
                cells = ([*map(table.rows[row].get, columns)] for row in rows)
                csv.writer(file, lineterminator="\n").writerows([columns, *cells])
    return [WrittenList(path, len(rows), None) for path, rows in parts.items()]


def split_list(
    source: Path,
    train: Path,
    val: Path,
    by: str = "image",
    fraction: float = 0.05,
    seed: int = 0,
    force: bool = False,
    root: Path | None = None,
) -> Split:
    listing = _read(source, [train, val], force, ONE_FILE if is_label_table(source) else _LIST)
    random = np.random.default_rng(seed)
    table = LabelTable(source).listed() if is_label_table(source) else None
    has_people = not table or are_people(listing.names)
    if by == "person" and not has_people:
        raise InputError(f"{source} does not tell people apart. Add a column `person`.")
    root = root or root_of(source, listing.paths)
    sources, remarks = find_copies(root, listing.paths)
    if by == "person":
        indices = splitting.split_by_person(sources, listing.labels, fraction, random)
        parts = [listing.select(part).relabelled() for part in indices]
    else:  # Both parts keep the same labels, and everyone keeps an image for training.
        classes = listing.labels if has_people else np.zeros_like(listing.labels)
        kept = splitting.one_image_each(classes, random)
        every = np.arange(len(listing.paths))
        indices = splitting.split_by_image(sources, every, kept, fraction, random)
        parts = [listing.select(part) for part in indices]
    if table:
        written = _write_tables(table, dict(zip([train, val], indices)), root, force)
    else:
        written = save_lists(dict(zip([train, val], parts)), root, force)

    notes = _passed_over(listing) + remarks
    copies = len(listing.paths) - sum(map(len, indices))
    if copies:
        notes.insert(0, f"{copies:,} copies of validation images left out")
    return Split(written[0], written[1], copies, notes)


def _passed_over(listing: Listing) -> list[str]:
    if not listing.passed_over:
        return []
    return [f"{listing.passed_over:,} files or rows passed over: not a person's image"]


def balance_list(
    source: Path,
    out: Path,
    balance: Sequence[int],
    lists: int | None = None,
    seed: int = 0,
    force: bool = False,
) -> BalancedLists:
    outputs = [out]
    layout = ONE_FILE
    if lists:
        outputs = [out.with_name(f"{out.stem}{n}{out.suffix}") for n in range(1, lists + 1)]
        layout = replace(_LIST, named=False)
    listing = _read(source, outputs, force, layout)
    root = root_of(source, listing.paths)
    balancer = Balancer(listing.labels, balance[0], balance[-1], seed)
    written = []
    for turn, path in enumerate(outputs):
        written += save_lists({path: listing.select(balancer.indices(turn))}, root, force, layout)
    return BalancedLists(
        len(listing.paths), listing.people_count, balancer.changes(), written, _passed_over(listing)
    )
