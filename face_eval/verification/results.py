"""What scoring pairs gives, and the records that its JSON and CSV files hold."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, Sequence

import numpy as np

from face_eval.metrics.agreement import mcnemar
from face_eval.verification.folds import CrossValidation, choose_in_training
from face_eval.verification.pairs import Pairs
from face_eval.verification.rows import Evaluation, ScoredRow
from face_io.results import Result

FARS = (1e-2, 1e-3)


@dataclass(frozen=True, repr=False)
class VerificationScores(Result):
    """How well pairs of faces were told apart. Its rows are the ways of scoring that were tried.

    Accuracies and rates are shares, from 0 to 1.

    Attributes:
        accuracy: The headline figure, and the one to publish. It is the mean over the folds, each
            scored by the row that its training folds favour.
        stderr: The standard error of that mean.
        pair_count: The number of pairs, K.
        fold_count: The number of folds.
        scorer: The name of the scorer.
        fold_accuracies: Each fold's accuracy in the headline.
        fold_rows: For each fold, the index of the row that the headline used.
        margins: K held-out scores, in the pairs' order, each less its fold's threshold. A pair
            above 0 was taken for one person.
        pairs: The pairs, with their `images`, `members`, `same` and `folds`.
        scored_rows: Each row in full. `scored_rows[0].result.roc()` is the first row's curve.
        details: Whether `rows()` has EER, AUC and TAR too.
        show_folds: Whether `rows()` has each fold's accuracy too.
    """

    accuracy: float
    stderr: float
    pair_count: int
    fold_count: int
    scorer: str
    fold_accuracies: list[float] = field(repr=False)
    fold_rows: list[int] = field(repr=False)
    margins: np.ndarray = field(repr=False)
    pairs: Pairs = field(repr=False)
    scored_rows: list[ScoredRow] = field(repr=False)
    details: bool = field(repr=False)
    show_folds: bool = field(repr=False)
    notes: Sequence[str] = ()

    def rows(self) -> list[dict[str, Any]]:
        records = as_records(self, self.details)
        if self.show_folds:
            for record, row in zip(records, self.scored_rows):
                for number, accuracy in enumerate(row.result.accuracies, 1):
                    record[f"fold{number}"] = accuracy
        return records

    def p_values(self) -> list[float | None]:
        """For each row, McNemar's p-value against the first row, which has None itself."""
        first, *others = self.scored_rows
        return [None, *(mcnemar(first.result.right, row.result.right) for row in others)]


@dataclass(frozen=True, repr=False)
class CfpScores(Result):
    """The scores on CFP's two protocols. Its rows are those of both.

    Attributes:
        accuracy: The frontal-profile accuracy, which papers quote as CFP-FP. It is a share.
        frontal_accuracy: The frontal-frontal accuracy, also a share.
        ff: All the frontal-frontal figures.
        fp: All the frontal-profile figures.
    """

    accuracy: float
    frontal_accuracy: float
    ff: VerificationScores = field(repr=False)
    fp: VerificationScores = field(repr=False)
    notes: Sequence[str] = ()

    def rows(self) -> list[dict[str, Any]]:
        frontal = [{"protocol": "FF", **row} for row in self.ff.rows()]
        profile = [{"protocol": "FP", **row} for row in self.fp.rows()]
        return frontal + profile


def scores_of(
    evaluation: Evaluation, details: bool = False, show_folds: bool = False
) -> VerificationScores:
    """The result of an evaluation that has been run."""
    headline, fold_rows = choose_in_training([row.result for row in evaluation.rows])
    return VerificationScores(
        accuracy=headline.accuracy,
        stderr=headline.stderr,
        pair_count=len(evaluation.pairs.same),
        fold_count=evaluation.pairs.fold_count,
        scorer=evaluation.choices.scorer,
        fold_accuracies=headline.accuracies,
        fold_rows=fold_rows,
        margins=headline.margins,
        pairs=evaluation.pairs,
        scored_rows=evaluation.rows,
        details=details,
        show_folds=show_folds,
        notes=[*evaluation.notes, *_reversal_notes(headline), *evaluation.overlaps.lines()],
    )


def _reversal_notes(result: CrossValidation) -> list[str]:
    """Reversed labels give an accuracy of one half or less, which looks like a useless model."""
    same = int(result.pairs.same.sum())
    different = len(result.pairs.same) - same
    # The standard error of the AUC of random scores, after Mann and Whitney.
    error = np.sqrt((same + different + 1) / (12 * same * different))
    auc = np.mean([roc.auc() for roc in result.fold_rocs()])
    if auc > 0.5 - 4 * error:
        return []
    return [
        f"Warning: the pairs that {result.pairs.title} marks as one person are less alike than "
        f"the others (AUC {auc:.2f}). Are its labels reversed? 1 or true must mean one person."
    ]


def as_records(scores: VerificationScores, details: bool = True) -> list[dict[str, Any]]:
    """For each row, the figures that are single values, as a CSV file has them."""
    records = []
    for row, p_value in zip(scores.scored_rows, scores.p_values()):
        record = {
            "model": row.model,
            "fusion": row.fusion,
            "pca": row.pca,
            "scorer": scores.scorer,
            "accuracy": row.result.accuracy,
            "stderr": row.result.stderr,
            "threshold": row.result.threshold,
            "p_vs_first": p_value,
        }
        if details:
            record.update(_curve_figures(row))
        best_size, best_accuracy = row.best_on_test()
        record["best_on_test_pca"] = best_size or "none"
        record["best_on_test_accuracy"] = best_accuracy
        records.append(record)
    return records


def _curve_figures(row: ScoredRow) -> dict[str, Any]:
    rocs = row.result.fold_rocs()
    figures: dict[str, Any] = {
        "eer": float(np.mean([roc.eer() for roc in rocs])),
        "auc": float(np.mean([roc.auc() for roc in rocs])),
    }
    for far in FARS:
        figures[f"tar_at_far_{far:g}"] = row.result.tar_at(far)
    return figures


def as_json(scores: VerificationScores) -> dict[str, Any]:
    """What the JSON file holds, but for the key that `Overlaps.marked` adds."""
    results = as_records(scores)
    for record, row in zip(results, scores.scored_rows):
        record["folds"] = row.result.accuracies
        record["fold_thresholds"] = row.result.thresholds
        record["fold_pca"] = [size or "none" for size in row.result.sizes]
        record["fold_selected"] = row.selected
    headline = {"accuracy": scores.accuracy, "stderr": scores.stderr, "fold_rows": scores.fold_rows}
    return {"pairs": scores.pairs.title, "headline": headline, "results": results}
