"""Which image files there are, and whose face each shows: from a folder tree or a list file."""

from __future__ import annotations

import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Iterator, Sequence

import numpy as np

from face_io.errors import InputError
from face_io.text import read_lines

IMAGE_ENDINGS = (
    *(".jpg", ".png", ".jpeg", ".jpe", ".jfif", ".bmp", ".pgm", ".ppm", ".pnm"),
    *(".tif", ".tiff", ".webp", ".gif", ".avif", ".heic"),
)
LARGEST_LABEL = 2**24  # Caffe keeps labels as float32, which counts exactly up to here.

_LABELLED = re.compile(r'"?(?P<path>.*?[^\s,;"])"?[\s,;]+"?(?P<label>[-+]?\d+)(\.0*)?"?')
_ENDING_INSIDE = re.compile(rf'({"|".join(map(re.escape, IMAGE_ENDINGS))})"?[\s,;]', re.I)


@dataclass(frozen=True)
class Listing:
    """Paths relative to `root`, with forward slashes. Label i stands for `names[i]`."""

    root: Path
    paths: list[str]
    labels: np.ndarray
    names: list[str]
    numbered: bool = False  # The names are the numbers that a list file gave.
    passed_over: int = 0  # Files in the tree that are not images in a person's folder.


def is_image_name(name: str) -> bool:
    return name.lower().endswith(IMAGE_ENDINGS)


def person_of(path: str) -> str:
    return path.partition("/")[0]


def scan_images(root: Path) -> tuple[list[str], int]:
    """The image files below `root`, sorted, and the number of other files."""
    if not root.is_dir():
        raise InputError(f"{root} is not a folder")
    images, others = [], 0
    for path in _walk(str(root), "", (os.path.realpath(root),)):
        if is_image_name(path):
            images.append(path)
        else:
            others += 1
    return sorted(images), others


def _walk(folder: str, prefix: str, ancestors: tuple[str, ...]) -> Iterator[str]:
    with os.scandir(folder) as found:
        entries = list(found)
    for entry in entries:
        if entry.name.startswith(".") or entry.name in ("__MACOSX", "@eaDir"):
            continue  # Thumbnails and resource forks, which often carry an image's ending.
        if not entry.is_dir():
            yield prefix + entry.name
        elif (real := os.path.realpath(entry.path)) not in ancestors:  # Links can form loops.
            yield from _walk(entry.path, f"{prefix}{entry.name}/", (*ancestors, real))


def list_folder(root: Path) -> Listing:
    """One folder per person, at any depth below it."""
    images, others = scan_images(root)
    paths = [path for path in images if "/" in path]
    if not paths:
        raise InputError(f"{root} has no images in folders. Put each person's in a folder.")
    labels, names = _number([person_of(path) for path in paths])
    return Listing(root, paths, labels, names, passed_over=others + len(images) - len(paths))


def read_list(file: Path, root: Path) -> Listing:
    """Lines of `path label`, or of `path` alone, where the first folder names the person."""
    paths: list[str] = []
    labels: list[int] = []
    for number, line in read_lines(file):
        match = None if is_image_name(line.rstrip('"')) else _LABELLED.fullmatch(line)
        path = (match["path"] if match else line.strip('"')).replace("\\", "/")
        path = re.sub(r"^(\./)+", "", path)
        has_more = bool(_ENDING_INSIDE.search(path)) and not is_image_name(path)
        if not paths and not has_more and not is_image_name(path) and not (root / path).is_file():
            continue  # A title, or a row of column names.
        where = f"{file}, line {number}"
        if has_more or not (match or is_image_name(path)):
            raise InputError(f"{where}: {line!r} is not a path and one whole-number label")
        if paths and bool(match) != bool(labels):
            raise InputError(f"{where}: give a label on every line or on none, not {line!r}")
        if match and int(match["label"]) < 0:
            raise InputError(f"{where}: the label {match['label']} is negative")
        if not match and ("/" not in path or os.path.isabs(path) or path.startswith("../")):
            raise InputError(f"{where}: {path!r} needs a label, or to start with a person's folder")
        paths.append(path)
        labels.extend([int(match["label"])] if match else [])
    if not paths:
        raise InputError(f"{file} lists no images")
    people = _number(labels or [person_of(path) for path in paths])
    return Listing(root, paths, *people, numbered=bool(labels))


def _number(people: Sequence[Any]) -> tuple[np.ndarray, list[str]]:
    labels = {person: label for label, person in enumerate(sorted(set(people)))}
    return np.array([labels[person] for person in people], np.int32), list(map(str, labels))


def indices_by_label(labels: np.ndarray) -> list[np.ndarray]:
    """For each label that occurs, in rising order, where it does."""
    order = np.argsort(labels, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(labels[order])) + 1)
