"""Which dimensions of a feature each task uses, and how many of them recognition needs.

A head is a classifier on the feature: classes x (D + 1) weights, with the biases last.
"""

from __future__ import annotations

import math
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from face_eval.verification.pairs import Pairs
from face_eval.verification.rows import Choices, Evaluation
from face_io.features import Features
from face_io.models.heads import compact
from face_io.provenance.overlap import Overlaps
from face_io.results import Result
from face_io.writing.figures import escaped_text


@dataclass(frozen=True)
class KeptDimensions:
    """Verification on the dimensions that have the most energy. Accuracies are shares.

    Attributes:
        dimensions: How many were kept.
        feature_accuracy: The accuracy of the kept dimensions themselves.
        output_accuracy: The accuracy of the first head's outputs, computed from them alone.
    """

    dimensions: int
    feature_accuracy: float
    output_accuracy: float


@dataclass(frozen=True, repr=False)
class EnergyProfile(Result):
    """How much each classifier uses each dimension of the feature.

    Its rows are the accuracies if pairs were given, and otherwise the energies of each dimension.

    Attributes:
        plot: The picture that was written.
        heads: The classifiers' names. The first decides which dimensions are kept.
        energy: For each head, D sums of its absolute weights, one for each dimension.
        accuracies: For each number of dimensions kept, the verification accuracy.
    """

    plot: Path
    heads: list[str]
    energy: dict[str, np.ndarray] = field(repr=False)
    accuracies: list[KeptDimensions] = field(repr=False)
    notes: Sequence[str] = ()

    def rows(self) -> list[dict[str, Any]]:
        if self.accuracies:
            return [asdict(kept) for kept in self.accuracies]
        by_dimension = np.column_stack(list(self.energy.values())).tolist()
        return [dict(zip(self.heads, energies)) for energies in by_dimension]

    def _picture(self) -> Path:
        return self.plot


def as_json(profile: EnergyProfile) -> dict[str, Any]:
    """The content of the energy command's JSON file."""
    return {
        "energy": {name: values.tolist() for name, values in profile.energy.items()},
        "results": [asdict(kept) for kept in profile.accuracies],
    }


def energy_of(head: np.ndarray) -> np.ndarray:
    """For each of the D dimensions, the sum of the head's absolute weights on it."""
    return np.abs(head[:, :-1]).sum(axis=0)


def _highest_first(energy: np.ndarray) -> np.ndarray:
    return np.argsort(-energy, kind="stable")


def accuracies(
    features: Features,
    pairs: Pairs,
    head: np.ndarray,
    counts: Sequence[int],
    overlaps: Overlaps,
) -> list[KeptDimensions]:
    """Verify with each count of the head's most used dimensions, or else with each tenth."""
    order = _highest_first(energy_of(head))
    width = len(order)
    tenths = [math.ceil(width * tenth / 10) for tenth in range(1, 11)]
    found = []
    for count in sorted({min(count, width) for count in counts or tenths}):
        kept = order[:count]
        to_kept = np.eye(width)[:, kept]
        to_outputs = to_kept @ compact(head[:, kept]).T
        feature_accuracy = _accuracy_after(to_kept, features, pairs, overlaps)
        output_accuracy = _accuracy_after(to_outputs, features, pairs, overlaps)
        found.append(KeptDimensions(count, feature_accuracy, output_accuracy))
    return found


def _accuracy_after(
    projection: np.ndarray, features: Features, pairs: Pairs, overlaps: Overlaps
) -> float:
    assert features.mirror_features is not None
    projected = replace(
        features,
        features=features.features @ projection,
        mirror_features=features.mirror_features @ projection,
    )
    evaluation = Evaluation(pairs, Choices(pca=["none"]), overlaps=overlaps).run([projected])
    return evaluation.rows[0].result.accuracy


def draw(profile: EnergyProfile) -> Figure:
    """A panel of the energies and, if there are accuracies, one of those below it."""
    if profile.accuracies:
        figure = Figure(figsize=(9, 6.5), constrained_layout=True)
        upper, lower = figure.subplots(2)
        _draw_accuracies(lower, profile.accuracies)
    else:
        figure = Figure(figsize=(9, 3.5), constrained_layout=True)
        upper = figure.subplots()
    _draw_energies(upper, profile.energy)
    return figure


def _draw_energies(axes: Axes, energies: Mapping[str, np.ndarray]) -> None:
    first = next(iter(energies))
    order = _highest_first(energies[first])
    lines = []
    for energy in energies.values():
        lines += axes.plot(energy[order] / (energy.mean() or 1), linewidth=1)
    axes.legend(lines, [escaped_text(name) for name in energies], fontsize=8)
    axes.set(
        xlabel=escaped_text(f"dimension, by its energy for {first}"), ylabel="energy over its mean"
    )
    axes.grid(alpha=0.3)


def _draw_accuracies(axes: Axes, found: Sequence[KeptDimensions]) -> None:
    counts = [kept.dimensions for kept in found]
    of_features = [100 * kept.feature_accuracy for kept in found]
    of_outputs = [100 * kept.output_accuracy for kept in found]
    axes.plot(counts, of_features, "o-", label="the kept dimensions")
    axes.plot(counts, of_outputs, "o-", label="identity outputs from them")
    axes.set(xlabel="dimensions kept", ylabel="verification accuracy (%)")
    axes.legend(fontsize=8)
    axes.grid(alpha=0.3)
