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
from data_prep.importers.insightface import read_insightface
from data_prep.importers.insightface_pairs import pair_lines, unpack_pairs
from data_prep.importers.megaface import read_megaface
from data_prep.importers.ms_celeb import read_ms_celeb
from data_prep.importers.multi_pie import read_multi_pie
from data_prep.importers.named_files import read_named_files
from data_prep.importers.umdfaces import read_umdfaces
from face_io.calls import option
from face_io.errors import ArgumentError, InputError, first_few
from face_io.lists.list_files import LIST, write_list
from face_io.lists.listing import Listing, listing_of
from face_io.packed.pair_file import is_packed_pairs, read_packed_pairs
from face_io.parallel import progress
from face_io.results import Result
from face_io.text.lines import write_lines
from face_io.text.tables import open_table, path_cell, write_rows
from face_io.writing.ownership import Layout, check_free
from face_io.writing.staging import staged

_TABLE = "faces.csv"
_SKIPPED = "skipped.txt"
_PAIRS = "pairs.txt"
_LAYOUT = Layout(inside=(LIST, f"{LIST}.names.txt", _TABLE, _SKIPPED, _PAIRS))


@dataclass(frozen=True, repr=False)
class ImportedSet(Result):
    """What import_faces wrote.

    Attributes:
        list: The list of the faces, labelled by person if they are known.
        table: The table, with a row for each face.
        root: Where the paths of both start.
        images: The number of faces.
        people: The number of people. It is 0 for a file of pairs, which names nobody.
        columns: The table's columns after path and person.
        skipped: For each reason to skip an image or a line, how often it applied.
        skipped_list: The file that names each of those.
        pairs: The pairs file, if the source was one such as lfw.bin. Otherwise None.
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
    pairs: Path | None = field(default=None, repr=False)


def import_faces(
    format: str,
    sources: Sequence[Path],
    out: Path,
    images: Path | None,
    min_score: float,
    swap_colors: bool | None,
    force: bool,
) -> ImportedSet:
    """Do the work of facecaffe.import_faces, which describes the arguments."""
    check_free(out, force, _LAYOUT)
    images = images or Path(f"{out}-images")
    if out.resolve() in images.resolve().parents:
        raise ArgumentError(f"{images} lies inside {out}. Put them side by side.")
    if format == "insightface":
        return _import_insightface(_only(sources, format), out, images, swap_colors, force)
    if swap_colors is not None:
        raise ArgumentError(f"{option('swap_colors')} goes only with the format insightface")
    return _write_set(_open_set(format, sources, images, min_score, force), out, force)


def _only(sources: Sequence[Path], format: str) -> Path:
    if len(sources) > 1:
        raise ArgumentError(f"{format} takes one source. make_list merges lists.")
    return sources[0]


def _open_set(
    format: str, sources: Sequence[Path], images: Path, min_score: float, force: bool
) -> PublicSet:
    if format == "ms-celeb":
        return read_ms_celeb(sources, images, force)
    if format == "umdfaces":
        return read_umdfaces(sources)
    if format == "ijb-a":
        return read_ijba(sources, images, force)

    source = _only(sources, format)
    if format == "imdb-wiki":
        return read_imdb_wiki(source, min_score)
    if format == "multi-pie":
        return read_multi_pie(source)
    if format == "megaface":
        return read_megaface(source)
    return read_named_files(source, format)


def _import_insightface(
    source: Path, out: Path, images: Path, swap_colors: bool | None, force: bool
) -> ImportedSet:
    if not is_packed_pairs(source):
        return _write_set(read_insightface(source, images, swap_colors, force), out, force)

    packed = read_packed_pairs(source)
    with staged(out, force, _LAYOUT, facts={"root": os.path.abspath(images)}) as stand_in:
        stand_in.mkdir()
        notes = unpack_pairs(packed, source, images, swap_colors, force)
        write_lines(stand_in / _PAIRS, pair_lines(packed))
        write_lines(stand_in / LIST, packed.contents)
        write_lines(stand_in / _TABLE, ["path", *packed.contents])
        write_lines(stand_in / _SKIPPED, [])
    return ImportedSet(
        list=out / LIST,
        table=out / _TABLE,
        root=images,
        images=len(packed.contents),
        people=0,
        columns=[],
        skipped={},
        skipped_list=out / _SKIPPED,
        notes=notes,
        pairs=out / _PAIRS,
    )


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
        notes=[*notes, *public_set.notes],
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
