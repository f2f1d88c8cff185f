"""Finding the images in a folder tree."""

from __future__ import annotations

import os
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Iterable, Iterator

from face_io.errors import FileError, InputError
from face_io.lists.listing import Listing, listing_of
from face_io.parallel import progress
from face_io.people import folder_people
from face_io.text.cells import require_storable
from face_io.text.paths import is_image_name, is_video_name
from face_io.writing.image_folder import DRAWING_TOOL, RECORD, check_whole, read_record

_LIVE_PHOTO_ENDINGS = (".heic", ".heif", ".jpg", ".jpeg")
_LIVE_PHOTO_SECONDS = 4  # Its film takes three.
# Thumbnails, resource forks, recycle bins and snapshots, whose files have an image's ending.
_SYSTEM_FOLDERS = {"__macosx", "@eadir", "#recycle", "@recycle", "$recycle.bin", "#snapshot"}


def scan_images(root: Path) -> tuple[list[str], int]:
    """The image files below `root`, sorted, and the number of other files."""
    images, others = _scan(root)
    require_storable(images, root)
    return sorted(images), len(others)


def scan_media(root: Path) -> tuple[list[str], int]:
    """As `scan_images`, with videos too. The film of a Live Photo is among the other files."""
    images, others = _scan(root)
    videos = [path for path in others if is_video_name(path)]
    media = without_live_films(images + videos, root)
    require_storable(media, root)
    return sorted(media), len(images) + len(others) - len(media)


def other_files_notes(count: int, wanted: str = "images") -> list[str]:
    """A sentence on the other files that a scan met, if there were any."""
    if not count:
        return []
    return [f"{count:,} files were passed over, since they are not {wanted}"]


def without_live_films(paths: list[str], root: Path) -> list[str]:
    """The paths, less each short .MOV that an iPhone keeps beside a photo of the same name."""
    parts = [os.path.splitext(path) for path in paths]
    stills = {stem for stem, ending in parts if ending.lower() in _LIVE_PHOTO_ENDINGS}
    return [
        path
        for path, (stem, ending) in zip(paths, parts)
        if not (ending.lower() == ".mov" and stem in stills and _is_short(root / path))
    ]


def _is_short(video: Path) -> bool:
    """A camera's numbers come round again, so a whole film may share a photo's name by chance."""
    from face_io.pixels.video import (
        seconds_of,  # It loads OpenCV, which lists otherwise do without.
    )

    seconds = seconds_of(video)
    return seconds is not None and seconds <= _LIVE_PHOTO_SECONDS


def _scan(root: Path) -> tuple[list[str], list[str]]:
    """The images, and the other files."""
    images = []
    others = []
    for path in walk_files(root):
        if is_image_name(path) or _is_image_without_ending(root, path):
            images.append(path)
        else:
            others.append(path)
    drawn = tuple(_drawn_folders(root, others))
    if drawn:
        others += [path for path in images if path.startswith(drawn)]
        images = [path for path in images if not path.startswith(drawn)]
    return images, others


def _drawn_folders(root: Path, other_files: Iterable[str]) -> Iterator[str]:
    """The subfolders that hold copies of photos with names drawn in, each with its slash."""
    for path in other_files:
        if path.endswith(f"/{RECORD}"):
            with suppress(InputError):  # Another program's file may have the record's name.
                record = read_record((root / path).parent)
                if record and record["tool"] == DRAWING_TOOL:
                    yield path[: -len(RECORD)]


def _is_image_without_ending(root: Path, path: str) -> bool:
    """Downloaded sets have a few such files, as FaceScrub's probes do. Their first bytes tell."""
    file = os.path.join(root, path)
    if os.path.splitext(path)[1][1:].isalnum() or not os.path.isfile(file):
        return False
    try:
        with open(file, "rb") as opened:
            start = opened.read(32)
    except OSError:
        return False
    if start[4:8] == b"ftyp":
        from face_io.pixels import heif  # It loads OpenCV, which lists otherwise do without.

        return heif.kind_of(start) is not None
    return start.startswith((b"\xff\xd8\xff", b"\x89PNG", b"GIF8"))


def walk_files(root: Path) -> Iterable[str]:
    """The path from `root` of every visible file below it, in no order. Links are followed."""
    if not root.is_dir():
        raise InputError(f"{root} is not a folder")
    check_whole(root)
    return progress(_walk(str(root), "", (os.path.realpath(root),)), "Scanning", "file")


def is_hidden(name: str) -> bool:
    """Whether a file or folder of this name is the system's, and no part of the user's photos."""
    return name.startswith(".") or name.lower() in _SYSTEM_FOLDERS


def _walk(folder: str, prefix: str, ancestors: tuple[str, ...]) -> Iterator[str]:
    try:
        with os.scandir(folder) as found:
            entries = list(found)
    except PermissionError:
        raise FileError(f"you may not read {folder}. Get the right to, or move it away.") from None
    for entry in entries:
        if is_hidden(entry.name):
            continue
        if not entry.is_dir():
            yield prefix + entry.name
            continue
        real = os.path.realpath(entry.path)
        if real not in ancestors:  # Links can form loops.
            yield from _walk(entry.path, f"{prefix}{entry.name}/", (*ancestors, real))


def list_folder(root: Path) -> Listing:
    """The images under `root`, which has a folder for each person. They may lie at any depth."""
    images, others = scan_images(root)
    listing = listing_of(root, images, folder_people(images, root))
    if not listing.paths:
        raise InputError(
            f"{root} has no images in folders that name people. Put each person's in a folder, "
            "or give a list with labels."
        )
    return replace(listing, passed_over=others + listing.passed_over)
