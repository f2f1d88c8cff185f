"""Reading several sources of faces, and merging them by person."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Sequence

import numpy as np

from face_io.datasets import open_listing
from face_io.errors import InputError
from face_io.lists.folders import list_folder
from face_io.lists.listing import Listing
from face_io.people import find_people


def read_sources(sources: Sequence[Path], root: Path | None) -> list[Listing]:
    """Trees, lists and tables, with paths from one root: by default, the one above all trees."""
    trees = [os.path.abspath(source) for source in sources if source.is_dir()]
    if root is None and trees and len(trees) < len(sources):
        raise InputError("to merge lists with folders, give --root: where the lists' paths start")
    root = root or Path(os.path.commonpath(trees) if trees else ".")
    return [
        list_folder(one).from_root(root) if one.is_dir() else open_listing(one, root)
        for one in sources
    ]


def merge(listings: Sequence[Listing]) -> Listing:
    """People of one name get one label. Within one list, different labels stay different people."""
    if len(listings) == 1:
        return listings[0]
    names: list[str] = []
    labels = []
    for listing, people in zip(listings, comparable_people(listings)):
        own = find_people(people, names)
        for label, name in enumerate(people):
            if own[label] == -1:
                own[label] = len(names)
                names.append(name)
        labels.append(np.array(own)[listing.labels])
    paths = [path for listing in listings for path in listing.paths]
    passed_over = sum(listing.passed_over for listing in listings)
    return Listing(listings[0].root, paths, np.concatenate(labels), names, passed_over=passed_over)


def comparable_people(listings: Sequence[Listing]) -> list[list[str]]:
    """Each listing's people. Lists of bare numbers go by their folders only if all of them can."""
    people = [listing.people() for listing in listings]
    unnamed = [index for index, listing in enumerate(listings) if not listing.named]
    if any(people[index] is listings[index].names for index in unnamed):
        for index in unnamed:
            people[index] = listings[index].names
    return people
