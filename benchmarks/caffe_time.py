"""`caffe time` on both Caffes, interleaved: forward and backward, with batches from FaceData."""

from __future__ import annotations

import argparse
import re
import tempfile
from pathlib import Path
from statistics import median

from tabulate import tabulate

from benchmarks.commands import ENGINE, STOCK, run, tool
from data_prep.synthetic import write_faces

CLASSES = 10_575


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--net", default="resnet")
    parser.add_argument("--batch-size", type=int, default=32)
    parser.add_argument("--iterations", type=int, default=5)
    parser.add_argument("--rounds", type=int, default=5)
    flags = parser.parse_args()

    contenders = {
        "stock Caffe": (STOCK, []),
        "engine, float32": (ENGINE, []),
        "engine, bf16": (ENGINE, ["-precision", "bf16"]),
    }
    times: dict[str, list[float]] = {name: [] for name in contenders}
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_faces(folder, people=8, images_each=8)
        lines = [f"{path} {CLASSES - 1 - n}\n" for n, path in enumerate(folder.glob("*/*.png"))]
        (folder / "list.txt").write_text("".join(lines))
        tool(
            *("make_prototxt", "center", "--data", folder / "list.txt", "--out", folder),
            *("--net", flags.net, "--batch-size", flags.batch_size),
        )
        timing = ["time", "-model", folder / "train_val.prototxt", "-iterations", flags.iterations]
        for _ in range(flags.rounds):
            for name, (bin_folder, extra) in contenders.items():
                log = run(bin_folder, "caffe", *timing, *extra).output
                times[name] += map(float, re.findall(r"Average Forward-Backward: (\S+)", log))

    stock = median(times["stock Caffe"])
    rows = [(name, median(ms), min(ms), max(ms), stock / median(ms)) for name, ms in times.items()]
    titles = ["", "median ms", "least", "most", "times stock's speed"]
    print(tabulate(rows, titles, floatfmt=["", ".0f", ".0f", ".0f", ".2f"]))


if __name__ == "__main__":
    main()
