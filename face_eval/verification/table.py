"""An evaluation as text, JSON and CSV, for deepid2's command."""

from __future__ import annotations

from typing import Any

from tabulate import tabulate

from face_eval.verification import captions, results
from face_eval.verification.rows import Evaluation


def as_text(evaluation: Evaluation) -> str:
    scores = results.scores_of(evaluation)
    table = captions.columns(scores, details=False)
    alignment = ["left"] * 3 + ["right"] * (len(table) - 3)
    body = tabulate(table, "keys", disable_numparse=True, colalign=alignment)
    remarks = [*captions.remarks(scores), *scores.notes]
    return "\n".join([captions.title(scores), "", body, "", *remarks])


def as_records(evaluation: Evaluation) -> list[dict[str, Any]]:
    return results.as_records(results.scores_of(evaluation))


def as_json(evaluation: Evaluation) -> dict[str, Any]:
    return evaluation.overlaps.marked(results.as_json(results.scores_of(evaluation)))
