"""Balanced accuracy of a test net's classifiers, counted over all its batches."""

from __future__ import annotations

from typing import Any

import numpy as np

from face_io.models.extras import host_data


class ClassCounts:
    """For one Accuracy layer: how often each class is there, is guessed, and is guessed right."""

    def __init__(self, net: Any, layer: str) -> None:
        self.output: str = net.top_names[layer][0]
        self._scores, self._labels = (net.blobs[name] for name in net.bottom_names[layer])
        self.classes: int = self._scores.count // self._labels.count
        self._present = np.zeros(self.classes, np.int64)
        self._guessed = np.zeros(self.classes, np.int64)
        self._right = np.zeros(self.classes, np.int64)

    def has_one_label_per_image(self) -> bool:
        return bool(self._labels.count == self._scores.shape[0])

    def add_batch(self) -> None:
        labels = host_data(self._labels).reshape(-1).astype(np.int64)
        guesses = host_data(self._scores).reshape(len(labels), -1).argmax(1)
        known = (labels >= 0) & (labels < self.classes)
        labels = labels[known]
        guesses = guesses[known]
        np.add.at(self._present, labels, 1)
        np.add.at(self._guessed, guesses, 1)
        np.add.at(self._right, labels[guesses == labels], 1)

    def has_labels(self) -> bool:
        return bool(self._present.any())

    def has_one_class(self) -> bool:
        return bool(np.count_nonzero(self._present) == 1)

    def balanced_accuracy(self) -> float:
        """The mean, over the classes that are there, of the share that is guessed right."""
        there = self._present > 0
        return float(np.mean(self._right[there] / self._present[there]))

    def is_constant(self) -> bool:
        """Whether it gives images of several classes all the same one."""
        return bool(np.count_nonzero(self._guessed) == 1 and np.count_nonzero(self._present) > 1)


def classifiers_of(net: Any) -> list[ClassCounts]:
    layers = zip(net._layer_names, net.layers)
    counts = [ClassCounts(net, name) for name, layer in layers if layer.type == "Accuracy"]
    return [one for one in counts if one.has_one_label_per_image()]


def has_class_tasks(classifiers: list[ClassCounts]) -> bool:
    """Our recipes name a task's output TASK_accuracy. Nobody learns identity from two people."""
    return any(one.output.endswith("_accuracy") or one.classes == 2 for one in classifiers)
