"""The title, cells and remarks of the HTML report. The command line prints the same ones."""

from __future__ import annotations

from collections import Counter
from typing import Sequence

import numpy as np

from face_eval.metrics.roc import percent
from face_eval.verification.results import FARS, VerificationScores
from face_eval.verification.rows import ScoredRow

_THRESHOLD_UNITS = {
    "routing": "means of cosines",
    "cosine": "cosines",
    "euclidean": "minus squared distances",
    "joint-bayesian": "log-likelihood ratios",
}
_MOST_SELECTED_SHOWN = 30


def title(scores: VerificationScores) -> str:
    """The line above an evaluation's table."""
    text = f"{scores.pairs.title}: {scores.pair_count:,} pairs in {scores.fold_count} folds"
    if scores.pairs.dealt:
        text += " (pair i in fold i mod 10)"
    return text


def columns(scores: VerificationScores, details: bool) -> dict[str, list[str]]:
    """The cells of each column, by its title. `details` adds EER, AUC and TAR."""
    rows = scores.scored_rows
    table = {
        "model": [row.model for row in rows],
        "fusion": [row.fusion for row in rows],
        "PCA size": [_pca_cell(row) for row in rows],
        "threshold": [f"{row.result.threshold:.3f}" for row in rows],
        "accuracy (%)": [percent(row.result.accuracy) for row in rows],
        "std. error": [percent(row.result.stderr) for row in rows],
    }
    if len(rows) > 1:
        table["p vs first"] = ["" if p is None else f"{p:.2g}" for p in scores.p_values()]
        if any(len(row.by_size) > 1 for row in rows):
            table["best on test"] = [_best_on_test_cell(row) for row in rows]
    if details:
        table.update(_curve_columns(rows))
    return table


def _pca_cell(row: ScoredRow) -> str:
    if row.pca != "auto":
        return str(row.pca)
    size, folds = Counter(row.result.sizes).most_common(1)[0]
    return f"auto ({size or 'none'} in {folds} of {len(row.result.sizes)})"


def _best_on_test_cell(row: ScoredRow) -> str:
    size, accuracy = row.best_on_test()
    return f"{percent(accuracy)} at {size or 'none'}"


def _curve_columns(rows: Sequence[ScoredRow]) -> dict[str, list[str]]:
    table: dict[str, list[str]] = {"EER (%)": [], "AUC (%)": []}
    for row in rows:
        rocs = row.result.fold_rocs()
        table["EER (%)"].append(_mean_and_deviation([roc.eer() for roc in rocs]))
        table["AUC (%)"].append(_mean_and_deviation([roc.auc() for roc in rocs]))
    for far in FARS:
        table[f"TAR at FAR {far:g}"] = [percent(row.result.tar_at(far)) for row in rows]
    return table


def _mean_and_deviation(shares: list[float]) -> str:
    mean = percent(float(np.mean(shares)))
    if len(shares) == 1:
        return mean
    return f"{mean} ± {percent(float(np.std(shares, ddof=1)))}"


def remarks(scores: VerificationScores) -> list[str]:
    """How to read the table. The result's own notes are not among these."""
    lines = []
    if len(scores.scored_rows) > 1:
        lines += _remarks_on_several_rows(scores)
    lines.append(
        f"Thresholds are {_THRESHOLD_UNITS[scores.scorer]}, or an SVM's output. "
        "All that is fitted for a fold comes from outside it."
    )
    lines += [_remark_on_selection(row) for row in scores.scored_rows if row.selected]
    return lines


def _remarks_on_several_rows(scores: VerificationScores) -> list[str]:
    usual_row, folds = Counter(scores.fold_rows).most_common(1)[0]
    best = max(row.result.accuracy for row in scores.scored_rows)
    return [
        f"Headline: {percent(scores.accuracy)} ± {percent(scores.stderr)}, "
        "with the row chosen inside the training folds "
        f"(row {usual_row + 1} in {folds} of {scores.fold_count}).",
        f"The best row, {percent(best)}, and any 'best on test' are chosen on the test pairs, "
        "and so are optimistic.",
        "p is McNemar's paired test: above 0.05, a row is not shown to differ from the first.",
    ]


def _remark_on_selection(row: ScoredRow) -> str:
    uses: Counter[str] = Counter()
    for names in row.selected:
        uses.update(names)
    counts = [f"{name} {folds}" for name, folds in uses.most_common(_MOST_SELECTED_SHOWN)]
    return f"{row.fusion} took, in so many folds: {', '.join(counts)}"
