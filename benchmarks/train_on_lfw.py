"""Trains small nets on the people of LFW's peopleDevTrain.txt, and scores pairsDevTest.txt."""

from __future__ import annotations

import argparse

from benchmarks.commands import tool
from benchmarks.lfw_split import Model, lfw_split
from facecaffe.training.recipes.settings import IDENTITY_RECIPES

# These start from the softmax model, if that is among the recipes.
_FINE_TUNED = ("triplet", "sphereface")


def main() -> None:
    parser = argparse.ArgumentParser(description=f"{__doc__} Other flags go to make_prototxt.")
    parser.add_argument("recipes", nargs="+", choices=[*IDENTITY_RECIPES, "all"])
    parser.add_argument("--seeds", type=int, nargs="+", default=[0])
    parser.add_argument("--precision", choices=["float32", "bf16"], default="float32")
    parser.add_argument("--untrained", action="store_true", help="also score the net untrained")
    parser.add_argument("--ensemble", metavar="N[-M]", help="two EasyEnsemble lists of this range")
    flags, passed_on = parser.parse_known_args()
    recipes, rows = IDENTITY_RECIPES if "all" in flags.recipes else flags.recipes, []

    with lfw_split(flags.precision) as split:
        models: dict[str, Model] = {}
        if flags.ensemble:
            listed = split.train_list
            print(
                tool(
                    "balance_list", listed, listed, "--balance", flags.ensemble, "--lists", 2
                ).output
            )
            for seed, name in enumerate(["train1", "train2"]):
                member = listed.with_stem(name)
                models[name] = split.train(
                    name, recipes[0], *passed_on, "--seed", seed, listed=member
                )
            both = "concat(a, a.mirror, b, b.mirror)"
            rows = ["--row", "concat(a, a.mirror)", "concat(b, b.mirror)", both]
        else:
            for seed, recipe in ((seed, recipe) for seed in flags.seeds for recipe in recipes):
                name = f"{recipe}-{seed}"
                start = models.get(f"softmax-{seed}") if recipe in _FINE_TUNED else None
                models[name] = split.train(name, recipe, *passed_on, "--seed", seed, start=start)
        if flags.untrained:  # A few steps that move no weight give BatchNorm its statistics.
            still = [*passed_on, "--max-iter", 30, "--lr", 1e-12]
            models["untrained"] = split.train("untrained", recipes[0], *still)
        split.show(list(map(split.features, models.values())), *rows)


if __name__ == "__main__":
    main()
