"""Each tool's time and memory on an input, and on ten times as much."""

from __future__ import annotations

from tabulate import tabulate

from benchmarks.commands import Finished, mobilefacenet, real_data, tool
from benchmarks.speed.race import Race


def _run_all(race: Race, times: int) -> dict[str, Finished]:
    """Run the tools in order, since some read what earlier ones wrote."""
    faces = race.lfw_faces(2000 * times)
    few = race.lfw_faces(250 * times)
    photos = race.lfw_faces(80 * times, "original_fold1")
    model = [*mobilefacenet().flags, "--precision", "bf16"]
    out = race.folder / f"out{times}"
    jobs: dict[str, list[object]] = {
        "make_list": [faces, "--out", out / "list"],
        "split_list": [out / "list", out / "train", out / "val"],
        "balance_list": [out / "list", out / "balanced", "--balance", 5],
        "make_pairs": [few, out / "pairs"],
        "build_lmdb": [faces, out / "db"],
        "build_h5": [faces, out / "db.h5"],
        "make_prototxt": ["center", "--data", out / "db", "--out", out / "net"],
        "jitter_faces": [few, out / "jittered"],
        "crop_patches": ["eyes", few, out / "patches"],
        "align_faces": [photos, out / "aligned", "--mtcnn", real_data() / "models/mtcnn"],
        "extract_features": [*model, "--images", few, "--out", out / "f.h5"],
        "lfw_eval": ["--pairs", out / "pairs", "--features", out / "f.h5"],
        "fit_scorer": ["--features", out / "f.h5", "--out", out / "s.h5"],
        "cluster": [few, "--fitted", out / "s.h5", "--aligned", "--no-cache"],
    }
    return {name: tool(name, *words) for name, words in jobs.items()}


def measure(race: Race) -> None:
    small_runs = _run_all(race, 1)
    large_runs = _run_all(race, 10)
    rows = []
    for name, small in small_runs.items():
        large = large_runs[name]
        megabytes = [round(small.megabytes), round(large.megabytes)]
        rows.append([name, small.seconds, large.seconds, *megabytes])
    titles = ["", "seconds", "at 10x", "peak MB", "at 10x"]
    print(tabulate(rows, titles, floatfmt=".2f"), end="\n\n")
