"""Which dimensions of a feature each task uses, and how many of them recognition needs."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import Any, Iterator, Mapping, Sequence

import numpy as np
from matplotlib.figure import Figure

from face_eval.verification.pairs import Pairs
from face_eval.verification.rows import Choices, Evaluation
from face_io.features import Features
from face_io.models.heads import compact
from face_io.provenance.overlap import Overlaps
from face_io.writing.figures import plain

_KINDS = {
    "feature_accuracy": "the kept dimensions",
    "output_accuracy": "identity outputs from them",
}


def energies(heads: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    """For each head, the sum of the absolute weights on each dimension."""
    return {name: np.abs(matrix[:, :-1]).sum(0) for name, matrix in heads.items()}


def by_energy(head: np.ndarray) -> np.ndarray:
    return np.argsort(-energies({"": head})[""], kind="stable")


def accuracies(
    features: Features,
    pairs: Pairs,
    head: np.ndarray,
    counts: Sequence[int] | None,
    overlaps: Overlaps,
) -> Iterator[dict[str, Any]]:
    """Verification on the dimensions in which `head` has the most energy."""
    order, mirrors = by_energy(head), features.mirror_features
    assert mirrors is not None

    def accuracy(matrix: np.ndarray) -> float:
        kept = replace(
            features, features=features.features @ matrix, mirror_features=mirrors @ matrix
        )
        evaluation = Evaluation(pairs, Choices(pca=["none"]), overlaps=overlaps)
        return evaluation.run([kept]).rows[0].result.accuracy

    tenths = [math.ceil(len(order) * n / 10) for n in range(1, 11)]
    for count in sorted({min(count, len(order)) for count in counts or tenths}):
        chosen = np.eye(len(order))[:, order[:count]]
        outputs = compact(head[:, order[:count]])
        yield dict(
            zip(["dimensions", *_KINDS], [count, accuracy(chosen), accuracy(chosen @ outputs.T)])
        )


def draw(heads: Mapping[str, np.ndarray], records: Sequence[Mapping[str, Any]]) -> Figure:
    """The dimensions are sorted by the first head's energy."""
    figure = Figure(figsize=(9, 3.5 + 3 * bool(records)), constrained_layout=True)
    panels = figure.subplots(1 + bool(records), squeeze=False)[:, 0]
    first, order = next(iter(heads)), by_energy(next(iter(heads.values())))
    lines = [
        panels[0].plot(one[order] / (one.mean() or 1), lw=1)[0] for one in energies(heads).values()
    ]
    panels[0].legend(lines, list(map(plain, heads)), fontsize=8)
    panels[0].set(
        xlabel=plain(f"dimension, by its energy for {first}"), ylabel="energy over its mean"
    )
    if records:
        for key, label in _KINDS.items():
            counts = [record["dimensions"] for record in records]
            panels[1].plot(counts, [100 * record[key] for record in records], "o-", label=label)
        panels[1].set(xlabel="dimensions kept", ylabel="verification accuracy (%)")
        panels[1].legend(fontsize=8)
    for axes in panels:
        axes.grid(alpha=0.3)
    return figure
