"""Reading several sources of faces, and merging them by person."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Sequence

import numpy as np

from face_io.calls import option
from face_io.datasets import open_listing
from face_io.errors import InputError
from face_io.lists.folders import list_folder
from face_io.lists.listing import Listing, comparable_people
from face_io.people import find_people

_NOT_FOUND = -1


def read_source(source: Path) -> Listing:
    """A folder per person, a list or a table."""
    return read_sources([source], root=None)[0]


def read_sources(sources: Sequence[Path], root: Path | None) -> list[Listing]:
    """Folders, lists and tables, with paths from one root: by default, that above all folders."""
    if root is None:
        root = _common_root(sources)
    listings = []
    for source in sources:
        if source.is_dir():
            listings.append(list_folder(source).from_root(root))
        else:
            listings.append(open_listing(source, root))
    return listings


def _common_root(sources: Sequence[Path]) -> Path:
    folders = [os.path.abspath(source) for source in sources if source.is_dir()]
    if not folders:
        return Path()
    if len(folders) < len(sources):
        raise InputError(
            f"to merge lists with folders, give {option('root')}: where the lists' paths start"
        )
    return Path(os.path.commonpath(folders))


def passed_over_notes(count: int) -> list[str]:
    """The note on a listing's `passed_over`, if there is anything to say."""
    if not count:
        return []
    return [f"{count:,} files or rows passed over: not a person's image"]


def merge(listings: Sequence[Listing]) -> Listing:
    """Give people of one name one label. Within a list, different labels stay different people."""
    if len(listings) == 1:
        return listings[0]
    names: list[str] = []
    labels = []
    paths: list[str] = []
    for listing, people in zip(listings, comparable_people(listings)):
        new_label_of = find_people(people, names)
        for label, name in enumerate(people):
            if new_label_of[label] == _NOT_FOUND:
                new_label_of[label] = len(names)
                names.append(name)
        labels.append(np.array(new_label_of)[listing.labels])
        paths += listing.paths
    passed_over = sum(listing.passed_over for listing in listings)
    return Listing(listings[0].root, paths, np.concatenate(labels), names, passed_over=passed_over)
