"""Task weightings on CMU Faces and Yale B, over three seeds."""

from __future__ import annotations

import argparse
import re
import tempfile
from pathlib import Path
from typing import Any, NamedTuple, Sequence

import numpy as np

from benchmarks.commands import caffe_train, figures, real_data, tool, trained_in
from face_io.lists.label_table import LabelTable
from face_io.text.lines import write_lines

SEEDS = (0, 1, 2)


class SmallSet(NamedTuple):
    importer: str
    tasks: list[str]
    enrolled: str  # This is in the name of the one image of a held-out person that is enrolled.


SMALL_SETS = {
    "cmu_faces": SmallSet("cmu-faces", ["pose", "expression"], "straight_neutral_open"),
    "yale_b": SmallSet("yale-b", ["azimuth", "elevation"], "A+000E+00"),
}


def train(out: Path, recipe: str, *flags: object, **options: Any) -> str:
    """Train on the LMDB and the table that lie beside `out`, and return Caffe's log."""
    sets: dict[str, Any] = {"data": out.with_name("db"), "labels": out.with_name("train.csv")}
    tool("make_prototxt", recipe, *flags, out=out, net="small", batch_size=64, **sets, **options)
    return caffe_train(out, "bf16").output


def report(title: str, runs: Sequence[dict[str, float]]) -> None:
    """Print each figure in per cent: its mean, and then its value in each run."""
    print(title)
    for name in runs[0]:
        values = [100 * run[name] for run in runs]
        each = ", ".join(f"{value:.1f}" for value in values)
        print(f"  {name}: {np.mean(values):.1f} ({each})", flush=True)


def prepare_small_set(folder: Path, name: str) -> None:
    """Hold three tenths of the people out, and build an LMDB of the others."""
    images = real_data() / name
    tool("import_faces", SMALL_SETS[name].importer, images, out=folder / name)
    trained = folder / "train.csv"
    held = folder / "held.csv"
    tool("split_list", folder / name / "faces.csv", trained, held, by="person", val_fraction=0.3)
    tool("build_lmdb", images, folder / "db", list=trained)
    paths = LabelTable(held).paths
    write_lines(folder / "held", paths)
    write_lines(folder / "gallery", [path for path in paths if SMALL_SETS[name].enrolled in path])


def score_small_set(out: Path, name: str, log: str) -> dict[str, float]:
    images = real_data() / name
    model = trained_in(out).flags
    features = out / "features.h5"
    tool("extract_features", *model, images=images, list=out.with_name("held"), out=features)
    identified = figures("gallery_eval", features=features, gallery=out.with_name("gallery"))
    scores = {"rank-1": identified["rank1"]}

    for task in figures("classify", out.with_name("held.csv"), *model, root=images)["results"]:
        commonest = 100 * task["commonest_class_share"]
        scores[f"{task['task']} (commonest class {commonest:.1f})"] = task["accuracy"]
    for task, weight in re.findall(r"(\w+)_weight = (\S+)", log):
        scores[f"last weight of {task}"] = float(weight)
    return scores


def weightings(folder: Path, name: str, modes: Sequence[str], flags: Sequence[object]) -> None:
    prepare_small_set(folder, name)
    tasks = SMALL_SETS[name].tasks
    for mode in modes:
        runs = []
        for seed in SEEDS:
            out = folder / f"{mode}{seed}"
            log = train(out, "multitask", *flags, tasks=tasks, weighting=mode, seed=seed)
            runs.append(score_small_set(out, name, log))
        report(f"{name}, {mode}", runs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="+", choices=SMALL_SETS)
    parser.add_argument("--modes", nargs="+", default=["single", "fixed", "dynamic"])
    parser.add_argument("--max-iter", type=int, default=400)
    flags, passed_on = parser.parse_known_args()  # Those go to make_prototxt.
    settings = ["--max-iter", flags.max_iter, *passed_on]
    for name in flags.sets:
        with tempfile.TemporaryDirectory() as folder:
            weightings(Path(folder), name, flags.modes, settings)


if __name__ == "__main__":
    main()
