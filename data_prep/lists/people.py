"""Who is in a list: merging lists by name, and removing those who are in a test set."""

from __future__ import annotations

import os
import re
import unicodedata
from pathlib import Path
from typing import Sequence

import numpy as np

from face_io.errors import InputError
from face_io.text.lines import read_lines
from face_io.text.listing import Listing, is_image_name, list_folder, person_of, read_list


def normalised(name: str) -> str:
    """`José_García` and `jose garcia` are one person."""
    letters = unicodedata.normalize("NFKD", name).casefold()
    return re.sub(r"[\u0300-\u036f\s_.,'\u2019\"-]+", "", letters)


def read_sources(sources: Sequence[Path], root: Path | None) -> list[Listing]:
    """Trees and lists, with paths from one root: by default, the one above all the trees."""
    trees = [os.path.abspath(source) for source in sources if source.is_dir()]
    if root is None and trees and len(trees) < len(sources):
        raise InputError("to merge lists with folders, give --root: where the lists' paths start")
    root = root or Path(os.path.commonpath(trees) if trees else ".")
    return [
        list_folder(one).from_root(root) if one.is_dir() else read_list(one, root)
        for one in sources
    ]


def merge(listings: Sequence[Listing]) -> Listing:
    """People of one name get one label. Within one list, different labels stay different people."""
    if len(listings) == 1:
        return listings[0]
    labels_of: dict[tuple[str, int], int] = {}
    names: list[str] = []
    labels = []
    for listing in listings:
        seen: dict[str, int] = {}
        own = []
        for name in listing.people():
            key = normalised(name)
            seen[key] = seen.get(key, 0) + 1
            own.append(labels_of.setdefault((key, seen[key]), len(names)))
            names += [name] * (own[-1] == len(names))
        labels.append(np.array(own)[listing.labels])
    paths = [path for listing in listings for path in listing.paths]
    passed_over = sum(listing.passed_over for listing in listings)
    return Listing(listings[0].root, paths, np.concatenate(labels), names, passed_over=passed_over)


def names_in(source: Path) -> set[str]:
    """From a folder per person, a pairs or people file, a list, or one name per line."""
    if source.is_dir():
        return {normalised(entry.name) for entry in source.iterdir() if entry.is_dir()}
    names = set()
    for _, line in read_lines(source):
        for cell in re.split(r"[\t;]|,(?! )|(?:^|\s)\d+(?=\s|$)", line):
            cell = cell.strip(' "').replace("\\", "/")
            names.add(normalised(person_of(cell.lstrip("./")) if is_image_name(cell) else cell))
    return {name for name in names if name and not name.isdecimal()}


def overlap(listing: Listing, test_sets: Sequence[Path], real_names: Path | None) -> list[int]:
    """The labels of the people who are in any of the test sets."""
    names = listing.people()
    if real_names:
        parts = (re.split(r"[\t,; ]+", line, maxsplit=1) for _, line in read_lines(real_names))
        known = {part[0].strip('"'): re.sub(r"@\w\w$", "", part[-1]) for part in parts}
        names = [known.get(name, name) for name in names]
    identifiers = [name for name in names if re.fullmatch(r"[a-z]{0,2}\d+|m\.0\w+", name)]
    if len(identifiers) > len(names) / 2:
        raise InputError(
            f"the people have identifiers such as {identifiers[0]!r}, so they cannot be compared "
            "by name. Give --names, a file with an identifier and a name on each line."
        )
    excluded = set().union(*map(names_in, test_sets))
    return [label for label, name in enumerate(names) if normalised(name) in excluded]
