"""Gender on LFW: trained on peopleDevTrain.txt, and scored on everybody else."""

from __future__ import annotations

import argparse
import re
from pathlib import Path

from benchmarks.commands import caffe_train, real_data, tool, trained_in
from benchmarks.lfw_split import lfw_split
from face_eval.result_files import write_table
from face_io.lists.list_files import images_under
from face_io.text.lines import write_lines


def write_labels(faces: Path, listed: Path, out: Path) -> None:
    """A table of the listed images. One that is on both of LFW's lists, or neither, is blank."""
    names_of = {}
    for gender in ("female", "male"):
        names_of[gender] = set((real_data() / f"lfw/{gender}_names.txt").read_text().split())
    rows = [["path", "gender"]]
    for path in images_under(faces, listed)[0]:
        genders = [gender for gender, names in names_of.items() if Path(path).name in names]
        rows.append([path, genders[0] if len(genders) == 1 else ""])
    write_table(out, rows, force=False)


def hold_out_people(labels: Path, train: Path, held_out: Path) -> None:
    """Those held out keep two images each at most, or a few famous people would decide."""
    tool("split_list", labels, train, held_out, by="person", val_fraction=0.25)
    header, *rows = held_out.read_text().split()
    first_two = [row for row in rows if re.search(r"_000[12]\.", row)]
    write_lines(held_out, [header, *first_two])


def main() -> None:
    parser = argparse.ArgumentParser(description=f"{__doc__} Other flags go to make_prototxt.")
    parser.add_argument("--precision", default="bf16")
    parser.add_argument("--tune", action="store_true", help="score held-out training people")
    flags, passed_on = parser.parse_known_args()
    with lfw_split(flags.precision) as split:
        labels = split.folder / "known.csv"
        write_labels(split.faces, split.train_list, labels)
        scored = split.folder / "scored.csv"
        if flags.tune:
            train = split.folder / "train.csv"
            hold_out_people(labels, train, scored)
        else:
            train = labels
            write_labels(split.faces, split.test_list, scored)

        out = split.folder / "net"
        data = split.database(train)
        tool("make_prototxt", "gender", *passed_on, data=data, labels=labels, out=out, net="small")
        print(f"Trained in {caffe_train(out, flags.precision).seconds:.0f} s")
        print(tool("classify", scored, *trained_in(out).flags, root=split.faces).output)


if __name__ == "__main__":
    main()
