"""Each tool's time and memory on an input, and on ten times as much."""

from __future__ import annotations

from typing import Any

from tabulate import tabulate

from benchmarks.commands import real_data, tool
from benchmarks.speed.race import Race


def _jobs(race: Race, times: int) -> dict[str, list[Any]]:
    """Some read what earlier ones wrote."""
    faces, few = race.lfw_faces(2000 * times), race.lfw_faces(250 * times)
    out, models = race.folder / f"out{times}", real_data() / "models"
    model = ["--model", models / "mobilefacenet/deploy.prototxt", "--precision", "bf16"]
    model += ["--weights", models / "mobilefacenet/mobilefacenet.caffemodel"]
    features = ["--features", out / "f.h5"]
    return {
        "make_list": [faces, "--out", out / "list"],
        "split_list": [out / "list", out / "train", out / "val"],
        "balance_list": [out / "list", out / "balanced", "--balance", 5],
        "make_pairs": [few, out / "pairs"],
        "build_lmdb": [faces, out / "db"],
        "build_h5": [faces, out / "db.h5"],
        "make_prototxt": ["center", "--data", out / "db", "--out", out / "net"],
        "jitter_faces": [few, out / "jittered"],
        "crop_patches": ["eyes", few, out / "patches"],
        "align_faces": [
            race.lfw_faces(80 * times, "original_fold1"),
            out / "aligned",
            "--mtcnn",
            models / "mtcnn",
        ],
        "extract_features": [*model, "--images", few, "--out", out / "f.h5"],
        "lfw_eval": ["--pairs", out / "pairs", *features],
        "fit_scorer": [*features, "--out", out / "s.h5"],
        "cluster": [few, "--fitted", out / "s.h5", "--aligned"],
    }


def measure(race: Race) -> None:
    runs = [{name: tool(name, *flags) for name, flags in _jobs(race, n).items()} for n in (1, 10)]
    rows = [
        [name, *(one[name].seconds for one in runs), *(round(one[name].megabytes) for one in runs)]
        for name in runs[0]
    ]
    print(
        tabulate(rows, ["", "seconds", "at 10x", "peak MB", "at 10x"], floatfmt=".2f"), end="\n\n"
    )
