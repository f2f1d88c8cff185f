"""How long the commands take to start."""

from __future__ import annotations

from pathlib import Path
from statistics import median

from benchmarks.commands import CHECKOUT, ENGINE, real_data, run, tool
from benchmarks.speed.race import Race


def measure(race: Race) -> None:
    def seconds(program: str, *arguments: object) -> float:
        return median(run(ENGINE, program, *arguments).seconds for _ in range(race.rounds))

    names = [path.stem for path in (CHECKOUT / "tools").glob("[!_]*.py")]
    helps = {name: seconds("facecaffe", name, "--help") for name in names}
    helps["caffe"] = seconds("caffe", "--help")
    slowest = max(helps, key=helps.__getitem__)
    print(f"--help: at most {helps[slowest]:.2f} s ({slowest}), over {len(helps)} commands")

    faces, mobile = race.lfw_faces(60), real_data() / "models/mobilefacenet"
    listed, pairs, features, data = (
        Path(race.folder, name) for name in ("list", "pairs", "f.h5", "db")
    )
    model = [
        "--model",
        mobile / "deploy.prototxt",
        "--weights",
        mobile / "mobilefacenet.caffemodel",
    ]
    tool("extract_features", *model, "--images", faces, "--out", features)
    jobs: dict[str, list[object]] = {
        "make_list": [faces, "--out", listed],
        "split_list": [listed, f"{listed}1", f"{listed}2"],
        "make_pairs": [faces, pairs],
        "build_lmdb": [faces, data],
        "build_h5": [faces, f"{data}.h5"],
        "make_prototxt": ["center", "--data", data, "--out", race.folder / "net"],
        "lfw_eval": ["--pairs", pairs, "--features", features, "--pca", "none"],
        "fit_scorer": ["--features", features, "--out", race.folder / "s.h5"],
    }
    for name, flags in jobs.items():
        print(f"{name} on 60 faces: {seconds('facecaffe', name, *flags, '--force'):.2f} s")
    print()
