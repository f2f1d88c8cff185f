"""What the commands that score pairs print."""

from __future__ import annotations

from typing import TYPE_CHECKING

from tabulate import tabulate

from face_eval.verification import captions
from facecaffe.cli.text.notes import print_notes

if TYPE_CHECKING:  # That module imports Matplotlib, which lfw_eval does not need.
    from face_eval.energy import EnergyProfile
    from face_eval.verification.results import CfpScores, VerificationScores

_COLUMNS_OF_WORDS = 3  # The model, the fusion and the PCA size stand before the numbers.


def lfw_eval(scores: VerificationScores) -> None:
    table = captions.columns(scores, scores.details)
    if scores.show_folds:
        table["folds"] = [_percentages(row.result.accuracies) for row in scores.scored_rows]
    alignment = ["left"] * _COLUMNS_OF_WORDS + ["right"] * (len(table) - _COLUMNS_OF_WORDS)

    print(captions.title(scores))
    print()
    print(tabulate(table, "keys", disable_numparse=True, colalign=alignment))
    print()
    for remark in captions.remarks(scores):
        print(remark)
    print_notes(scores)


def _percentages(shares: list[float]) -> str:
    return " ".join(f"{100 * share:.1f}" for share in shares)


def cfp_eval(scores: CfpScores) -> None:
    lfw_eval(scores.ff)
    print()
    lfw_eval(scores.fp)


def energy(profile: EnergyProfile) -> None:
    if profile.accuracies:
        print(tabulate(profile.rows(), "keys", floatfmt=".4f"))
    print_notes(profile)
    print(f"{profile.plot}: the energy of {', '.join(profile.heads)}")
