"""The list tools on five million lines of 90,000 people."""

from __future__ import annotations

import tempfile
from pathlib import Path

import numpy as np
from tabulate import tabulate

from benchmarks.commands import tool
from benchmarks.speed.race import Race
from face_io.text.lines import write_lines


def measure(race: Race) -> None:
    count, random = 5_000_000, np.random.default_rng(0)
    weights = random.lognormal(size=90_000)
    ends = np.round(np.cumsum(weights) / weights.sum() * count).astype(int)
    with tempfile.TemporaryDirectory() as name:
        source, test_set, out = (Path(name, file) for file in ("all.txt", "test.txt", "out.txt"))
        people = enumerate(zip([0, *ends], ends))
        lines = (
            f"Some_Person_{p}x/photo_{n:07d}.jpg {p}" for p, span in people for n in range(*span)
        )
        write_lines(source, lines)
        write_lines(test_set, (f"some person {p}x" for p in range(0, 90_000, 20)))
        jobs: dict[str, list[object]] = {
            "make_list --min-images 10 --exclude": [
                "--min-images",
                10,
                "--exclude",
                test_set,
                "--out",
                out,
            ],
            "split_list --by image": [out, Path(name, "val.txt")],
            "split_list --by person": [out, Path(name, "val.txt"), "--by", "person"],
            "balance_list --balance 40-100": [out, "--balance", "40-100"],
            "balance_list --balance 20 --lists 4": [out, "--balance", 20, "--lists", 4],
        }
        runs = {
            title: tool(title.split()[0], source, *flags, "--force")
            for title, flags in jobs.items()
        }
    rows = [(title, done.seconds, done.megabytes) for title, done in runs.items()]
    print(tabulate(rows, ["", "seconds", "peak MB"], floatfmt=".0f"))
