"""Keypoints on MTFL: rows i mod 5 = 0 are scored, 1 stops the training, and the rest train."""

from __future__ import annotations

import argparse
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.commands import figures, real_data, tool, trained_in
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


def blanks_of_kaggle(count: int) -> np.ndarray:
    """Which points are missing, as count x 5, from randomly chosen rows of Kaggle's file."""
    table = read_table(real_data() / "kaggle_keypoints/facial_keypoints.csv", "nose_tip_x")
    is_blank = np.array([[not row.get(f"{name}_x") for name in KAGGLE] for row in table])
    return np.random.default_rng(0).permutation(is_blank)[:count]


def write_sets(folder: Path) -> None:
    mtfl = real_data() / "mtfl"
    source = open_keypoints(mtfl / "labels.csv")
    is_blank = blanks_of_kaggle(len(source.paths))
    blanked = np.where(is_blank[:, :, None], np.nan, source.pixels)
    turn = np.arange(len(source.paths)) % 5
    for name, is_member, pixels in [
        ("test", turn == 0, source.pixels),
        ("val", turn == 1, source.pixels),
        ("train", turn > 1, source.pixels),
        ("blanked", turn > 1, blanked),
    ]:
        members = np.flatnonzero(is_member).tolist()
        rows = [[source.paths[member], *pixels[member].ravel()] for member in members]
        table = folder / f"{name}.csv"
        write_table(table, [["path", *source.points.columns], *rows], force=False)
        print(tool("build_h5", mtfl, folder / f"{name}.h5", landmarks=table, gray=True).output)


@dataclass(frozen=True)
class Experiment:
    folder: Path
    steps: int
    precision: str

    def train(self, name: str, data: str, **options: Any) -> None:
        """`options` go to make_prototxt."""
        out = self.folder / name
        options.setdefault("max_iter", self.steps)
        sets: dict[str, Any] = {"data": self.folder / f"{data}.h5", "val": self.folder / "val.h5"}
        tool("make_prototxt", "keypoints", out=out, net="small", **sets, **options)
        done = tool(
            "train",
            solver=sorted(out.rglob("solver.prototxt")),
            every=self.steps // 12,
            patience=4,
            precision=self.precision,
        )
        print(f"{name}: trained in {done.seconds:.0f} s")

    def score(self, title: str, name: str, **options: Any) -> None:
        """`options` go to predict_keypoints."""
        model = trained_in(self.folder / name)
        found = figures("predict_keypoints", self.folder / "test.h5", *model.flags, **options)
        errors = [f"{point} {pixels:.3f}" for point, pixels in found["rmse"].items()]
        print(f"{title}: {', '.join(errors)}", flush=True)

    def compare_flips(self) -> None:
        self.train("flip", "train")
        self.score("Flips in training and prediction", "flip")
        self.score("Flips in training only", "flip", no_flip=True)
        self.train("no_flip", "train", no_flip=True)
        self.score("No flips", "no_flip")

    def compare_ways_with_blanks(self) -> None:
        self.train("complete", "blanked", complete_only=True)
        self.score("Blanked, complete rows only", "complete")
        self.train("masked", "blanked")
        self.score("Blanked, masked loss", "masked")
        start = trained_in(self.folder / "complete").weights
        steps = self.steps // 3
        self.train("parts", "blanked", specialists=True, finetune=start, max_iter=steps, lr=0.001)
        self.score("Blanked, specialists", "complete", specialists=self.folder / "parts")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--max-iter", type=int, default=1800)
    parser.add_argument("--precision", default="bf16")
    flags = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        write_sets(Path(folder))
        experiment = Experiment(Path(folder), flags.max_iter, flags.precision)
        experiment.compare_flips()
        experiment.compare_ways_with_blanks()


if __name__ == "__main__":
    main()
