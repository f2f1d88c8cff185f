"""Splitting and balancing a list, from its file to the new lists' files."""

from __future__ import annotations

import csv
import os
from contextlib import ExitStack
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, Sequence

import numpy as np

from data_prep.lists import splitting
from data_prep.lists.copies import find_copies, root_of
from data_prep.lists.people import passed_over_notes, read_source
from face_io.errors import InputError
from face_io.lists.balancing import BalanceChanges, Balancer
from face_io.lists.label_table import PERSON_COLUMNS, LabelTable, are_people, is_label_table
from face_io.lists.list_files import write_list
from face_io.lists.listing import Listing
from face_io.results import Result
from face_io.text.cells import text_cell
from face_io.text.tables import open_table
from face_io.writing.ownership import ONE_FILE, Layout, check_free
from face_io.writing.staging import staged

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
class SplitLists(Result):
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


def save_lists(
    lists: dict[Path, Listing], root: Path, force: bool, layout: Layout = ONE_FILE
) -> list[WrittenList]:
    """Write all of the lists, or none. `root` is where their paths start."""
    written = []
    with ExitStack() as stack:
        for path, listing in lists.items():
            _require_images(path, len(listing.paths))
            stand_in = stack.enter_context(staged(path, force, layout, facts=root_fact(root)))
            write_list(stand_in, listing)
            written.append(WrittenList(path, len(listing.paths), listing.people_count))
    return written


def _save_tables(
    table: LabelTable, parts: dict[Path, np.ndarray], root: Path, force: bool
) -> list[WrittenList]:
    """Write those rows of the table to each path."""
    written = []
    with ExitStack() as stack:
        for path, indices in parts.items():
            _require_images(path, len(indices))
            stand_in = stack.enter_context(staged(path, force, facts=root_fact(root)))
            write_table_rows(stand_in, table, indices)
            written.append(WrittenList(path, len(indices), people=None))
    return written


def write_table_rows(
    file: Path, table: LabelTable, indices: np.ndarray, people: Sequence[str] = ()
) -> None:
    """Write those rows of the table. The cells are the user's, and stay as given.

    `people` names each of those rows' person anew. They go into the column that surely says who is
    shown, or else into a new one, which readers prefer to the folders and to any other.
    """
    columns = list(table.rows[0].columns)
    person_column = next(filter(None, map(table.column, PERSON_COLUMNS)), "person")
    if people and person_column not in columns:
        columns.append(person_column)
    with open_table(file) as opened:
        writer = csv.writer(opened, lineterminator="\n")
        writer.writerow(columns)
        for place, index in enumerate(indices):
            cells = [table.rows[index].get(column) for column in columns]
            if people:
                cells[columns.index(person_column)] = text_cell(people[place])
            writer.writerow(cells)


def _require_images(path: Path, count: int) -> None:
    if not count:
        raise InputError(f"no image is left for {path}")


def root_fact(root: Path) -> dict[str, str]:
    """An output's record holds the root, so that a later split finds the images."""
    return {"root": os.path.abspath(root)}


def split_list(
    source: Path,
    train: Path,
    val: Path,
    by: str,
    fraction: float,
    seed: int,
    force: bool,
    root: Path | None,
) -> SplitLists:
    """Do the work of facecaffe.split_list, which describes the arguments."""
    is_table = is_label_table(source)
    for output in (train, val):
        check_free(output, force, ONE_FILE if is_table else _LIST)
    table = LabelTable(source) if is_table else None
    listing = table.listing(Path()) if table else read_source(source)
    has_people = not is_table or are_people(listing.names)
    if by == "person" and not has_people:
        raise InputError(f"{source} does not tell people apart. Add a column `person`.")

    root = root or root_of(source, listing.paths)
    copies = find_copies(root, listing.paths)
    labels = listing.labels if has_people else np.zeros_like(listing.labels)
    training, validation = _draw_split(copies.sources, labels, by, fraction, seed)
    parts = {train: training, val: validation}
    if table:
        if listing.passed_over:  # The indices count only the rows that have a person.
            table = table.listed()
        written = _save_tables(table, parts, root, force)
    else:
        lists = {path: listing.select(indices) for path, indices in parts.items()}
        if by == "person":  # Split by image, both lists keep the same labels.
            lists = {path: part.relabelled() for path, part in lists.items()}
        written = save_lists(lists, root, force)

    left_out = len(listing.paths) - len(training) - len(validation)
    notes = []
    if left_out:
        notes.append(f"{left_out:,} copies of validation images left out")
    notes += passed_over_notes(listing.passed_over)
    notes += copies.remarks
    return SplitLists(written[0], written[1], left_out, notes)


def _draw_split(
    original_of: np.ndarray, labels: np.ndarray, by: str, fraction: float, seed: int
) -> tuple[np.ndarray, np.ndarray]:
    """The indices of the training images, and those of the validation images."""
    random = np.random.default_rng(seed)
    if by == "person":
        return splitting.split_by_person(original_of, labels, fraction, random)
    always_trained = splitting.one_image_each(labels, random)
    every_image = np.arange(len(labels))
    return splitting.split_by_image(original_of, every_image, always_trained, fraction, random)


def balance_list(
    source: Path,
    out: Path,
    balance: Sequence[int],
    lists: int | None,
    seed: int,
    force: bool,
) -> BalancedLists:
    """Do the work of facecaffe.balance_list, which describes the arguments."""
    if lists:
        outputs = [out.with_name(f"{out.stem}{n}{out.suffix}") for n in range(1, lists + 1)]
        layout = replace(_LIST, named=False)
    else:
        outputs = [out]
        layout = ONE_FILE
    for output in outputs:
        check_free(output, force, layout)

    listing = read_source(source)
    root = root_of(source, listing.paths)
    balancer = Balancer(listing.labels, balance[0], balance[-1], seed)
    written = []
    for turn, output in enumerate(outputs):
        balanced = listing.select(balancer.indices(turn))
        written += save_lists({output: balanced}, root, force, layout)
    return BalancedLists(
        images=len(listing.paths),
        people=listing.people_count,
        changes=balancer.changes(),
        lists=written,
        notes=passed_over_notes(listing.passed_over),
    )
