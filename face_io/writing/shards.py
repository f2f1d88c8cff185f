"""One job's images, shared out among several processes or machines."""

from __future__ import annotations

import hashlib
import os
from pathlib import Path
from typing import Mapping, Sequence

from face_io.errors import InputError, first_few


def take_shard(paths: Sequence[str], shard: tuple[int, int] | None) -> tuple[Sequence[str], str]:
    """That shard's run of `paths`, and a tag by which `in_order` knows it. "" for the whole."""
    if shard is None:
        return paths, ""
    number, count = shard
    if count > len(paths):
        raise InputError(f"{len(paths):,} images cannot make {count:,} shards")
    job = hashlib.sha256(os.fsencode("\n".join(paths))).hexdigest()[:12]
    own = paths[(number - 1) * len(paths) // count : number * len(paths) // count]
    return own, f"{number}/{count} of {job}"


def in_order(tags: Mapping[Path, str]) -> list[Path]:
    """The shards of one whole job, first to last."""
    if whole := [str(path) for path, tag in tags.items() if not tag]:
        raise InputError(f"{first_few(whole)} was not made with --shard")
    if len(jobs := {tag.partition("/")[2] for tag in tags.values()}) > 1:
        raise InputError("these shards are of different images, or of different counts of shards")
    count, numbers = (
        int(jobs.pop().split()[0]),
        {p: int(t.partition("/")[0]) for p, t in tags.items()},
    )
    if sorted(numbers.values()) != list(range(1, count + 1)):
        found = first_few([*map(str, sorted(numbers.values()))], 20)
        raise InputError(f"give each of the {count} shards once, not {found}")
    return sorted(tags, key=numbers.__getitem__)
