"""The record that a tool leaves in a folder of images: how it was made, and if it is whole."""

from __future__ import annotations

from pathlib import Path, PurePosixPath
from typing import Any, Iterator

from face_io.errors import InputError
from face_io.placing.aligner_note import AlignerNote
from face_io.versions import read_versioned_json

DRAWING_TOOL = "draw"  # The `tool` of the folders that identify and cluster draw into.
RECORD = "made-by.json"
FORMAT_VERSION = 2
DEMO = "demo"
# These tools fill their folder by running others, which read there what the last step wrote.
_WORKSPACE_TOOLS = (DEMO,)


def read_record(folder: Path) -> dict[str, Any] | None:
    """The record in that very folder, or None if it has none."""
    record = read_versioned_json(folder / RECORD, FORMAT_VERSION)
    if record and not record.keys() >= {"tool", "aligner", "settings", "complete"}:
        raise InputError(f"{folder / RECORD} is damaged. Delete it.")
    return record


def _records_around(folder: Path) -> Iterator[tuple[Path, dict[str, Any]]]:
    """Each folder with a record, and that record, from this folder outwards."""
    folder = folder.resolve()
    for place in [folder, *folder.parents]:
        record = read_record(place)
        if record:
            yield place, record


def check_whole(folder: Path, as_shard: bool = False) -> None:
    """Raise if the folder lies within an unfinished output or, unless `as_shard`, a shard."""
    for place, record in _records_around(folder):
        if not record["complete"] and record["tool"] not in _WORKSPACE_TOOLS:
            raise InputError(f"{record['tool']} did not finish {place}. Run it again; it resumes.")
        if record["settings"].get("shard") and not as_shard:
            raise InputError(f"{place} is one shard of several. Join them with merge_shards.")


def aligner_of(folder: Path) -> str:
    """The text of the AlignerNote for the faces there, or "" if none is recorded."""
    for _, record in _records_around(folder):
        if not record.get("usual_method"):
            return str(record["aligner"])
        return AlignerNote.parse(record["aligner"]).with_usual_method(record["usual_method"]).text
    return ""


def is_inside(path: str) -> bool:
    """Whether a name from a data file stays below the folder that it is joined to."""
    parts = PurePosixPath(path.replace("\\", "/")).parts
    return bool(parts) and parts[0] != "/" and ".." not in parts and "\0" not in path
