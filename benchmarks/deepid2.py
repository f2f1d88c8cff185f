"""DeepID2 on LFW's development view: the whole system, then one net for each lambda."""

from __future__ import annotations

import argparse

from benchmarks.commands import tool
from benchmarks.lfw_split import Model, lfw_split


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--max-iter", default="600")
    parser.add_argument("--patches", default="6")
    flags = parser.parse_args()
    steps = ["--max-iter", flags.max_iter]
    with lfw_split() as split:
        # As in the paper, the later steps are fitted on people whom the nets have not seen.
        nets, others, out = (split.folder / name for name in ("nets.txt", "others.txt", "system"))
        tool("split_list", split.train_list, nets, others, "--by", "person", "--val-fraction", 0.2)
        system = tool(
            "deepid2",
            *("--data", split.database(nets), "--out", out, *steps),
            *("--fit-images", split.faces, "--fit-list", others, "--patches", flags.patches),
            *("--pairs", split.pairs, "--images", split.faces, "--select", 6, "--groups", 2),
        )
        print(f"{system.output}That took {system.seconds:.0f} s\n", flush=True)

        patch = ["--net", "deepid2", "--patch", "face-4", *steps, "--verification-weight"]
        first = out / "face-4"
        joint = Model(
            first / "deploy.prototxt", first / f"snapshot_iter_{flags.max_iter}.caffemodel"
        )
        models = [
            split.train(f"lambda {weight}", "deepid2", *patch, weight, listed=nets)
            for weight in (0, 0.005, 0.5)
        ]
        models.insert(2, joint)
        print("face-4 is the system's own net, with lambda 0.05")
        files = list(map(split.features, models))
        fitted = [split.features(model, listed=others) for model in models]
        split.show(files, "--scorer", "euclidean", "--pca", "none")
        split.show(files, "--scorer", "joint-bayesian", "--pca", 160, "--fit-on", *fitted)


if __name__ == "__main__":
    main()
