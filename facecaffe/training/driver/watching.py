"""What a run is judged by between steps, and judging it by its test net's outputs."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import Any, Protocol, Sequence

import numpy as np

from face_io.errors import InputError
from face_io.models.extras import host_data, unread_sum
from facecaffe.training.driver.class_counts import ClassCounts, classifiers_of, has_class_tasks
from facecaffe.training.driver.results import TrainingCheck
from facecaffe.training.runs.scores import is_accuracy

BALANCED = "balanced_accuracy"
_LATEST_IS_BEST = "iteration"  # This is the measure where no check can be called better.


class Watch(Protocol):
    """Something to judge a solver's weights by."""

    @property
    def notes(self) -> Sequence[str]:
        """What was left out of it or resized, as known after a check."""

    @property
    def introduction(self) -> str:
        """What the run's log says of it before the first check."""

    def __call__(self, solver: Any) -> TrainingCheck:
        """Check the weights. The check has no figures if a new net cannot be judged yet."""

    def describe(self, check: TrainingCheck) -> str:
        """Return what the run's log says of that check."""


class Watches:
    """All that a run is judged by. The first chooses the best weights."""

    def __init__(self, watches: Sequence[Watch]) -> None:
        self._watches = watches

    def introductions(self) -> list[str]:
        return [watch.introduction for watch in self._watches]

    def notes(self) -> list[str]:
        return [note for watch in self._watches for note in watch.notes]

    def __call__(self, solver: Any) -> TrainingCheck:
        first, *others = [watch(solver) for watch in self._watches]
        return replace(first, others=tuple(others))

    def describe(self, check: TrainingCheck) -> str:
        checks = [check, *check.others]
        return "; ".join(watch.describe(one) for watch, one in zip(self._watches, checks))


def loss_of(net: Any) -> Any:
    """Return the weighted sum of the last pass's losses: a float, or a tensor on a GPU."""
    total = 0.0
    for name, weight in net.blob_loss_weights.items():
        if weight:
            total = total + weight * unread_sum(net.blobs[name])
    return total


def single_outputs(net: Any) -> dict[str, float]:
    """Return those outputs of the net's last forward pass that are one number, by name."""
    blobs = {name: net.blobs[name] for name in net.outputs}
    return {name: host_data(blob).item() for name, blob in blobs.items() if blob.count == 1}


class TestNetWatch:
    """Judges by an output of the solver's first test net, averaged over `batches`.

    `output` should rise if its name has "acc", and fall otherwise. If it is None, it is the
    balanced accuracy for a net with class tasks, and else the loss.
    """

    introduction = "Watching the test net"
    notes: Sequence[str] = ()

    def __init__(self, batches: int, output: str | None) -> None:
        self._batches = batches
        self._output = output

    def __call__(self, solver: Any) -> TrainingCheck:
        net = solver.test_nets[0]
        net.share_with(solver.net)
        classifiers = classifiers_of(net)
        if not has_class_tasks(classifiers) and self._output != BALANCED:
            classifiers = []
        figures = self._run(net, classifiers)
        classifiers = [one for one in classifiers if one.has_labels()]
        if classifiers:
            figures[BALANCED] = float(np.mean([one.balanced_accuracy() for one in classifiers]))

        watched = self._watched_among(figures)
        value = figures[watched]
        score = value if is_accuracy(watched) else -value
        check = TrainingCheck(solver.iter, watched, value, figures, score, measure=watched)
        if solver.iter == 0 and _lacks_statistics(net):
            return replace(check, value=math.nan, figures={}, score=math.nan)
        if watched == BALANCED:
            return _allowing_for_one_class(check, classifiers)
        return check

    def describe(self, check: TrainingCheck) -> str:
        if not check.figures:
            return f"validation {check.watched} has no value yet"
        shown = [f"{check.watched} {check.value:.4g}"]
        for name, value in check.figures.items():
            if name != check.watched and not name.endswith(("loss", "_weight")):
                shown.append(f"{name} {value:.4g}")
        text = f"validation {', '.join(shown)}"
        if check.measure == _LATEST_IS_BEST:
            text += "; it has one class only, so the latest weights count as the best"
        return text

    def _run(self, net: Any, classifiers: list[ClassCounts]) -> dict[str, float]:
        """Count the classifiers' guesses, and return the mean of each output."""
        has_loss = any(net.blob_loss_weights.values())
        batches = []
        for _ in range(self._batches):
            net.forward()
            outputs = single_outputs(net)
            if has_loss:
                outputs["loss"] = float(loss_of(net))
            batches.append(outputs)
            for classifier in classifiers:
                classifier.add_batch()
        return {name: _mean([outputs[name] for outputs in batches]) for name in batches[0]}

    def _watched_among(self, figures: dict[str, float]) -> str:
        preferred = [self._output] if self._output else [BALANCED, "loss", *figures]
        for name in preferred:
            if name in figures:
                return name
        raise InputError(
            f"the test net has no output {preferred[0]!r}; it has {', '.join(figures) or 'none'}"
        )


def _lacks_statistics(net: Any) -> bool:
    """Return whether a BatchNorm layer has seen no batch, so that the outputs mean nothing."""
    batch_norms = [layer for layer in net.layers if layer.type == "BatchNorm"]
    return any(not host_data(layer.blobs[2]).any() for layer in batch_norms)


def _allowing_for_one_class(check: TrainingCheck, classifiers: list[ClassCounts]) -> TrainingCheck:
    """Balanced accuracy misleads where the labels, or the guesses, are all of one class."""
    if all(classifier.has_one_class() for classifier in classifiers):
        # Giving every image that class would score best, so no check can be called better.
        return replace(check, score=check.step, measure=_LATEST_IS_BEST)
    if all(classifier.is_constant() for classifier in classifiers):
        # This ranks it below any net that tells images apart, however badly.
        return replace(check, score=check.score - 1)
    return check


def _mean(values: list[float]) -> float:
    """NaN is left out, since Accuracy gives it for a batch whose labels are all ignored."""
    if not np.isfinite(values).any():
        return math.nan
    return float(np.nanmean(values))
