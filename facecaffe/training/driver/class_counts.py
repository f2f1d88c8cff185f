"""Balanced accuracy of a test net's classifiers, counted over all its batches."""

from __future__ import annotations

from typing import Any

import numpy as np

from face_io.models.extras import host_data


class ClassCounts:
    """Counts, for an Accuracy layer, how often each class occurs, is guessed, and is right."""

    def __init__(self, net: Any, layer: str) -> None:
        self.output: str = net.top_names[layer][0]
        scores, labels = net.bottom_names[layer]
        self._scores = net.blobs[scores]
        self._labels = net.blobs[labels]
        self.classes: int = self._scores.count // self._labels.count
        self._present = np.zeros(self.classes, np.int64)
        self._guessed = np.zeros(self.classes, np.int64)
        self._right = np.zeros(self.classes, np.int64)

    def has_one_label_per_image(self) -> bool:
        """Return False for a layer that labels pixels, which this class cannot count."""
        return bool(self._labels.count == self._scores.shape[0])

    def add_batch(self) -> None:
        """Count the net's last forward pass. Labels of no class, such as -1, are left out."""
        labels = host_data(self._labels).reshape(-1).astype(np.int64)
        guesses = host_data(self._scores).reshape(len(labels), -1).argmax(1)
        known = (labels >= 0) & (labels < self.classes)
        labels = labels[known]
        guesses = guesses[known]
        np.add.at(self._present, labels, 1)
        np.add.at(self._guessed, guesses, 1)
        np.add.at(self._right, labels[guesses == labels], 1)

    def has_labels(self) -> bool:
        """Return whether any image had a label."""
        return bool(self._present.any())

    def has_one_class(self) -> bool:
        """Return whether all labels were the same."""
        return bool(np.count_nonzero(self._present) == 1)

    def balanced_accuracy(self) -> float:
        """Return the share of each class that was guessed right, averaged over the classes."""
        there = self._present > 0
        return float(np.mean(self._right[there] / self._present[there]))

    def is_constant(self) -> bool:
        """Return whether it guessed one class for all images, though they are of several."""
        return bool(np.count_nonzero(self._guessed) == 1 and np.count_nonzero(self._present) > 1)


def classifiers_of(net: Any) -> list[ClassCounts]:
    """Return empty counts for each Accuracy layer that classifies whole images."""
    layers = zip(net._layer_names, net.layers)
    all_counts = [ClassCounts(net, name) for name, layer in layers if layer.type == "Accuracy"]
    return [counts for counts in all_counts if counts.has_one_label_per_image()]


def has_class_tasks(classifiers: list[ClassCounts]) -> bool:
    """Return whether some classifier is for a task such as gender, and not for identity.

    Our recipes name a task's output TASK_accuracy, and nobody learns identity from two people.
    """
    return any(one.output.endswith("_accuracy") or one.classes == 2 for one in classifiers)
