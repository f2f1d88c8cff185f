"""What the driver looks at between steps: verification accuracy, or the test net's outputs."""

from __future__ import annotations

import tempfile
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from face_eval.leaks import check_unseen
from face_eval.verification.pairs import read_pairs
from face_eval.verification.rows import Choices, Evaluation
from face_io.digests import digest
from face_io.errors import InputError
from face_io.models.extras import host_data
from face_io.provenance.overlap import Overlaps
from facecaffe.recognition.choice import ModelChoice
from facecaffe.recognition.extraction import extract_located, locate_pairs
from facecaffe.training.class_counts import ClassCounts, classifiers_of, has_class_tasks
from facecaffe.training.saving import needs_h5, save_weights

BALANCED = "balanced_accuracy"


class Check(NamedTuple):
    score: float  # Higher is better.
    text: str
    measure: str  # Only scores of one measure can be compared.


def loss_of(net: Any) -> float:
    weights = net.blob_loss_weights.items()
    return sum(w * float(host_data(net.blobs[name]).sum()) for name, w in weights if w)


def single_outputs(net: Any) -> dict[str, float]:
    blobs = {name: net.blobs[name] for name in net.outputs}
    return {name: host_data(blob).item() for name, blob in blobs.items() if blob.count == 1}


class PairsWatch:
    def __init__(
        self,
        pairs: Path,
        images: Path,
        deploy: Path,
        precision: str,
        gpu: int | None,
        overlaps: Overlaps,
    ) -> None:
        self._overlaps = overlaps
        self._pairs = read_pairs(pairs)
        self._images = images
        self._measure = f"accuracy on the pairs {digest(pairs)}"
        self._paths = locate_pairs(images, [self._pairs])
        self._deploy = deploy
        self._device = {"precision": precision, "gpu": gpu}

    def __call__(self, solver: Any) -> Check:
        with tempfile.TemporaryDirectory() as folder:
            current = Path(folder, "current.h5" if needs_h5(solver.net) else "current.caffemodel")
            save_weights(solver.net, current)
            choice = ModelChoice(self._deploy, current, **self._device)  # type: ignore[arg-type]
            features, _ = extract_located(choice, self._images, self._paths, workers=1)
        features = replace(features, origin={**features.origin, "weights": "this net"})
        check_unseen(self._overlaps, features, self._pairs.file, self._pairs.names)
        if not solver.iter:  # BatchNorm has no statistics yet, so a score would mean nothing.
            return Check(0, f"watching {len(self._pairs.same):,} pairs", self._measure)
        evaluation = Evaluation(self._pairs, Choices(pca=["none"]), overlaps=self._overlaps)
        result = evaluation.run([features]).rows[0].result
        shown = f"{100 * result.accuracy:.2f}% ± {100 * result.stderr:.2f}"
        return Check(result.accuracy, f"verification accuracy {shown}", self._measure)


class TestNetWatch:
    """`output` should rise if its name has "acc", and fall otherwise.

    By default it is the balanced accuracy for a net with class tasks, and else the loss.
    """

    def __init__(self, batches: int, output: str | None) -> None:
        self._batches = batches
        self._output = output

    def __call__(self, solver: Any) -> Check:
        net = solver.test_nets[0]
        net.share_with(solver.net)
        classifiers = classifiers_of(net)
        if not has_class_tasks(classifiers) and self._output != BALANCED:
            classifiers = []
        means = self._run(net, classifiers)
        classifiers = [one for one in classifiers if one.has_labels()]
        if classifiers:
            means[BALANCED] = float(np.mean([one.balanced_accuracy() for one in classifiers]))

        usual = [name for name in (BALANCED, "loss", *means) if name in means]
        watched = self._output or next(iter(usual), "")
        if watched not in means:
            raise InputError(f"the test net has no output {watched!r}; it has {', '.join(means)}")
        if not solver.iter:
            return Check(0, f"watching validation {watched}", watched)
        score = means[watched] if "acc" in watched.lower() else -means[watched]
        if watched == BALANCED and all(one.is_constant() for one in classifiers):
            score -= 1  # Below any net that tells images apart, however badly.
        shown = dict.fromkeys([watched, *(n for n in means if not n.endswith(("loss", "_weight")))])
        text = ", ".join(f"{name} {means[name]:.4g}" for name in shown)
        if watched == BALANCED and all(one.has_one_class() for one in classifiers):
            # Giving every image that class would score best, so no check can be called better.
            text += "; it has one class only, so the latest weights count as the best"
            return Check(solver.iter, f"validation {text}", "iteration")
        return Check(score, f"validation {text}", watched)

    def _run(self, net: Any, classifiers: list[ClassCounts]) -> dict[str, float]:
        """Counts the classifiers' guesses, and returns the mean of each output."""
        rows = []
        for _ in range(self._batches):
            net.forward()
            row = single_outputs(net)
            if any(net.blob_loss_weights.values()):
                row["loss"] = loss_of(net)
            rows.append(row)
            for one in classifiers:
                one.add_batch()
        return {name: _mean([row[name] for row in rows]) for name in rows[0]}


def _mean(values: list[float]) -> float:
    """Accuracy is NaN on a batch whose labels are all ignored."""
    return float(np.nanmean(values)) if np.isfinite(values).any() else np.nan
