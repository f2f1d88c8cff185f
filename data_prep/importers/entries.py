"""What every importer yields, and the two files that are written from it."""

from __future__ import annotations

import os
from collections import Counter
from pathlib import Path
from typing import Any, Iterable, NamedTuple, Sequence, Union

from face_io.errors import InputError, first_few
from face_io.lists.list_files import LIST, write_list
from face_io.lists.listing import listing_of
from face_io.parallel import progress
from face_io.text.lines import write_lines
from face_io.text.tables import open_table, path_cell, write_rows
from face_io.writing.staging import Layout, staged

TABLE, SKIPPED = "faces.csv", "skipped.txt"
LAYOUT = Layout(inside=(LIST, f"{LIST}.names.txt", TABLE, SKIPPED))


class Face(NamedTuple):
    path: str
    person: str
    values: Sequence[Any] = ()  # One for each of the source's columns.


class Skip(NamedTuple):
    what: str
    reason: str


Entry = Union[Face, Skip]


class Source(NamedTuple):
    root: Path  # Where the faces' paths start.
    columns: Sequence[str]
    entries: Iterable[Entry]


def write_entries(source: Source, out: Path, force: bool) -> str:
    """Returns what to tell the user."""
    paths, people, skips = [], [], []
    with staged(out, force, LAYOUT, facts={"root": os.path.abspath(source.root)}) as new:
        new.mkdir()
        with open_table(new / TABLE) as table:
            write_rows(table, [["path", "person", *source.columns]])
            for entry in progress(source.entries, "Importing"):
                if isinstance(entry, Skip):
                    skips.append(entry)
                    continue
                paths.append(entry.path)
                people.append(entry.person)
                write_rows(table, [[path_cell(entry.path), entry.person, *entry.values]])
        skipped = [f"{what}: {reason}" for what, reason in skips]
        if not paths:
            raise InputError(f"there is no face to import. {first_few(skipped, 3)}".strip())
        listing = listing_of(source.root, paths, people)
        write_list(new / LIST, listing)
        write_lines(new / SKIPPED, skipped)
    lines = [
        f"{out / LIST}: {listing}, with paths from {source.root}",
        f"{out / TABLE}: a row for each",
    ]
    if skips:
        lines.append(f"{len(skips):,} skipped, listed in {out / SKIPPED}:")
    reasons = Counter(reason for _, reason in skips)
    return "\n".join(lines + [f"  {reason}: {count:,}" for reason, count in reasons.items()])
