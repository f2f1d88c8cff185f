"""Keypoints on MTFL: rows i mod 5 = 0 are scored, 1 stops the training, and the rest train."""

from __future__ import annotations

import argparse
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.commands import figures, model_flags, real_data, tool
from face_eval.result_files import write_table
from face_io.datasets.keypoint_sources import open_keypoints
from face_io.text.tables import read_table

# MTFL's five points in its order, under Kaggle's names: there, left is the subject's.
KAGGLE = (
    "right_eye_center",
    "left_eye_center",
    "nose_tip",
    "mouth_right_corner",
    "mouth_left_corner",
)


def write_sets(folder: Path) -> None:
    mtfl = real_data() / "mtfl"
    source = open_keypoints(mtfl / "labels.csv")
    table = read_table(real_data() / "kaggle_keypoints/facial_keypoints.csv", "nose_tip_x")
    blank = np.array([[not row.get(f"{name}_x") for name in KAGGLE] for row in table])
    blank = np.random.default_rng(0).permutation(blank)[: len(source.paths), :, None]
    turn = np.arange(len(source.paths)) % 5
    for name, rows, pixels in [
        ("test", turn == 0, source.pixels),
        ("val", turn == 1, source.pixels),
        ("train", turn > 1, source.pixels),
        ("blanked", turn > 1, np.where(blank, np.nan, source.pixels)),
    ]:
        cells = [[source.paths[n], *pixels[n].ravel()] for n in np.flatnonzero(rows).tolist()]
        write_table(folder / f"{name}.csv", [["path", *source.points.columns], *cells], False)
        flags = ["--landmarks", folder / f"{name}.csv", "--gray"]
        print(
            tool("build_h5", mtfl, folder / f"{name}.h5", *flags).output.rpartition("/")[2], end=""
        )


def compare(folder: Path, steps: int, precision: str) -> None:
    def train(name: str, data: str, *flags: object, start: Path | None = None) -> None:
        sets = ["--data", folder / f"{data}.h5", "--val", folder / "val.h5", "--net", "small"]
        length = (
            ["--max-iter", steps // 3, "--finetune", start, "--lr", 0.001]
            if start
            else ["--max-iter", steps]
        )
        tool("make_prototxt", "keypoints", *sets, "--out", folder / name, *length, *flags)
        solvers = sorted((folder / name).rglob("solver.prototxt"))
        watch = ["--every", steps // 12, "--patience", 4, "--precision", precision]
        done = tool("train", "--solver", *solvers, *watch, *(["--weights", start] if start else []))
        print(f"{name}: trained in {done.seconds:.0f} s")

    def score(title: str, name: str, *flags: object) -> None:
        rmse = figures("predict_keypoints", folder / "test.h5", *model_flags(folder / name), *flags)
        print(f"{title}:", ", ".join(f"{n} {px:.3f}" for n, px in rmse["rmse"].items()), flush=True)

    train("flip", "train")
    score("Flips in training and prediction", "flip")
    score("Flips in training only", "flip", "--no-flip")
    train("no_flip", "train", "--no-flip")
    score("No flips", "no_flip")
    train("complete", "blanked", "--complete-only")
    score("Blanked, complete rows only", "complete")
    train("masked", "blanked")
    score("Blanked, masked loss", "masked")
    train(
        "specialists",
        "blanked",
        "--specialists",
        start=folder / "complete/snapshot_best.caffemodel",
    )
    score("Blanked, specialists", "complete", "--specialists", folder / "specialists")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--max-iter", type=int, default=1800)
    parser.add_argument("--precision", default="bf16")
    flags = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        write_sets(Path(folder))
        compare(Path(folder), flags.max_iter, flags.precision)


if __name__ == "__main__":
    main()
