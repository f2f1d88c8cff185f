"""Joins the folders that align_faces wrote with --shard."""

from __future__ import annotations

import csv
from collections import Counter
from pathlib import Path
from typing import Sequence

from data_prep.alignment.aligner import METHODS
from data_prep.alignment.job import TABLE
from face_io.errors import InputError
from face_io.parallel import progress
from face_io.text.list_files import LIST, names_file
from face_io.text.listing import clean_path
from face_io.writing.image_folder import ImageFolder, check_whole, read_record
from face_io.writing.shards import in_order


def merge_aligned(shards: Sequence[Path], out: Path, force: bool) -> str:
    """Returns what to tell the user."""
    records = {shard: read_record(shard) or {"settings": {}} for shard in shards}
    shards = in_order({path: one["settings"].get("shard", "") for path, one in records.items()})
    first = records[shards[0]]
    for shard in shards:
        check_whole(shard, as_shard=True)
        made = [(one["aligner"], one["settings"]["landmarks"]) for one in (first, records[shard])]
        if made[0] != made[1]:
            raise InputError(f"{shards[0]} and {shard} were aligned differently: {made}")
    folder = ImageFolder(out, shards, force, first["tool"], first["aligner"], first["writes"])
    methods: Counter[str] = Counter()
    tables = [(shard / TABLE).read_bytes().splitlines(keepends=True) for shard in shards]
    for shard, table in zip(shards, tables):
        rows = csv.reader(line.decode(errors="surrogateescape") for line in table[1:])
        for path, method, *_ in progress(rows, str(shard)):
            if method in METHODS:
                folder.write(clean_path(path), (shard / path).read_bytes())
                methods[method] += 1
    folder.write(TABLE, b"".join([tables[0][0], *(row for table in tables for row in table[1:])]))
    if (shards[0] / LIST).exists():
        folder.write(LIST, b"".join((shard / LIST).read_bytes() for shard in shards))
        folder.write(names_file(Path(LIST)).name, names_file(shards[0] / LIST).read_bytes())
    folder.finish(max(METHODS, key=methods.__getitem__))
    return f"{out}: {sum(methods.values()):,} faces from {len(shards)} shards"
