"""Gender on LFW: trained on peopleDevTrain.txt, and scored on everybody else."""

from __future__ import annotations

import argparse

from benchmarks.commands import model_flags, real_data, tool
from benchmarks.lfw_split import lfw_split
from face_io.results import write_table
from face_io.text.listing import images_under


def main() -> None:
    """Other flags go to make_prototxt."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--precision", default="bf16")
    parser.add_argument("--tune", action="store_true", help="score the validation people only")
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
        known, train, val = (folder / f"{name}.csv" for name in ("known", "train", "val"))
        tool("split_list", known, train, val, "--by", "person", "--val-fraction", 0.1)
        sets = ["--data", split.database(train), "--val", split.database(val), "--labels", known]
        tool("make_prototxt", "gender", *sets, "--net", "small", "--out", folder / "net", *settings)
        done = tool(
            "train", "--solver", folder / "net/solver.prototxt", "--precision", flags.precision
        )
        print(f"{done.output}Trained in {done.seconds:.0f} s")
        scored = val if flags.tune else folder / "test.csv"
        print(tool("classify", scored, "--root", faces, *model_flags(folder / "net")).output)


if __name__ == "__main__":
    main()
