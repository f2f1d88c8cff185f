"""Joins the folders that align_faces wrote with --shard."""

from __future__ import annotations

from collections import Counter
from pathlib import Path
from typing import Any, Sequence

from data_prep.alignment.job import TABLE
from face_io.digests import origin_of
from face_io.errors import InputError
from face_io.lists.list_files import LIST, names_file
from face_io.parallel import progress
from face_io.placing.methods import METHODS
from face_io.text.tables import read_table
from face_io.writing.image_folder import check_whole, read_record
from face_io.writing.output_folder import OutputFolder
from face_io.writing.shards import in_order


def merge_aligned(shards: Sequence[Path], out: Path, force: bool) -> str:
    """Returns what to tell the user."""
    for shard in shards:
        check_whole(shard, as_shard=True)
    records = {shard: _facts(shard) for shard in shards}
    shards = in_order({shard: record.get("shard", "") for shard, record in records.items()})
    first = records[shards[0]]
    for shard in shards:
        made = [(one["aligner"], one["landmarks"]) for one in (first, records[shard])]
        if made[0] != made[1]:
            raise InputError(f"{shards[0]} and {shard} were aligned differently: {made}")

    methods: Counter[str] = Counter()
    faces = []
    for shard in shards:
        for row in read_table(shard / TABLE, "path", "method"):
            if row.get("method") in METHODS:
                methods[row.get("method")] += 1
                path = row.path("path")
                faces.append((shard, path, origin_of(shard, [path])))
    with OutputFolder(out, shards, force, first["tool"], first["aligner"]) as folder:
        folder.keep({origin for _, _, origin in faces})
        for shard, path, origin in progress(faces, "Copying"):
            if not folder.has(path):
                folder.write(path, (shard / path).read_bytes(), origin)
        _join_summaries(shards, folder)
        folder.finish(usual_method=max(METHODS, key=methods.__getitem__))
    return f"{out}: {len(faces):,} faces from {len(shards)} shards"


def _facts(shard: Path) -> dict[str, Any]:
    """Version 1 has them among the settings."""
    record = read_record(shard) or {}
    return {**record.get("settings", {}), **record}


def _join_summaries(shards: Sequence[Path], folder: OutputFolder) -> None:
    tables = [(shard / TABLE).read_bytes().splitlines(keepends=True) for shard in shards]
    rows = [row for table in tables for row in table[1:]]
    folder.write(TABLE, b"".join([tables[0][0], *rows]))
    if (shards[0] / LIST).exists():
        names = names_file(shards[0] / LIST)
        folder.write(LIST, b"".join((shard / LIST).read_bytes() for shard in shards))
        folder.write(names.name, names.read_bytes())
