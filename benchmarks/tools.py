"""Whole commands on the real LFW files, beside stock Caffe's way of doing the same, interleaved."""

from __future__ import annotations

import argparse
import shutil
import tempfile
from pathlib import Path
from statistics import median
from typing import Callable

from tabulate import tabulate

from benchmarks.commands import STOCK, Finished, real_data, run, tool
from face_io.text.lines import write_lines
from face_io.text.listing import list_folder

Job = Callable[[Path], Finished]  # It is given a fresh name to write to.


def building(root: Path, count: int, size: int | None, folder: Path) -> tuple[str, Job, Job]:
    """The list repeats the folder's images as often as it takes."""
    listing, listed = list_folder(root), folder / f"{root.name}{count}.txt"
    lines = [f"{path} {label}" for path, label in zip(listing.paths, listing.labels)]
    write_lines(listed, (lines[index % len(lines)] for index in range(count)))
    ours = ["--resize", f"{size}x{size}"] if size else []
    theirs = ["--resize_height", size, "--resize_width", size] if size else []
    return (
        f"build_lmdb, {count:,} JPEGs" + (f", 250x250 to {size}x{size}" if size else ""),
        lambda out: tool("build_lmdb", root, out, "--list", listed, *ours),
        lambda out: run(STOCK, "convert_imageset", "--shuffle", *theirs, f"{root}/", listed, out),
    )


def extracting(people: int, folder: Path) -> tuple[str, Job, Job]:
    faces, model = folder / f"faces{people}", real_data() / "models/mobilefacenet"
    faces.mkdir()
    for person in sorted((real_data() / "lfw/aligned").iterdir())[:people]:
        (faces / person.name).symlink_to(person)
    flags = ["--model", model / "deploy.prototxt", "--weights", model / "mobilefacenet.caffemodel"]
    flags += ["--images", faces, "--out"]
    return (
        f"extract_features, MobileFaceNet, {len(list_folder(faces).paths):,} JPEGs",
        lambda out: tool("extract_features", *flags, out),
        lambda out: tool("extract_features", *flags, out, bin_folder=STOCK),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    rounds, lfw, rows = parser.parse_args().rounds, real_data() / "lfw", []
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for title, *jobs in [
            building(lfw / "aligned", 13_233, None, folder),
            building(lfw / "aligned", 100_000, None, folder),
            building(lfw / "original_fold1", 13_233, 128, folder),
            extracting(10, folder),
            extracting(300, folder),
        ]:
            times: list[list[float]] = [[], []]
            for _ in range(rounds):
                for seconds, job in zip(times, jobs):
                    (folder / "scratch").mkdir()
                    seconds.append(job(folder / "scratch/out").seconds)
                    shutil.rmtree(folder / "scratch")
            ours, stock = map(median, times)
            rows.append((title, ours, stock, stock / ours))
    print(tabulate(rows, ["", "ours (s)", "stock (s)", "ratio"], floatfmt=".2f"))


if __name__ == "__main__":
    main()
