"""Triplet loss and gradient at FaceNet's batch of 1,800, beside pytorch-metric-learning's."""

from __future__ import annotations

import sys
import timeit
from pathlib import Path
from typing import Callable

import numpy as np

from benchmarks.commands import ENGINE, Finished, run
from benchmarks.speed.race import Contender, Race

MARGIN = 0.2
PEOPLE = 45
IMAGES_EACH = 40


def batch() -> tuple[np.ndarray, np.ndarray]:
    random = np.random.default_rng(0)
    labels = np.arange(PEOPLE * IMAGES_EACH) // IMAGES_EACH
    x = 0.5 * random.normal(size=(PEOPLE, 128))[labels] + random.normal(size=(len(labels), 128))
    return (x / np.linalg.norm(x, axis=1, keepdims=True)).astype(np.float32), labels


def ours(mining: str) -> Callable[[], float]:
    """A forward and backward pass through our layer on the engine, which returns the loss."""
    import tempfile

    import caffe

    x, labels = batch()
    with tempfile.NamedTemporaryFile("w") as file:
        file.write(f"""force_backward: true
            layer {{ name: "in" type: "Input" top: "x" top: "label" input_param {{
                shape {{ dim: {len(x)} dim: 128 }} shape {{ dim: {len(x)} }} }} }}
            layer {{ name: "loss" type: "Python" bottom: "x" bottom: "label" top: "loss"
                loss_weight: 1 python_param {{ module: "caffe_layers" layer: "TripletLoss"
                param_str: "{{margin: {MARGIN}, mining: {mining}}}" }} }}""")
        file.flush()
        net = caffe.Net(file.name, caffe.TRAIN)

    def step() -> float:
        loss = net.forward(x=x, label=labels)["loss"].item()
        net.backward()
        return loss

    return step


def theirs() -> Callable[[], float]:
    import torch
    from pytorch_metric_learning import distances, losses, miners

    x, labels = map(torch.tensor, batch())
    squared = distances.LpDistance(normalize_embeddings=False, power=2)
    miner = miners.TripletMarginMiner(MARGIN, "semihard", distance=squared)
    criterion = losses.TripletMarginLoss(MARGIN, distance=squared)

    def step() -> float:
        loss = criterion(x.requires_grad_(), labels, miner(x, labels))
        loss.backward()
        return loss.item()

    return step


def _in_own_process(name: str) -> Contender:
    def contender(_: Path) -> Finished:
        done = run(ENGINE, "python", "-m", __name__, name)
        loss, seconds = map(float, done.output.split()[-2:])
        print(f"{name}: loss {loss:.6f}")
        return done._replace(seconds=seconds)

    return contender


def measure(race: Race) -> None:
    modes = {name: _in_own_process(name) for name in ("semihard_all", "semihard")}
    race.run(
        "Triplet loss, batch 1,800", modes, {"pytorch-metric-learning": _in_own_process("peer")}
    )


if __name__ == "__main__":
    step = theirs() if sys.argv[1] == "peer" else ours(sys.argv[1])
    print(step(), np.median(timeit.repeat(step, number=1, repeat=5)))
