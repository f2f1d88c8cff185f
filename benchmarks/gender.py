"""Gender on LFW: trained on peopleDevTrain.txt, and scored on everybody else."""

from __future__ import annotations

import argparse
import re

from benchmarks.commands import ENGINE, model_flags, real_data, run, tool
from benchmarks.lfw_split import lfw_split
from face_eval.result_files import write_table
from face_io.lists.list_files import images_under
from face_io.text.lines import write_lines


def main() -> None:
    """Other flags go to make_prototxt."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--precision", default="bf16")
    parser.add_argument(
        "--tune", action="store_true", help="score a quarter of the training people"
    )
    flags, settings = parser.parse_known_args()
    lists = {
        gender: set((real_data() / f"lfw/{gender}_names.txt").read_text().split())
        for gender in ("female", "male")
    }
    with lfw_split(flags.precision) as split:
        folder, faces = split.folder, split.faces
        for name, listed in [("known", split.train_list), ("test", split.test_list)]:
            rows = [["path", "gender"]]
            for path in images_under(faces, listed)[0]:
                found = [g for g, names in lists.items() if path.rpartition("/")[2] in names]
                rows.append([path, found[0] if len(found) == 1 else ""])
            write_table(folder / f"{name}.csv", rows, False)
        train, scored, labels = folder / "known.csv", folder / "test.csv", folder / "known.csv"
        if flags.tune:  # Two images each at most, or a few famous people would decide.
            train, scored = folder / "train.csv", folder / "val.csv"
            tool("split_list", labels, train, scored, "--by", "person", "--val-fraction", 0.25)
            write_lines(
                scored,
                [n for n in scored.read_text().split() if re.search(r"^path,|_000[12]\.", n)],
            )
        sets = ["--data", split.database(train), "--labels", labels, "--out", folder / "net"]
        tool("make_prototxt", "gender", *sets, "--net", "small", *settings)
        solver = ["-solver", folder / "net/solver.prototxt", "-precision", flags.precision]
        print(f"Trained in {run(ENGINE, 'caffe', 'train', *solver).seconds:.0f} s")
        print(tool("classify", scored, "--root", faces, *model_flags(folder / "net")).output)


if __name__ == "__main__":
    main()
