"""What import_faces does: read a set with the reader for its format, and write its files."""

from __future__ import annotations

import os
from collections import Counter
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Sequence

from data_prep.importers.entries import PublicSet, Skip
from data_prep.importers.ijba import read_ijba
from data_prep.importers.imdb_wiki import read_imdb_wiki
from data_prep.importers.megaface import read_megaface
from data_prep.importers.ms_celeb import read_ms_celeb
from data_prep.importers.multi_pie import read_multi_pie
from data_prep.importers.named_files import read_named_files
from data_prep.importers.umdfaces import read_umdfaces
from face_io.errors import ArgumentError, InputError, first_few
from face_io.lists.list_files import LIST, write_list
from face_io.lists.listing import Listing, listing_of
from face_io.parallel import progress
from face_io.results import Result
from face_io.text.lines import write_lines
from face_io.text.tables import open_table, path_cell, write_rows
from face_io.writing.ownership import Layout, check_free
from face_io.writing.staging import staged

_TABLE = "faces.csv"
_SKIPPED = "skipped.txt"
_LAYOUT = Layout(inside=(LIST, f"{LIST}.names.txt", _TABLE, _SKIPPED))


@dataclass(frozen=True, repr=False)
class ImportedSet(Result):
    """What import_faces wrote.

    Attributes:
        list: The list of the faces, labelled by person.
        table: The table, with a row for each face.
        root: Where the paths of both start.
        images: The number of faces.
        people: The number of people.
        columns: The table's columns after path and person.
        skipped: For each reason to skip an image or a line, how often it applied.
        skipped_list: The file that names each of those.
    """

    list: Path
    table: Path
    root: Path
    images: int
    people: int
    columns: Sequence[str] = field(repr=False)
    skipped: dict[str, int] = field(repr=False)
    skipped_list: Path = field(repr=False)
    notes: Sequence[str] = ()


def import_faces(
    format: str,
    sources: Sequence[Path],
    out: Path,
    images: Path | None,
    min_score: float,
    force: bool,
) -> ImportedSet:
    """Do the work of facecaffe.import_faces, which describes the arguments."""
    check_free(out, force, _LAYOUT)
    images = images or Path(f"{out}-images")
    if out.resolve() in images.resolve().parents:
        raise ArgumentError(f"{images} lies inside {out}. Put them side by side.")
    return _write_set(_open_set(format, sources, images, min_score, force), out, force)


def _open_set(
    format: str, sources: Sequence[Path], images: Path, min_score: float, force: bool
) -> PublicSet:
    if format == "ms-celeb":
        return read_ms_celeb(sources, images, force)
    if format == "umdfaces":
        return read_umdfaces(sources)
    if format == "ijb-a":
        return read_ijba(sources, images, force)

    if len(sources) > 1:
        raise ArgumentError(f"{format} takes one source. make_list merges lists.")
    if format == "imdb-wiki":
        return read_imdb_wiki(sources[0], min_score)
    if format == "multi-pie":
        return read_multi_pie(sources[0])
    if format == "megaface":
        return read_megaface(sources[0])
    return read_named_files(sources[0], format)


def _write_set(public_set: PublicSet, out: Path, force: bool) -> ImportedSet:
    facts = {"root": os.path.abspath(public_set.root)}
    with staged(out, force, _LAYOUT, facts=facts) as stand_in:
        stand_in.mkdir()
        listing, skips = _write_table(public_set, stand_in / _TABLE)
        skipped_lines = [f"{skip.what}: {skip.reason}" for skip in skips]
        if not listing.paths:
            raise InputError(f"there is no face to import. {first_few(skipped_lines, 3)}".strip())
        write_list(stand_in / LIST, listing)
        write_lines(stand_in / _SKIPPED, skipped_lines)

    notes = []
    if skips:
        notes.append(f"{len(skips):,} skipped, listed in {out / _SKIPPED}")
    return ImportedSet(
        list=out / LIST,
        table=out / _TABLE,
        root=public_set.root,
        images=len(listing.paths),
        people=listing.people_count,
        columns=list(public_set.columns),
        skipped=dict(Counter(skip.reason for skip in skips)),
        skipped_list=out / _SKIPPED,
        notes=notes,
    )


def _write_table(public_set: PublicSet, file: Path) -> tuple[Listing, list[Skip]]:
    """Go through the set, with a row for each face. Returns the faces, and what was skipped."""
    paths = []
    people = []
    skips = []
    with open_table(file) as table, closing(public_set.entries) as entries:
        write_rows(table, [["path", "person", *public_set.columns]])
        for entry in progress(entries, "Importing"):
            if isinstance(entry, Skip):
                skips.append(entry)
                continue
            paths.append(entry.path)
            people.append(entry.person)
            write_rows(table, [[path_cell(entry.path), entry.person, *entry.values]])
    return listing_of(public_set.root, paths, people), skips
