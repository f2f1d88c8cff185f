"""build_lmdb beside convert_imageset, on LFW's files. The list repeats them as needed."""

from __future__ import annotations

from pathlib import Path

from benchmarks.commands import STOCK, real_data, run, tool
from benchmarks.speed.race import Race
from face_io.lists.folders import list_folder
from face_io.text.lines import write_lines


def _race(race: Race, root: Path, count: int, size: int | None) -> None:
    listing, listed = list_folder(root), race.folder / "list"
    lines = [f"{path} {label}" for path, label in zip(listing.paths, listing.labels)]
    write_lines(listed, (lines[index % len(lines)] for index in range(count)))
    ours = ["--resize", f"{size}x{size}"] if size else []
    theirs = ["--resize_height", size, "--resize_width", size] if size else []
    race.run(
        f"{count:,} JPEGs"
        + (f", resized from 250x250 to {size}x{size}" if size else " as they are"),
        {"build_lmdb": lambda out: tool("build_lmdb", root, out, "--list", listed, *ours)},
        {
            "convert_imageset": lambda out: run(
                STOCK, "convert_imageset", "--shuffle", *theirs, f"{root}/", listed, out
            )
        },
    )


def measure(race: Race) -> None:
    for count in 1000, 100_000:
        _race(race, real_data() / "lfw/aligned", count, None)
    _race(race, real_data() / "lfw/original_fold1", 100_000, 128)
