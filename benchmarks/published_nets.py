"""Whether each published net starts to learn: a short run on a few CelebA people.

The faces are as small as each net allows, so that a CPU can do it. Other flags go to make_prototxt.
"""

from __future__ import annotations

import argparse
import tempfile
from pathlib import Path

from tabulate import tabulate

import facecaffe
from benchmarks.celeba import CelebA
from benchmarks.commands import tool

# Each net's recipe, and the size of its faces.
_NETS = {
    "resnet": ("center", (48, 40)),
    "mobilefacenet": ("arcface", (56, 48)),
    "casia": ("softmax", (56, 48)),
    "deepid2": ("deepid2", (55, 47)),
    "nn4": ("triplet", (96, 96)),
    "nn2": ("triplet", (96, 96)),
    "nn1": ("triplet", (112, 96)),
    "alexnet": ("softmax", (80, 68)),
    "vgg16": ("softmax", (56, 48)),
}
_PEOPLE = 10


def try_net(celeba: CelebA, net: str, folder: Path, flags: list[str]) -> list[object]:
    recipe, size = _NETS[net]
    built = facecaffe.build_lmdb(
        celeba.faces,
        folder / "train",
        list=celeba.training_list(_PEOPLE),
        resize=size,
        val=folder / "val",
        val_fraction=0.25,
    )
    tool("make_prototxt", recipe, *flags, data=built.path, val=folder / "val", out=folder, net=net)
    run = facecaffe.train(folder / "solver.prototxt", watch="accuracy")
    assert run.check
    tenth = max(1, len(run.losses) // 10)
    first, last = run.losses[:tenth].mean(), run.losses[-tenth:].mean()
    return [net, recipe, run.step, first, last, 100 * run.check.value, " ".join(run.notes)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--nets", nargs="+", choices=_NETS, default=list(_NETS))
    parser.add_argument("--work", type=Path, required=True, help="keeps the unpacked faces")
    parser.add_argument("--faces", type=Path, help="CelebA's faces, if they are unpacked already")
    flags, passed_on = parser.parse_known_args()
    celeba = CelebA(flags.work, flags.faces)
    rows = []
    for net in flags.nets:
        with tempfile.TemporaryDirectory() as folder:
            rows.append(try_net(celeba, net, Path(folder), passed_on))
        print(*rows[-1], flush=True)
    headers = ["Net", "Recipe", "Steps", "First loss", "Last loss", "Accuracy (%)", "Notes"]
    print(tabulate(rows, headers, "github", floatfmt=".2f"))


if __name__ == "__main__":
    main()
