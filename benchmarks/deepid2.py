"""DeepID2 on LFW's development view: the whole system, then one net for each lambda."""

from __future__ import annotations

import argparse
from pathlib import Path

from benchmarks.commands import tool, trained_in
from benchmarks.lfw_split import LfwSplit, lfw_split

_PATCH = "face-4"
_SYSTEMS_LAMBDA = 0.05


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


def each_lambda(split: LfwSplit, trained: Path, others: Path, steps: int) -> None:
    models = []
    for weight in (0, 0.005, _SYSTEMS_LAMBDA, 0.5):
        if weight == _SYSTEMS_LAMBDA:
            print(f"{_PATCH} is the system's own net, with lambda {weight}")
            model = trained_in(split.folder / "system" / _PATCH)
        else:
            model = split.train(
                f"lambda {weight}",
                "deepid2",
                listed=trained,
                net="deepid2",
                patch=_PATCH,
                max_iter=steps,
                verification_weight=weight,
            )
        models.append(model)
    tested = [split.features(model) for model in models]
    fitted = [split.features(model, listed=others) for model in models]
    split.show(tested, scorer="euclidean", pca="none")
    split.show(tested, scorer="joint-bayesian", pca=160, fit_on=fitted)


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
        each_lambda(split, trained, others, flags.max_iter)


if __name__ == "__main__":
    main()
