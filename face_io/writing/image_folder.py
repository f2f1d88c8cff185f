"""The record that a tool leaves in a folder of images: how it was made, and if it is whole."""

from __future__ import annotations

from pathlib import Path, PurePosixPath
from typing import Any

from face_io.errors import InputError
from face_io.versions import read_versioned_json

RECORD = "made-by.json"
FORMAT_VERSION = 2
DEMO = "demo"  # The one tool whose folder other tools read while it runs.


def read_record(folder: Path) -> dict[str, Any] | None:
    record = read_versioned_json(folder / RECORD, FORMAT_VERSION)
    if record and not record.keys() >= {"tool", "aligner", "settings", "complete"}:
        raise InputError(f"{folder / RECORD} is damaged. Delete it.")
    return record


def check_whole(folder: Path, as_shard: bool = False) -> None:
    folder = folder.resolve()
    for place in [folder, *folder.parents]:
        record = read_record(place)
        if record and not record["complete"] and record["tool"] != DEMO:
            raise InputError(f"{record['tool']} did not finish {place}. Run it again; it resumes.")
        if record and record.get("settings", {}).get("shard") and not as_shard:
            raise InputError(f"{place} is one shard of several. Join them with merge_shards.")


def aligner_of(folder: Path) -> str:
    """How the faces there were aligned, or "" if that is not recorded."""
    folder = folder.resolve()
    record = next(filter(None, map(read_record, [folder, *folder.parents])), None)
    if record and record.get("usual_method"):
        return f"mostly {record['usual_method']}; {record['aligner']}"
    return record["aligner"] if record else ""


def is_inside(path: str) -> bool:
    """Whether a name from a data file stays below the folder that it is joined to."""
    parts = PurePosixPath(path.replace("\\", "/")).parts
    return bool(parts) and parts[0] != "/" and ".." not in parts and "\0" not in path
