"""Joins the folders that align_faces wrote with --shard."""

from __future__ import annotations

from collections import Counter
from pathlib import Path
from typing import Any, NamedTuple, Sequence

from data_prep.alignment.results import TABLE
from face_io.digests import origin_of
from face_io.errors import InputError
from face_io.lists.list_files import LIST, names_file
from face_io.merged_shards import MergedShards
from face_io.parallel import progress
from face_io.placing.methods import METHODS
from face_io.text.tables import read_table
from face_io.writing.image_folder import check_whole, read_record
from face_io.writing.output_folder import OutputFolder
from face_io.writing.shards import in_order


class _ShardFace(NamedTuple):
    shard: Path
    path: str
    method: str
    origin: str  # The present state of its file, by which a resumed merge knows its copy.


def merge_aligned(shards: Sequence[Path], out: Path, force: bool) -> MergedShards:
    """Copy the faces of all the shards of one job, given in any order, into the folder `out`."""
    for shard in shards:
        check_whole(shard, as_shard=True)
    records = {shard: _record_of(shard) for shard in shards}
    shards = in_order({shard: record.get("shard", "") for shard, record in records.items()})
    _require_same_alignment(shards, records)

    faces = [face for shard in shards for face in _faces_of(shard)]
    method_counts = Counter(face.method for face in faces)
    first = records[shards[0]]
    with OutputFolder(out, shards, force, first["tool"], first["aligner"]) as folder:
        folder.keep({face.origin for face in faces})
        for face in progress(faces, "Copying"):
            if not folder.has(face.path):
                folder.write(face.path, (face.shard / face.path).read_bytes(), face.origin)
        _join_tables(shards, folder)
        _join_lists(shards, folder)
        folder.finish(usual_method=max(METHODS, key=lambda method: method_counts[method]))
    return MergedShards(out, len(faces), len(shards), holds_features=False)


def _record_of(shard: Path) -> dict[str, Any]:
    """How the shard was made. Version 1 of the record has some of that under "settings"."""
    record = read_record(shard) or {}
    return {**record.get("settings", {}), **record}


def _require_same_alignment(shards: Sequence[Path], records: dict[Path, dict[str, Any]]) -> None:
    ways = [(records[shard]["aligner"], records[shard]["landmarks"]) for shard in shards]
    for shard, way in zip(shards, ways):
        if way != ways[0]:
            raise InputError(f"{shards[0]} and {shard} were aligned differently: {[ways[0], way]}")


def _faces_of(shard: Path) -> list[_ShardFace]:
    """The table also has a row for each photo that gave no face, with none of the METHODS."""
    faces = []
    for row in read_table(shard / TABLE, "path", "method"):
        method = row.get("method")
        if method in METHODS:
            path = row.path("face_file" if row.get("face_file") else "path")  # Old ones lack it.
            faces.append(_ShardFace(shard, path, method, origin_of(shard, [path])))
    return faces


def _join_tables(shards: Sequence[Path], folder: OutputFolder) -> None:
    """A shard from an earlier release lacks the last columns, which are then left empty."""
    tables = [(shard / TABLE).read_bytes().splitlines() for shard in shards]
    header = max((table[0] for table in tables), key=len)
    lines = [header]
    for own_header, *rows in tables:
        padding = b"," * (header.count(b",") - own_header.count(b","))
        lines += [row + padding for row in rows]
    folder.write(TABLE, b"\n".join(lines) + b"\n")


def _join_lists(shards: Sequence[Path], folder: OutputFolder) -> None:
    """Shards have a list only if their source was labelled. Each has the names of everyone."""
    first_list = shards[0] / LIST
    if not first_list.exists():
        return
    folder.write(LIST, b"".join((shard / LIST).read_bytes() for shard in shards))
    names = names_file(first_list)
    folder.write(names.name, names.read_bytes())
