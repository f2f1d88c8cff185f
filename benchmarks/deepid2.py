"""DeepID2 on LFW's development view: the whole system, from the patches to their fusion."""

from __future__ import annotations

import argparse
from pathlib import Path

from benchmarks.commands import tool
from benchmarks.lfw_split import LfwSplit, lfw_split


def whole_system(split: LfwSplit, trained: Path, others: Path, patches: str, steps: int) -> None:
    done = tool(
        "deepid2",
        data=split.database(trained),
        fit_images=split.faces,
        fit_list=others,
        pairs=split.pairs,
        images=split.faces,
        out=split.folder / "system",
        patches=patches,
        select=6,
        groups=2,
        max_iter=steps,
    )
    print(f"{done.output}That took {done.seconds:.0f} s\n", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--max-iter", type=int, default=600)
    parser.add_argument("--patches", default="6")
    flags = parser.parse_args()
    with lfw_split() as split:
        # As in the paper, the later steps are fitted on people whom the nets have not seen.
        trained = split.folder / "nets.txt"
        others = split.folder / "others.txt"
        tool("split_list", split.train_list, trained, others, by="person", val_fraction=0.2)
        whole_system(split, trained, others, flags.patches, flags.max_iter)


if __name__ == "__main__":
    main()
