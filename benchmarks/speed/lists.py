"""The list tools on five million lines of 90,000 people."""

from __future__ import annotations

from typing import Iterator

import numpy as np
from tabulate import tabulate

from benchmarks.commands import tool
from benchmarks.speed.race import Race
from face_io.text.lines import write_lines

_LINES = 5_000_000
_PEOPLE = 90_000


def _long_tailed_list() -> Iterator[str]:
    shares = np.random.default_rng(0).lognormal(size=_PEOPLE)
    ends = np.round(np.cumsum(shares) / shares.sum() * _LINES).astype(int)
    start = 0
    for person, end in enumerate(ends):
        for photo in range(start, end):
            yield f"Some_Person_{person}x/photo_{photo:07d}.jpg {person}"
        start = end


def measure(race: Race) -> None:
    source = race.folder / "all.txt"
    write_lines(source, _long_tailed_list())
    tested = race.folder / "test.txt"
    write_lines(tested, [f"some person {person}x" for person in range(0, _PEOPLE, 20)])
    out = race.folder / "out.txt"
    val = race.folder / "val.txt"

    jobs: dict[str, list[object]] = {
        "make_list --min-images 10": ["--exclude", tested, "--out", out],
        "split_list --by image": [out, val],
        "split_list --by person": [out, val],
        "balance_list --balance 40-100": [out],
        "balance_list --balance 20 --lists 4": [out],
    }
    rows = []
    for title, files in jobs.items():
        if race.wants(title):
            name, *flags = title.split()
            done = tool(name, source, *files, *flags, force=True)
            rows.append((title, done.seconds, done.megabytes))
    print(tabulate(rows, ["", "seconds", "peak MB"], floatfmt=".0f"))
