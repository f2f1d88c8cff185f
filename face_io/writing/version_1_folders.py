"""Folders of format version 1, which recorded the endings of their files, and not the files."""

from __future__ import annotations

import csv
import os
import re
from pathlib import Path
from typing import Any, Callable, Sequence

from face_io.writing.copy_names import original_name
from face_io.writing.image_folder import DEMO, RECORD

UNKNOWN = "unknown"  # The origin of their files, which are therefore made anew.

SUMMARIES = ("alignment.csv", "list.txt", "list.txt.names.txt", "skipped.txt")
_DEMO_MARKER = "made-by-facecaffe-demo"
_DEMO_FILES = re.compile(
    rf"{_DEMO_MARKER}|train\.txt|pairs\.txt|faces/(labels\.csv|synthetic\d+/synthetic\d+_\d+\.png)"
    r"|train_lmdb/(data\.mdb|lock\.mdb|labels\.npy|names\.txt|mean\.binaryproto|skipped\.txt)"
    r"|center/((solver|train_val|deploy)\.prototxt|snapshot_iter_\d+\.(caffemodel|solverstate))"
)
_NAMES = {
    DEMO: _DEMO_FILES,
    "import_faces": re.compile(r"[^/]+/(\d+-)?FaceId-\d+(-\d+)?\.jpg"),
    "deepid2": re.compile(
        r"fit_pairs\.txt|[^/]+/(\w+\.prototxt|snapshot_iter_\d+\.\w+|train\.log|(test|fit)\.h5)"
    ),
}


def demo_record(folder: Path) -> dict[str, Any] | None:
    """The demo's folder had only a marker."""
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


def sort_files(
    folder: Path, record: dict[str, Any], images: Sequence[str]
) -> tuple[list[str], list[str]]:
    """Of the files with the tool's endings: those that it can be shown to have written, and the
    others. `images` are the job's inputs now."""
    is_own = _test_for(folder, record, images)
    endings = tuple(ending.lower() for ending in record["writes"])
    files = (file for file in folder.rglob("[!.]*") if not file.is_dir() and file.name != RECORD)
    names = (file.relative_to(folder).as_posix() for file in files)
    candidates = sorted(name for name in names if name.lower().endswith(endings))
    return [n for n in candidates if is_own(n)], [n for n in candidates if not is_own(n)]


def _test_for(folder: Path, record: dict[str, Any], images: Sequence[str]) -> Callable[[str], bool]:
    if record["tool"] in _NAMES:
        pattern = _NAMES[record["tool"]]
        return lambda name: bool(pattern.fullmatch(name)) or (folder / name).is_symlink()
    if record["tool"] == "megaface_bin":
        finished = (folder / RECORD).stat().st_mtime_ns if record["complete"] else float("inf")
        return lambda name: (folder / name).stat().st_mtime_ns <= finished
    listed = _listed(folder)
    # crop_patches lists nothing, and a killed run had not listed everything yet.
    inputs = set() if listed and record["complete"] else set(images)
    return lambda name: name in SUMMARIES or name in listed or original_name(name) in inputs


def _listed(folder: Path) -> set[str]:
    for name, first_cell in [("alignment.csv", _before_comma), ("list.txt", _before_label)]:
        if (folder / name).is_file():
            lines = (
                (folder / name).read_text("utf-8", "surrogateescape").replace("\0", "").split("\n")
            )
            return {os.path.normpath(first_cell(line)) for line in lines if line}
    return set()


def _before_comma(line: str) -> str:
    return next(csv.reader([line]))[0]


def _before_label(line: str) -> str:
    return line.rpartition(" ")[0]
