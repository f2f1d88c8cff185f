"""What the driver looks at between steps: verification accuracy, or the test net's outputs."""

from __future__ import annotations

import tempfile
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from face_eval.extraction import extract_located, locate_pairs
from face_eval.verification.pairs import read_pairs
from face_eval.verification.rows import Choices, Evaluation
from face_io.errors import InputError
from face_io.models.arguments import ModelChoice
from face_io.models.extras import host_data


class Check(NamedTuple):
    score: float  # Higher is better.
    text: str


def loss_of(net: Any) -> float:
    weights = net.blob_loss_weights.items()
    return sum(w * float(host_data(net.blobs[name]).sum()) for name, w in weights if w)


def single_outputs(net: Any) -> dict[str, float]:
    blobs = {name: net.blobs[name] for name in net.outputs}
    return {name: host_data(blob).item() for name, blob in blobs.items() if blob.count == 1}


class PairsWatch:
    def __init__(
        self, pairs: Path, images: Path, deploy: Path, precision: str, gpu: int | None
    ) -> None:
        self._pairs, self._images = read_pairs(pairs), images
        self._paths = locate_pairs(images, [self._pairs])
        self._deploy, self._device = deploy, {"precision": precision, "gpu": gpu}

    def __call__(self, solver: Any) -> Check:
        with tempfile.TemporaryDirectory() as folder:
            current = Path(folder, "current.caffemodel")
            solver.net.save(str(current))
            choice = ModelChoice(self._deploy, current, **self._device)  # type: ignore[arg-type]
            features, _ = extract_located(choice, self._images, self._paths, workers=1)
        if not solver.iter:  # BatchNorm has no statistics yet, so a score would mean nothing.
            return Check(0, f"watching {len(self._pairs.same):,} pairs")
        result = Evaluation(self._pairs, Choices(pca=["none"])).run([features]).rows[0].result
        shown = f"{100 * result.accuracy:.2f}% ± {100 * result.stderr:.2f}"
        return Check(result.accuracy, f"verification accuracy {shown}")


class TestNetWatch:
    """`output` should rise if its name has "acc", and fall otherwise. By default, the loss."""

    def __init__(self, batches: int, output: str | None) -> None:
        self._batches, self._output = batches, output

    def __call__(self, solver: Any) -> Check:
        net, rows = solver.test_nets[0], []
        net.share_with(solver.net)
        has_loss = any(net.blob_loss_weights.values())
        for _ in range(self._batches):
            net.forward()
            rows.append({**single_outputs(net), **({"loss": loss_of(net)} if has_loss else {})})
        means = {name: _mean([row[name] for row in rows]) for name in rows[0]}
        watched = self._output or ("loss" if has_loss else next(iter(means), ""))
        if watched not in means:
            raise InputError(f"the test net has no output {watched!r}; it has {', '.join(means)}")
        if not solver.iter:
            return Check(0, f"watching validation {watched}")
        shown = dict.fromkeys([watched, *(n for n in means if not n.endswith(("loss", "_weight")))])
        text = ", ".join(f"{name} {means[name]:.4g}" for name in shown)
        return Check(means[watched] * (1 if "acc" in watched.lower() else -1), f"validation {text}")


def _mean(values: list[float]) -> float:
    """Accuracy is NaN on a batch whose labels are all ignored."""
    return float(np.nanmean(values)) if np.isfinite(values).any() else np.nan
