"""A training step of ArcFace at 90,000 classes and 512-d, with and without sampled classes."""

from __future__ import annotations

import re
import tempfile
from pathlib import Path

from benchmarks.commands import ENGINE, run, tool
from data_prep.synthetic import write_faces

CLASSES = 90_000


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_faces(folder / "faces", people=2, images_each=1)
        face = min(folder.glob("faces/*/*")).relative_to(folder)
        (folder / "list").write_text("".join(f"{face} {label}\n" for label in range(CLASSES)))
        for title, flags in [("all classes", []), ("a tenth of them", ["--sample-rate", "0.1"])]:
            settings = ["--net", "small", "--feature-size", "512", "--max-iter", "10", *flags]
            places = ["--data", folder / "list", "--out", folder / title]
            tool("make_prototxt", "arcface", *places, *settings)
            done = run(ENGINE, "caffe", "train", "-solver", folder / title / "solver.prototxt")
            rates = sorted(map(float, re.findall(r"\((\S+) iter/s", done.output)))
            print(
                f"{title}: {1000 / rates[len(rates) // 2]:.0f} ms a step, {done.megabytes:,.0f} MB"
            )


if __name__ == "__main__":
    main()
