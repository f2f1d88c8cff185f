"""LFW's development view: training on peopleDevTrain.txt, and scoring pairsDevTest.txt."""

from __future__ import annotations

import tempfile
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Iterator

from benchmarks.commands import ENGINE, real_data, run, tool


@dataclass(frozen=True)
class Model:
    deploy: Path
    weights: Path


class Split:
    def __init__(self, folder: Path, precision: str) -> None:
        lfw, self.precision = real_data() / "lfw", precision
        self.folder, self.faces, self.pairs = folder, lfw / "aligned", lfw / "pairsDevTest.txt"
        self.train_list, self.test_list = folder / "train.txt", folder / "test.txt"
        for own, other in [(self.train_list, "Test"), (self.test_list, "Train")]:
            tool("make_list", self.faces, "--exclude", lfw / f"peopleDev{other}.txt", "--out", own)

    def database(self, listed: Path | None = None) -> Path:
        listed = listed or self.train_list
        if not (path := listed.with_suffix(".lmdb")).exists():
            tool("build_lmdb", self.faces, path, "--list", listed)
        return path

    def train(
        self,
        name: str,
        recipe: str,
        *flags: object,
        listed: Path | None = None,
        start: Model | None = None,
    ) -> Model:
        """On the small net, unless the flags name another."""
        out = self.folder / name
        settings: list[object] = ["--data", self.database(listed), "--out", out, "--net", "small"]
        settings += ["--finetune", start.weights] if start else []
        tool("make_prototxt", recipe, *settings, *flags)
        solver: list[object] = ["-solver", out / "solver.prototxt", "-precision", self.precision]
        solver += ["-weights", start.weights] if start else []
        seconds = run(ENGINE, "caffe", "train", *solver).seconds
        print(f"{name}: `caffe train` took {seconds:.0f} s", flush=True)
        weights = max(out.glob("*.caffemodel"), key=lambda path: path.stat().st_mtime)
        return Model(out / "deploy.prototxt", weights)

    def features(
        self, model: Model, images: Path | None = None, listed: Path | None = None
    ) -> Path:
        """Of the test people's faces, unless other images or another list are given."""
        other = images or listed
        out = self.folder / f"{model.deploy.parent.name}{f' on {other.name}' if other else ''}.h5"
        source = [images] if images else [self.faces, "--list", listed or self.test_list]
        chosen = ["--model", model.deploy, "--weights", model.weights, "--images", *source]
        tool("extract_features", *chosen, "--out", out)
        return out

    def show(self, features: list[Path], *flags: object) -> None:
        print(tool("lfw_eval", "--pairs", self.pairs, "--features", *features, *flags).output)


@contextmanager
def lfw_split(precision: str = "float32") -> Iterator[Split]:
    with tempfile.TemporaryDirectory() as folder:
        yield Split(Path(folder), precision)
