"""What compare_runs prints."""

from __future__ import annotations

import textwrap
from typing import TYPE_CHECKING, Any, Mapping

from tabulate import tabulate

from facecaffe.cli.text.notes import print_notes
from facecaffe.training.runs.scores import scores_table

if TYPE_CHECKING:
    from facecaffe.training.runs.comparison import RunComparison

_MOST_SETTINGS_SHOWN = 30
_WIDEST_CELL = 44


def compare_runs(comparison: RunComparison) -> None:
    summaries = [_summary_cells(summary) for summary in comparison.summaries]
    print(tabulate(summaries, "keys", disable_numparse=True))
    if comparison.scores:
        print(f"\n{scores_table(comparison.scores)}")
    if len(comparison.runs) > 1:
        print()
        _print_differences(comparison)
    print_notes(comparison)
    if comparison.picture:
        print(f"Curves: {comparison.picture}")


def _summary_cells(summary: Mapping[str, Any]) -> dict[str, str]:
    minutes, seconds = divmod(round(summary["seconds"]), 60)
    hours, minutes = divmod(minutes, 60)
    return {
        "run": summary["run"],
        "steps": f"{summary['step']} of {summary['max_iter']}",
        "ended by": _cell(summary["ended_by"]),
        "time": f"{hours}:{minutes:02}:{seconds:02}",
        "loss": "-" if summary["loss"] is None else f"{summary['loss']:.4g}",
        "best step": _cell(summary["best_step"]),
    }


def _print_differences(comparison: RunComparison) -> None:
    rows = [[name, *map(_cell, values)] for name, values in comparison.differences.items()]
    if not rows:
        print("Their settings are the same")
        return
    titles = ["setting", *comparison.runs]
    print(tabulate(rows[:_MOST_SETTINGS_SHOWN], titles, disable_numparse=True))
    if len(rows) > _MOST_SETTINGS_SHOWN:
        print(
            f"They differ in {len(rows) - _MOST_SETTINGS_SHOWN} more, which --json and --csv have"
        )


def _cell(value: Any) -> str:
    return "-" if value is None else textwrap.fill(str(value), _WIDEST_CELL)
