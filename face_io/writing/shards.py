"""One job's images, shared out among several processes or machines."""

from __future__ import annotations

import hashlib
import os
from pathlib import Path
from typing import Mapping, NamedTuple, Sequence

from face_io.calls import option
from face_io.errors import InputError, first_few


class _Tag(NamedTuple):
    """What a shard stores of itself, as the text `2/8 of 0123456789ab`."""

    number: int  # From 1.
    shards: int
    images: str  # A hash of the paths of the whole job.

    @classmethod
    def parse(cls, text: str) -> _Tag:
        fraction, _, images = text.partition(" of ")
        number, _, shards = fraction.partition("/")
        return cls(int(number), int(shards), images)

    @property
    def text(self) -> str:
        return f"{self.number}/{self.shards} of {self.images}"


def take_shard(paths: Sequence[str], shard: tuple[int, int] | None) -> tuple[Sequence[str], str]:
    """The run of `paths` for a shard such as (2, 8), and the tag by which `in_order` knows it.

    Without a shard, they are all the paths, and the tag is "".
    """
    if shard is None:
        return paths, ""
    number, shards = shard
    if shards > len(paths):
        raise InputError(f"{len(paths):,} images cannot make {shards:,} shards")
    images = hashlib.sha256(os.fsencode("\n".join(paths))).hexdigest()[:12]
    start = (number - 1) * len(paths) // shards
    stop = number * len(paths) // shards
    return paths[start:stop], _Tag(number, shards, images).text


def in_order(tags: Mapping[Path, str]) -> list[Path]:
    """The shards, first to last, given each one's tag. They must make up one whole job."""
    untagged = [str(path) for path, text in tags.items() if not text]
    if untagged:
        raise InputError(f"{first_few(untagged)} was not made with {option('shard')}")
    parsed = {path: _Tag.parse(text) for path, text in tags.items()}
    jobs = {(tag.shards, tag.images) for tag in parsed.values()}
    if len(jobs) > 1:
        raise InputError("these shards are of different images, or of different counts of shards")
    shards, _ = jobs.pop()
    numbers = sorted(tag.number for tag in parsed.values())
    if numbers != list(range(1, shards + 1)):
        found = first_few([str(number) for number in numbers], 20)
        raise InputError(f"give each of the {shards} shards once, not {found}")
    return sorted(parsed, key=lambda path: parsed[path].number)
