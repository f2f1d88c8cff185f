"""What split_list and balance_list do. Each returns what to tell the user."""

from __future__ import annotations

import csv
import os
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Sequence

import numpy as np

from data_prep.lists import people, splitting
from data_prep.lists.copies import find_copies, root_of
from face_io.errors import InputError
from face_io.lists.balancing import Balancer
from face_io.lists.label_table import LabelTable, are_people, is_label_table
from face_io.lists.list_files import write_list
from face_io.lists.listing import Listing
from face_io.text.tables import open_table
from face_io.writing.ownership import ONE_FILE, Layout
from face_io.writing.staging import check_free, staged

_LIST = Layout(beside=[".names.txt"])


def _read(source: Path, outputs: Sequence[Path], force: bool, layout: Layout = ONE_FILE) -> Listing:
    for path in outputs:
        check_free(path, force, layout)
    return people.read_sources([source], None)[0]


def save_lists(
    lists: dict[Path, Listing], root: Path, force: bool, layout: Layout = ONE_FILE
) -> list[str]:
    """Each list's record has the root, so that a later split finds the images."""
    facts = {"root": os.path.abspath(root)}
    with ExitStack() as stack:
        for path, listing in lists.items():
            if not listing.paths:
                raise InputError(f"no image is left for {path}")
            write_list(stack.enter_context(staged(path, force, layout, facts=facts)), listing)
    return [f"{path}: {listing}" for path, listing in lists.items()]


def _write_tables(
    table: LabelTable, parts: dict[Path, np.ndarray], root: Path, force: bool
) -> list[str]:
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
    return [f"{path}: {len(rows):,} rows" for path, rows in parts.items()]


def split_list(
    source: Path,
    train: Path,
    val: Path,
    by: str = "image",
    fraction: float = 0.05,
    seed: int = 0,
    force: bool = False,
    root: Path | None = None,
) -> str:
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
        lines = _write_tables(table, dict(zip([train, val], indices)), root, force)
    else:
        lines = save_lists(dict(zip([train, val], parts)), root, force)
    if copies := len(listing.paths) - sum(map(len, indices)):
        lines.append(f"{copies:,} copies of validation images left out")
    return "\n".join(lines + _passed_over(listing) + remarks)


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
) -> str:
    outputs = [out]
    layout = ONE_FILE
    if lists:
        outputs = [out.with_name(f"{out.stem}{n}{out.suffix}") for n in range(1, lists + 1)]
        layout = replace(_LIST, named=False)
    listing = _read(source, outputs, force, layout)
    root = root_of(source, listing.paths)
    balancer = Balancer(listing.labels, balance[0], balance[-1], seed)
    lines = [f"Read {listing}", *_passed_over(listing), balancer.describe()]
    for turn, path in enumerate(outputs):
        lines += save_lists({path: listing.select(balancer.indices(turn))}, root, force, layout)
    return "\n".join(lines)
