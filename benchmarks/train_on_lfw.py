"""Trains a recipe's small net on the people of peopleDevTrain.txt, and scores pairsDevTest.txt."""

from __future__ import annotations

import argparse
import tempfile
from pathlib import Path

from benchmarks.commands import ENGINE, real_data, run, tool
from face_io.listing import list_folder, person_of
from face_io.text import read_lines, write_lines
from face_train.settings import RECIPES


def main() -> None:
    parser = argparse.ArgumentParser(description=f"{__doc__} Other flags go to make_prototxt.")
    parser.add_argument("recipe", choices=RECIPES)
    flags, recipe_flags = parser.parse_known_args()
    lfw = real_data() / "lfw"
    people = {line.split()[0] for _, line in read_lines(lfw / "peopleDevTrain.txt")}
    paths = [path for path in list_folder(lfw / "aligned").paths if person_of(path) in people]

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_lines(folder / "list.txt", paths)
        print(
            tool("build_lmdb", lfw / "aligned", folder / "db", "--list", folder / "list.txt").output
        )
        settings = ["--data", folder / "db", "--out", folder, "--net", "small", *recipe_flags]
        print(tool("make_prototxt", flags.recipe, *settings).output)
        seconds = run(ENGINE, "caffe", "train", "-solver", folder / "solver.prototxt").seconds
        print(f"`caffe train` took {seconds:.0f} s\n")
        weights = max(folder.glob("*.caffemodel"), key=lambda path: path.stat().st_mtime)
        model = ["--model", folder / "deploy.prototxt", "--weights", weights]
        print(
            tool(
                "lfw_eval", "--pairs", lfw / "pairsDevTest.txt", "--images", lfw / "aligned", *model
            ).output
        )


if __name__ == "__main__":
    main()
