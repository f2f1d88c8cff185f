"""Trains small nets on the people of LFW's peopleDevTrain.txt, and scores pairsDevTest.txt."""

from __future__ import annotations

import argparse
from typing import Sequence

from benchmarks.commands import Model
from benchmarks.lfw_split import LfwSplit, lfw_split
from facecaffe.training.recipes.settings import IDENTITY_RECIPES

# These start from the softmax model, if that is among the recipes.
_FINE_TUNED = ("triplet", "sphereface")


def train_each(
    split: LfwSplit, recipes: Sequence[str], seed: int, flags: Sequence[str]
) -> list[Model]:
    models: dict[str, Model] = {}
    for recipe in recipes:
        start = None
        if recipe in _FINE_TUNED and "softmax" in models:
            start = models["softmax"].weights
        models[recipe] = split.train(f"{recipe}-{seed}", recipe, *flags, seed=seed, finetune=start)
    return list(models.values())


def main() -> None:
    parser = argparse.ArgumentParser(description=f"{__doc__} Other flags go to make_prototxt.")
    parser.add_argument("recipes", nargs="+", choices=[*IDENTITY_RECIPES, "all"])
    parser.add_argument("--seeds", type=int, nargs="+", default=[0])
    parser.add_argument("--precision", choices=["float32", "bf16"], default="float32")
    parser.add_argument("--untrained", action="store_true", help="also score the net untrained")
    flags, passed_on = parser.parse_known_args()
    recipes = IDENTITY_RECIPES if "all" in flags.recipes else flags.recipes

    with lfw_split(flags.precision) as split:
        models = []
        for seed in flags.seeds:
            models += train_each(split, recipes, seed, passed_on)
        if flags.untrained:  # A few steps that move no weight give BatchNorm its statistics.
            standing_still = [*passed_on, "--max-iter", 30, "--lr", 1e-12]
            models.append(split.train("untrained", recipes[0], *standing_still))
        features = [split.features(model) for model in models]
        split.show(features)


if __name__ == "__main__":
    main()
