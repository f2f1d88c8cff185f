"""The verification table: one row for each model, fusion and PCA setting."""

from __future__ import annotations

import json
from collections import Counter
from dataclasses import dataclass, field
from typing import Sequence

import numpy as np
from tabulate import tabulate

from face_eval.fusion import FUSIONS
from face_eval.pairs import Pairs
from face_eval.verification import PcaSetting, Result, cross_validate, largest_pca_size
from face_io.errors import InputError, first_few
from face_io.features import Features


@dataclass(frozen=True)
class Row:
    model: str
    fusion: str
    result: Result


@dataclass
class VerificationTable:
    pairs: Pairs
    rows: list[Row] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def add(
        self, model: str, stored: Features, fusions: Sequence[str], settings: Sequence[PcaSetting]
    ) -> None:
        """With no `fusions`, the published one is used: concat, if there are mirror features."""
        has_mirrors = stored.mirror_features is not None
        fusions = fusions or ["concat" if has_mirrors else "original"]
        if not has_mirrors and set(fusions) != {"original"}:
            raise InputError(f"{model} has no mirror_features, so only --fusion original applies")
        order = self.pairs.locate(stored.paths, model)
        plain = stored.features[order]
        mirrored = plain if stored.mirror_features is None else stored.mirror_features[order]
        broken = order[~(np.isfinite(plain).all(1) & np.isfinite(mirrored).all(1))]
        if len(broken):
            names = first_few([stored.paths[index] for index in broken])
            raise InputError(f"{model} gives NaN or infinite features for {names}. Did it diverge?")

        before = len(self.rows)
        for fusion in fusions:
            features = FUSIONS[fusion](plain, mirrored)
            limit = largest_pca_size(features, self.pairs)
            possible = [one for one in settings if isinstance(one, str) or one <= limit]
            if len(possible) < len(settings):
                self.notes.append(f"{model}, {fusion}: PCA sizes above {limit} are not possible.")
            results = cross_validate(features, self.pairs, possible) if possible else []
            self.rows += [Row(model, fusion, result) for result in results]
        if len(self.rows) == before:
            raise InputError(f"{self.notes[-1]} Give a smaller --pca.")

    def text(self, show_folds: bool = False) -> str:
        pairs = self.pairs
        titles = ["model", "fusion", "PCA size", "threshold", "accuracy (%)", "std. error"]
        cells = [
            [
                *(row.model, row.fusion, _describe_pca(row.result), f"{row.result.threshold:.3f}"),
                *(f"{100 * row.result.accuracy:.2f}", f"{100 * row.result.stderr:.2f}"),
                *[" ".join(f"{100 * one:.1f}" for one in row.result.accuracies)] * show_folds,
            ]
            for row in self.rows
        ]
        alignment = ["left"] * 3 + ["right"] * 3
        table = tabulate(
            cells, titles + ["folds"] * show_folds, disable_numparse=True, colalign=alignment
        )
        dealt = " (pair i in fold i mod 10)" if pairs.dealt else ""
        lines = [
            f"{pairs.file}: {len(pairs.same):,} pairs in {pairs.folds.max() + 1} folds{dealt}",
            *("", table, ""),
            "Thresholds are cosines. Each fold's mean, PCA and threshold come from the others.",
        ]
        if len(self.rows) > 1:
            lines.append("Picking the best row here would be choosing on the test pairs.")
        return "\n".join(lines + self.notes)

    def json(self) -> str:
        results = [
            {
                "model": row.model,
                "fusion": row.fusion,
                "pca": row.result.pca,
                "accuracy": row.result.accuracy,
                "stderr": row.result.stderr,
                "threshold": row.result.threshold,
                "folds": row.result.accuracies,
                "fold_thresholds": row.result.thresholds,
                "fold_pca": [size or "none" for size in row.result.sizes],
            }
            for row in self.rows
        ]
        return json.dumps({"pairs": str(self.pairs.file), "results": results}, indent=2) + "\n"


def _describe_pca(result: Result) -> str:
    if result.pca != "auto":
        return str(result.pca)
    size, folds = Counter(result.sizes).most_common(1)[0]
    return f"auto ({size or 'none'} in {folds} of {len(result.sizes)})"
