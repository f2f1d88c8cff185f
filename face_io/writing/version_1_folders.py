"""Folders of format version 1, which recorded the endings of their files, and not the files."""

from __future__ import annotations

import csv
import os
import re
from pathlib import Path
from typing import Any, Callable, Sequence

from face_io.writing.copy_names import original_name
from face_io.writing.folder_files import FolderFiles
from face_io.writing.image_folder import DEMO, RECORD

_UNKNOWN = "unknown"  # The origin of their files, which are therefore made anew.

_SUMMARIES = ("alignment.csv", "list.txt", "list.txt.names.txt", "skipped.txt")
_DEMO_MARKER = "made-by-facecaffe-demo"
_DEMO_FILES = re.compile(
    rf"{_DEMO_MARKER}|train\.txt|pairs\.txt|faces/(labels\.csv|synthetic\d+/synthetic\d+_\d+\.png)"
    r"|train_lmdb/(data\.mdb|lock\.mdb|labels\.npy|names\.txt|mean\.binaryproto|skipped\.txt)"
    r"|center/((solver|train_val|deploy)\.prototxt|snapshot_iter_\d+\.(caffemodel|solverstate))"
)
_OWN_NAMES = {
    DEMO: _DEMO_FILES,
    "import_faces": re.compile(r"[^/]+/(\d+-)?FaceId-\d+(-\d+)?\.jpg"),
    "deepid2": re.compile(
        r"fit_pairs\.txt|[^/]+/(\w+\.prototxt|snapshot_iter_\d+\.\w+|train\.log|(test|fit)\.h5)"
    ),
}


def demo_record(folder: Path) -> dict[str, Any] | None:
    """The record that the demo's folder would have had, if it has only the old marker."""
    if not (folder / _DEMO_MARKER).is_file():
        return None
    record = {"format_version": 1, "tool": DEMO, "aligner": "", "settings": {}, "complete": True}
    return {**record, "writes": [""]}


def settings_like(current: dict[str, Any], stored: dict[str, Any]) -> dict[str, Any]:
    """The stored settings under today's keys. What went unrecorded is taken to be unchanged."""
    if not stored:
        return {}
    stored = {**stored, "shard": stored.get("shard", "").partition(" ")[0]}
    return {key: stored.get(key, value) for key, value in current.items()}


def take_over(
    folder: Path, record: dict[str, Any], images: Sequence[str], files: FolderFiles
) -> None:
    """Enter in the ledger the files with the tool's endings. `images` are the job's inputs now.

    One that the tool cannot be shown to have written is the user's, or stale, and is refused.
    """
    names = _with_endings(folder, record["writes"])
    is_own = _test_for(folder, record, images)
    files.refuse([name for name in names if not is_own(name)])
    for name in names:
        files.adopt(name, "" if name in _SUMMARIES else _UNKNOWN)
    files.ledger.rewrite()


def _with_endings(folder: Path, endings: Sequence[str]) -> list[str]:
    wanted = tuple(ending.lower() for ending in endings)
    names = []
    for file in folder.rglob("[!.]*"):
        name = file.relative_to(folder).as_posix()
        if not file.is_dir() and file.name != RECORD and name.lower().endswith(wanted):
            names.append(name)
    return sorted(names)


def _test_for(folder: Path, record: dict[str, Any], images: Sequence[str]) -> Callable[[str], bool]:
    """A function that tells whether the record's tool wrote the file of a name."""
    if record["tool"] in _OWN_NAMES:
        pattern = _OWN_NAMES[record["tool"]]
        return lambda name: bool(pattern.fullmatch(name)) or (folder / name).is_symlink()
    if record["tool"] == "megaface_bin":
        finished = (folder / RECORD).stat().st_mtime_ns if record["complete"] else float("inf")
        return lambda name: (folder / name).stat().st_mtime_ns <= finished
    listed = _listed(folder)
    # crop_patches lists nothing, and a killed run had not listed everything yet.
    inputs = set() if listed and record["complete"] else set(images)
    return lambda name: name in _SUMMARIES or name in listed or original_name(name) in inputs


def _listed(folder: Path) -> set[str]:
    """The paths in the folder's table or list."""
    if (folder / "alignment.csv").is_file():
        paths = [next(csv.reader([line]))[0] for line in _lines_of(folder / "alignment.csv")]
    elif (folder / "list.txt").is_file():
        paths = [line.rpartition(" ")[0] for line in _lines_of(folder / "list.txt")]
    else:
        paths = []
    return set(map(os.path.normpath, paths))


def _lines_of(file: Path) -> list[str]:
    text = file.read_text("utf-8", "surrogateescape")
    lines = text.replace("\0", "").split("\n")  # A power cut may have left zeros.
    return [line for line in lines if line]
