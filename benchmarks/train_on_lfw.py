"""Trains small nets on the people of LFW's peopleDevTrain.txt, and scores pairsDevTest.txt."""

from __future__ import annotations

import argparse
import tempfile
from pathlib import Path

from benchmarks.commands import ENGINE, real_data, run, tool
from face_train.settings import RECIPES


def train(listed: Path, recipe: str, folder: Path, flags: list[object]) -> Path:
    """Returns the file of the model's features, on the faces that are not for training."""
    faces = real_data() / "lfw/aligned"
    tool("build_lmdb", faces, folder / "db", "--list", listed)
    settings = ["--data", folder / "db", "--out", folder, "--net", "small", *flags]
    print(tool("make_prototxt", recipe, *settings).output, end="")
    seconds = run(ENGINE, "caffe", "train", "-solver", folder / "solver.prototxt").seconds
    print(f"`caffe train` took {seconds:.0f} s\n")
    weights = max(folder.glob("*.caffemodel"), key=lambda path: path.stat().st_mtime)
    model = ["--model", folder / "deploy.prototxt", "--weights", weights, "--images", faces]
    out = folder.with_suffix(".h5")
    tool("extract_features", *model, "--list", listed.with_name("test.txt"), "--out", out)
    return out


def main() -> None:
    parser = argparse.ArgumentParser(description=f"{__doc__} Other flags go to make_prototxt.")
    parser.add_argument("recipe", choices=RECIPES)
    parser.add_argument("--untrained", action="store_true", help="also score the net untrained")
    parser.add_argument("--ensemble", metavar="N[-M]", help="two EasyEnsemble lists of this range")
    flags, passed_on = parser.parse_known_args()
    lfw, rows = real_data() / "lfw", []

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        lists = [folder / "train.txt"]
        for own, other in [("train", "Test"), ("test", "Train")]:
            people = lfw / f"peopleDev{other}.txt"
            tool("make_list", lfw / "aligned", "--exclude", people, "--out", folder / f"{own}.txt")
        if flags.ensemble:
            print(
                tool(
                    "balance_list", lists[0], lists[0], "--images", flags.ensemble, "--lists", 2
                ).output
            )
            lists = [folder / "train1.txt", folder / "train2.txt"]
            both = "concat(a, a.mirror, b, b.mirror)"
            rows = ["--row", "concat(a, a.mirror)", "concat(b, b.mirror)", both]
        features = [
            train(one, flags.recipe, folder / one.stem, [*passed_on, "--seed", seed])
            for seed, one in enumerate(lists)
        ]
        if flags.untrained:  # A few steps that move no weight give BatchNorm its statistics.
            still = [*passed_on, "--max-iter", 30, "--lr", 1e-12]
            features.append(train(lists[0], flags.recipe, folder / "untrained", still))
        print(
            tool(
                "lfw_eval", "--pairs", lfw / "pairsDevTest.txt", "--features", *features, *rows
            ).output
        )


if __name__ == "__main__":
    main()
