"""Who is enrolled, who is asked for, and who is who, from lists or from arrays."""

from __future__ import annotations

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Sequence

import numpy as np

from face_eval.embeddings import as_labels, pandas_index, require_same_columns
from face_eval.sources import as_embeddings, has_names, load_features
from face_io.calls import option
from face_io.errors import InputError, first_few
from face_io.features import Features
from face_io.labels.tasks import class_name
from face_io.lists.label_table import PERSON_COLUMNS, LabelTable
from face_io.lists.list_files import images_and_listing
from face_io.lists.listing import Listing, comparable_people
from face_io.lists.lookup import locate
from face_io.people import (
    find_people,
    folder_people,
    named_people,
    require_told_apart,
)
from face_io.provenance.overlap import named_by_folders
from face_io.text.cells import BLANKS


@dataclass(frozen=True)
class GalleryProtocol:
    """The parts that N features play.

    Attributes:
        gallery: The rows of the enrolled images.
        probes: The rows of the images to identify.
        people: N names, which are empty where a row has no person or plays no part.
        groups: N labels to break the figures down by, such as poses, or None.
    """

    gallery: np.ndarray
    probes: np.ndarray
    people: np.ndarray
    groups: np.ndarray | None = None


def from_lists(
    stored: Features, gallery: Path, probes: Path | None, labels: Path | None, by: str | None
) -> GalleryProtocol:
    """The protocol that list files give. Without a list of probes, every other image is one.

    `by` is a column of `labels`.

    Who is who comes from the first of these that says: the table of labels, the labels in both
    lists, the feature file, and the folders.
    """
    enrolled, gallery_listing = _read_side(gallery, stored)
    asked = np.setdiff1d(np.arange(len(stored.paths)), enrolled)
    probe_listing = None
    if probes:
        asked, probe_listing = _read_side(probes, stored)
    _require_apart([stored.paths[row] for row in np.intersect1d(enrolled, asked)])
    used = np.concatenate([enrolled, asked])
    paths = [stored.paths[row] for row in used]

    table = LabelTable(labels) if labels else None
    unused_labels = None
    if table and table.person_column:
        people = _cells_for(paths, table.people(), table, stored.name)
        _require_no_class(table, people, paths)
    elif gallery_listing and probe_listing:
        people = _people_in_lists(gallery_listing, probe_listing)
    else:
        people = _own_people(stored, paths)
        unused_labels = gallery_listing
    enrolled_people = people[: len(enrolled)]
    require_told_apart(enrolled_people, f"The gallery {gallery}")
    if unused_labels:
        _require_same_groups(gallery, unused_labels, enrolled_people)

    groups = None
    if table and by:
        cells = _cells_for(paths, table.cells(by), table, stored.name)
        groups = _spread(_group_names(cells), used, len(stored.paths))
    return GalleryProtocol(enrolled, asked, _spread(people, used, len(stored.paths)), groups)


def from_arrays(gallery: Any, probes: Any, by: Any) -> tuple[Features, GalleryProtocol]:
    """Both sides' features as one set, and its protocol. `by` has a label for each probe."""
    gallery = as_embeddings(gallery, "gallery")
    probes = as_embeddings(probes, "probes")
    require_same_columns(gallery=gallery, probes=probes)
    enrolled = load_features(gallery, "gallery")
    asked = load_features(probes, "probes")
    _require_apart(sorted(set(enrolled.paths) & set(asked.paths)))
    _require_alike(enrolled, asked)
    stored = replace(Features.join([enrolled, asked]), name="the gallery and the probes")
    count = len(stored.paths)

    if gallery.people is not None and probes.people is not None:
        people = named_people(gallery.people + probes.people, stored.paths)
    elif gallery.people is None and probes.people is None and _are_named(enrolled, asked):
        people = folder_people(stored.paths, stored.name)
    else:
        raise InputError(
            f"{option('gallery')} and {option('probes')} must both say who is who. "
            "Give each as facecaffe.Embeddings(vectors, people=labels)."
        )
    require_told_apart(people[: len(gallery)], "The gallery")
    stored = replace(stored, listed_people=dict(zip(stored.paths, people)))

    probe_rows = np.arange(len(gallery), count)
    groups = None
    if by is not None:
        if probes.index and pandas_index(by) not in (None, probes.index):
            raise InputError(
                f"{option('by')} and {option('probes')} have different pandas indexes. "
                "Align them, or give .to_numpy() to go by position."
            )
        cells = as_labels(by, option("by"), len(probes), allows_fractions=True)
        groups = _spread(_group_names(cells), probe_rows, count)
    return stored, GalleryProtocol(np.arange(len(gallery)), probe_rows, np.array(people), groups)


def _are_named(*sides: Features) -> bool:
    return all(has_names(side) for side in sides)


def _require_alike(gallery: Features, probes: Features) -> None:
    gallery_width = gallery.features.shape[1]
    probe_width = probes.features.shape[1]
    if gallery_width != probe_width:
        raise InputError(f"the gallery has {gallery_width} dimensions, the probes {probe_width}")
    if (gallery.mirror_features is None) != (probes.mirror_features is None):
        raise InputError("give mirrors for both the gallery and the probes, or for neither")


def _require_apart(shared_paths: Sequence[str]) -> None:
    if shared_paths:
        raise InputError(f"some probes are in the gallery too: {first_few(shared_paths)}")


def _read_side(listed: Path, stored: Features) -> tuple[np.ndarray, Listing | None]:
    """A list's rows in the feature file, and its people if it labels them."""
    paths, _, listing = images_and_listing(Path(), listed)
    return locate(paths, stored.paths, stored.name, listed), listing


def _own_people(stored: Features, paths: Sequence[str]) -> list[str]:
    if stored.listed_people:
        return [stored.listed_people[path] for path in paths]
    return folder_people(paths, stored.name)


def _people_in_lists(gallery: Listing, probes: Listing) -> list[str]:
    """The person of each image of the gallery and then of the probes, as the gallery spells it."""
    gallery_names, probe_names = comparable_people([gallery, probes])
    respelled = []
    for name, match in zip(probe_names, find_people(probe_names, gallery_names)):
        respelled.append(name if match == -1 else gallery_names[match])

    person_at = {}
    for listing, names in ((gallery, gallery_names), (probes, respelled)):
        for path, label in zip(listing.paths, listing.labels.tolist()):
            person_at[path] = names[label]
    return named_people(list(person_at.values()), list(person_at))


def _require_no_class(table: LabelTable, people: Sequence[str], paths: Sequence[str]) -> None:
    """A column such as `label` may hold classes, which would be easy people to identify."""
    is_certain = any(table.column(name) == table.person_column for name in PERSON_COLUMNS)
    values = len(set(people))
    folders = len(set(named_by_folders(paths)))
    if not is_certain and values < folders:
        raise InputError(
            f"{table.file}: {table.person_column} has {values:,} values for {folders:,} folders. "
            "Name it `person` if it says who is who, and otherwise something else."
        )


def _require_same_groups(gallery: Path, listing: Listing, people: Sequence[str]) -> None:
    """The gallery's own labels must group its images as `people` does."""
    labels = list(listing.people_by_path().values())
    combinations = len(set(zip(labels, people)))
    if combinations > min(len(set(labels)), len(set(people))):
        raise InputError(
            f"the labels in {gallery} disagree with the folders or the feature file's people, "
            "so the probes' people are not known. "
            f"Give {option('probes')} with labels too, or {option('labels')}."
        )


def _cells_for(
    paths: Sequence[str], cells: Sequence[str], table: LabelTable, place: str
) -> list[str]:
    """Each image's cell, given the cells of one column of the table."""
    return [cells[row] for row in locate(paths, table.paths, table.file, place)]


def _group_names(cells: Sequence[str]) -> list[str]:
    """Each cell's class, in the first of its spellings."""
    spellings = dict.fromkeys(BLANKS, "missing")
    return [spellings.setdefault(class_name(cell), cell) for cell in cells]


def _spread(values: Sequence[str], rows: np.ndarray, count: int) -> np.ndarray:
    """`count` texts, which are empty except at `rows`."""
    spread = np.full(count, "", object)
    spread[rows] = values
    return spread.astype(str)
