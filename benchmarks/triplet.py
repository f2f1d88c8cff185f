"""Triplet loss and gradient at FaceNet's batch of 1,800, beside pytorch-metric-learning's."""

from __future__ import annotations

import sys
import timeit
from typing import Callable

import numpy as np

from benchmarks.commands import ENGINE, run

MARGIN, PEOPLE, IMAGES_EACH = 0.2, 45, 40


def batch() -> tuple[np.ndarray, np.ndarray]:
    random, labels = np.random.default_rng(0), np.arange(PEOPLE * IMAGES_EACH) // IMAGES_EACH
    x = 0.5 * random.normal(size=(PEOPLE, 128))[labels] + random.normal(size=(len(labels), 128))
    return (x / np.linalg.norm(x, axis=1, keepdims=True)).astype(np.float32), labels


def ours(mining: str) -> Callable[[], float]:
    """Through the layer, on the engine."""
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


def main() -> None:
    if len(sys.argv) > 1:  # Each runs in a process of its own, so that its memory can be read.
        step = theirs() if sys.argv[1] == "peer" else ours(sys.argv[1])
        print(step(), np.median(timeit.repeat(step, number=1, repeat=5)))
        return
    for name in "peer", "semihard_all", "semihard":
        done = run(ENGINE, "python", "-m", "benchmarks.triplet", name)
        loss, seconds = map(float, done.output.split()[-2:])
        print(f"{name}: loss {loss:.6f} in {1000 * seconds:,.0f} ms, {done.megabytes:,.0f} MB")


if __name__ == "__main__":
    main()
