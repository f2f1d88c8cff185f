"""build_lmdb and our convert_imageset beside stock's, on LFW's files, repeated as needed."""

from __future__ import annotations

import itertools
from functools import partial
from pathlib import Path

from benchmarks.commands import ENGINE, STOCK, Finished, real_data, run, tool
from benchmarks.speed.race import Race
from face_io.lists.folders import list_folder
from face_io.text.lines import write_lines


def _race(race: Race, root: Path, count: int, side: int | None) -> None:
    listing = list_folder(root)
    lines = [f"{path} {label}" for path, label in zip(listing.paths, listing.labels)]
    listed = race.folder / "list"
    write_lines(listed, itertools.islice(itertools.cycle(lines), count))

    def ours(out: Path) -> Finished:
        return tool("build_lmdb", root, out, list=listed, resize=f"{side}x{side}" if side else None)

    def convert(bin_folder: Path, out: Path) -> Finished:
        resize = ["--resize_height", side, "--resize_width", side] if side else []
        return run(bin_folder, "convert_imageset", "--shuffle", *resize, f"{root}/", listed, out)

    change = f"resized from 250x250 to {side}x{side}" if side else "as they are"
    race.run(
        f"{count:,} JPEGs, {change}",
        {"build_lmdb": ours, "our convert_imageset": partial(convert, ENGINE)},
        {"convert_imageset": partial(convert, STOCK)},
    )


def measure(race: Race) -> None:
    for count in 1000, 100_000:
        _race(race, real_data() / "lfw/aligned", count, None)
    _race(race, real_data() / "lfw/original_fold1", 100_000, 128)
