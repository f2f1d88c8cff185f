"""What the usual mistakes cost a good model: MobileFaceNet on the first 600 pairs of LFW."""

from __future__ import annotations

import tempfile
from pathlib import Path
from typing import Any

from tabulate import tabulate

from benchmarks.commands import figures, mobilefacenet, real_data, tool
from face_io.text.lines import write_lines

_PAIRS_IN_A_FOLD = 600


def main() -> None:
    photos = real_data() / "lfw/original_fold1"
    mtcnn = real_data() / "models/mtcnn"
    with tempfile.TemporaryDirectory() as name:
        pairs = Path(name, "pairs.txt")
        _header, *lines = (real_data() / "lfw/pairs.txt").read_text().splitlines()
        write_lines(pairs, lines[:_PAIRS_IN_A_FOLD])
        aligned = Path(name, "aligned")
        tool("align_faces", photos, aligned, mtcnn=mtcnn)

        cases: dict[str, dict[str, Any]] = {
            "No mistake": {},
            "Photos that are not aligned": {"images": photos},
            "RGB in place of BGR": {"rgb": True},
            "Pixels from 0 to 1": {"mean": 0, "scale": 1 / 255},
            "Pixels from 0 to 255": {"mean": 0, "scale": 1},
            "The mean subtracted, but no scale": {"scale": 1},
        }
        rows = []
        for title, options in cases.items():
            options = {"images": aligned, **options}
            found = figures("lfw_eval", *mobilefacenet().flags, pairs=pairs, pca="none", **options)
            rows.append([title, 100 * found["headline"]["accuracy"]])
    print(tabulate(rows, ["", "Accuracy (%)"], floatfmt=".1f"))


if __name__ == "__main__":
    main()
