"""The share of a step that our Python layers take, and the cost of 90,000 classes."""

from __future__ import annotations

import re
from pathlib import Path

from benchmarks.commands import ENGINE, STOCK, run
from benchmarks.speed.race import Race
from benchmarks.speed.training import database, recipe, training


def share(solver: Path, bin_folder: Path, layers: str, *flags: str) -> str:
    """The time that `caffe time` gives the layers whose names match the pattern `layers`.

    It leaves out the update, so their share of a whole step is smaller.
    """
    model = solver.with_name("train_val.prototxt")
    log = run(bin_folder, "caffe", "time", "-model", model, "-iterations", 4, *flags).output
    own = sum(map(float, re.findall(rf"(?:{layers})\t(?:for|back)ward: (\S+) ms", log)))
    whole = float(re.findall(r"Average Forward-Backward: (\S+)", log)[0])
    return f"{own:.1f} of {whole:.0f} ms, {100 * own / whole:.2f}%"


def _python_layers(race: Race, data: Path) -> None:
    solver = recipe(race, "center", data, "--batch-size", 32, "--jitter")
    print("Face-ResNet, batch 32, 90,000 classes, center loss and jitter")
    for precision in "float32", "bf16":
        both = share(solver, ENGINE, "train_data|center_loss", "-precision", precision)
        print(f"  Python layers, {precision}: {both}")
        waiting = share(solver, ENGINE, "train_data", "-precision", precision)
        print(f"  waiting for data, {precision}: {waiting}")
    print(f"  waiting for data, stock: {share(solver, STOCK, 'train_data')}\n")


def _sampled_classes(race: Race, data: Path) -> None:
    small = ["--net", "small", "--feature-size", 512, "--batch-size", 128]
    whole = recipe(race, "arcface", data, *small)
    sampled = recipe(race, "arcface", data, *small, "--sample-rate", 0.1)
    race.run(
        "A step of ArcFace on the small net, batch 128, 90,000 classes",
        {"all classes": training(whole, 8, ENGINE), "a tenth": training(sampled, 8, ENGINE)},
        {"stock": training(whole, 5, STOCK)},
    )


def measure(race: Race) -> None:
    data = database(race, 90_000)
    _python_layers(race, data)
    _sampled_classes(race, data)
