"""Finding the images in a folder tree."""

from __future__ import annotations

import os
from dataclasses import replace
from pathlib import Path
from typing import Iterable, Iterator

from face_io.errors import InputError
from face_io.parallel import progress
from face_io.text.listing import (
    Listing,
    is_image_name,
    listing_of,
    people_of,
)
from face_io.writing.image_folder import check_whole


def scan_images(root: Path) -> tuple[list[str], int]:
    """The image files below `root`, sorted, and the number of other files."""
    images, others = [], 0
    for path in walk_files(root):
        if is_image_name(path):
            images.append(path)
        else:
            others += 1
    return sorted(images), others


def walk_files(root: Path) -> Iterable[str]:
    if not root.is_dir():
        raise InputError(f"{root} is not a folder")
    check_whole(root)
    return progress(_walk(str(root), "", (os.path.realpath(root),)), "Scanning", "file")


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
    listing = listing_of(root, paths, people_of(paths, root))
    return replace(listing, passed_over=others + len(images) - len(paths))
