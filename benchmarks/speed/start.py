"""How long the commands take to start."""

from __future__ import annotations

from statistics import median

from benchmarks.commands import ENGINE, mobilefacenet, run, tool
from benchmarks.speed.race import Race
from facecaffe import catalog


def _seconds(race: Race, program: str, *arguments: object) -> float:
    return median(run(ENGINE, program, *arguments).seconds for _ in range(race.rounds))


def _help_texts(race: Race) -> None:
    seconds = {}
    for name in catalog.MODULE_OF_COMMAND:
        seconds[name] = _seconds(race, "facecaffe", name, "--help")
    seconds["facecaffe"] = _seconds(race, "facecaffe", "--help")
    seconds["caffe"] = _seconds(race, "caffe", "--help")
    slowest = max(seconds, key=lambda name: seconds[name])
    print(f"--help: at most {seconds[slowest]:.2f} s ({slowest}), over {len(seconds)} commands")
    print(f"import facecaffe: {_seconds(race, 'python', '-c', 'import facecaffe'):.2f} s")


def _tools_without_a_net(race: Race) -> None:
    faces = race.lfw_faces(60)
    out = race.folder
    tool("extract_features", *mobilefacenet().flags, images=faces, out=out / "f.h5")
    jobs: dict[str, list[object]] = {
        "make_list": [faces, "--out", out / "list"],
        "split_list": [out / "list", out / "train", out / "val"],
        "make_pairs": [faces, out / "pairs"],
        "build_lmdb": [faces, out / "db"],
        "build_h5": [faces, out / "db.h5"],
        "make_prototxt": ["center", "--data", out / "db", "--out", out / "net"],
        "lfw_eval": ["--pairs", out / "pairs", "--features", out / "f.h5", "--pca", "none"],
        "fit_scorer": ["--features", out / "f.h5", "--out", out / "s.h5"],
    }
    for name, words in jobs.items():
        print(f"{name} on 60 faces: {_seconds(race, 'facecaffe', name, *words, '--force'):.2f} s")


def measure(race: Race) -> None:
    _help_texts(race)
    _tools_without_a_net(race)
    print()
