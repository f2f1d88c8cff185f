"""List files: a path on each line, and perhaps a label."""

from __future__ import annotations

import array
import os
import re
from pathlib import Path
from typing import Iterator, Sequence

import numpy as np

from face_io.errors import InputError
from face_io.parallel import progress
from face_io.text.folders import scan_images
from face_io.text.lines import read_lines, read_names, write_lines
from face_io.text.listing import (
    LARGEST_LABEL,
    Listing,
    clean_path,
    is_image_name,
    listing_of,
    people_of,
)
from face_io.writing.image_folder import IMAGE_ENDINGS, check_whole, is_inside

LIST = "list.txt"  # What tools call the list that they put in an output folder.
_LABELLED = re.compile(
    r'"?(?P<path>.*?[^\s,;"])"?[\s,;]+"?(?P<label>[-+]?\d+(\.\d*)?([eE][-+]?\d\d?)?)"?'
)
_LABEL_FIRST = re.compile(r'"?(?P<label>\d+)"?[\s,;]+"?(?P<path>.+?)"?')
_ENDING_INSIDE = re.compile(rf'({"|".join(map(re.escape, IMAGE_ENDINGS))})"?[\s,;]', re.I)


def images_and_listing(root: Path, listed: Path | None) -> tuple[list[str], int, Listing | None]:
    """As `images_under`, with the list too if it has labels that tell people apart."""
    if not listed or next(_list_lines(listed, root))[2] is None:
        return (*images_under(root, listed), None)
    listing = read_list(listed, root)
    return list(dict.fromkeys(listing.paths)), 0, listing if len(listing.names) > 1 else None


def images_under(root: Path, listed: Path | None = None) -> tuple[list[str], int]:
    """For tools that need no labels: each image once, and the number of other files."""
    if listed:
        return list(dict.fromkeys(path for _, path, _ in _list_lines(listed, root))), 0
    paths, others = scan_images(root)
    if not paths:
        raise InputError(f"there are no images under {root}")
    return paths, others


def image_files(places: Sequence[Path]) -> list[Path]:
    """These files, and the images under these folders."""
    return [
        file
        for one in places
        for file in ([one / path for path in images_under(one)[0]] if one.is_dir() else [one])
    ]


def names_file(list_file: Path) -> Path:
    return list_file.with_name(f"{list_file.name}.names.txt")


def read_list(file: Path, root: Path) -> Listing:
    """Lines of `path label`, or of `path` alone, where the first folder names the person."""
    paths: list[str] = []
    labels = array.array("q")
    for number, path, label in _list_lines(file, root):
        if paths and (label is None) == bool(labels):
            raise InputError(f"{file}, line {number}: give a label on every line or on none")
        if label is not None:
            labels.append(label)
        elif "/" not in path or not is_inside(path):
            raise InputError(
                f"{file}, line {number}: {path!r} needs a label, or to start with a person's folder"
            )
        paths.append(path)
    if not labels:
        return listing_of(root, paths, people_of(paths, file))
    used, dense = np.unique(labels, return_inverse=True)
    numbers, known = used.tolist(), read_names(names_file(file)) or []
    named = numbers[-1] < len(known)
    return Listing(
        root, paths, dense, [known[n] if named else str(n) for n in numbers], numbers, named
    )


def _list_lines(file: Path, root: Path) -> Iterator[tuple[int, str, int | None]]:
    check_whole(root)
    last = None  # The path before this one.
    for number, line in progress(read_lines(file), str(file), "line"):
        path, _, digits = line.rpartition(" ")
        if (
            len(digits) < 10
            and digits.isdecimal()
            and path.endswith(IMAGE_ENDINGS)
            and path[0] != '"'
        ):
            label: int | None = int(digits)  # The usual form, which needs no patterns.
        else:
            try:
                path, label = _parse_line(line, root, last)
            except InputError as error:
                raise InputError(f"{file}, line {number}: {error}") from None
        if path:
            last = clean_path(path)
            yield number, last, label
    if last is None:
        raise InputError(f"{file} lists no images")


def _parse_line(line: str, root: Path, last: str | None) -> tuple[str, int | None]:
    """The path is "" for a title or a row of column names."""
    if is_image_name(line.rstrip('"')):
        first = _LABEL_FIRST.fullmatch(line)
        is_one_path = not first or os.path.isfile(root / clean_path(line.strip('"')))
        return (
            (line.strip('"'), None)
            if is_one_path or not first
            else (first["path"], int(first["label"]))
        )
    match = _LABELLED.fullmatch(line)
    path = match["path"] if match else line
    has_more = bool(_ENDING_INSIDE.search(path)) and not is_image_name(path)
    is_image = is_image_name(path) or os.path.isfile(root / clean_path(path))
    if last is None and not has_more and not is_image:
        return "", None
    label = float(match["label"]) if match else 0.5
    if has_more or not (is_image or "/" in clean_path(path)) or label % 1 or label >= 2**53:
        raise InputError(f"{line!r} is not a path and one whole-number label")
    if label < 0:
        raise InputError(f"the label {label:g} is negative")
    return path, int(label)


def write_list(file: Path, listing: Listing) -> None:
    """With one space before the label, as stock Caffe needs, and the names beside it."""
    numbers = listing.written_labels()
    labels = list(map(str, numbers))
    # A line that starts with # would be read as a comment.
    lines = (
        f"{'./' * (path[0] == '#')}{path} {labels[n]}"
        for path, n in zip(listing.paths, listing.labels.tolist())
    )
    write_lines(file, lines)
    known = dict(zip(numbers.tolist(), listing.people()))
    count = int(numbers.max()) + 1 if numbers.max() <= LARGEST_LABEL else 0
    write_lines(names_file(file), (known.get(number, str(number)) for number in range(count)))
