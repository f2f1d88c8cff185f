"""How a run did on each set that it watched: at its start, with its best weights, and last."""

from __future__ import annotations

from typing import Any, Mapping, Sequence

from tabulate import tabulate

from facecaffe_files.run_record import CHECK, Entry, figures_of, of_kind


def best_step_of(entries: list[Entry]) -> int | None:
    """Return the step of the run's best weights, or None if it kept none."""
    checks = of_kind(entries, CHECK)
    return checks[-1]["best_step"] if checks else None


def main_figures(check: Entry) -> dict[str, float]:
    """Return the figure that a check is judged by, and then any other accuracies."""
    figures = figures_of(check)
    names = [check["watched"], *(name for name in figures if is_accuracy(name))]
    return {name: figures[name] for name in names if name in figures}


def is_accuracy(figure: str) -> bool:
    return "acc" in figure.lower()


def scores_of(entries: list[Entry]) -> list[dict[str, Any]]:
    """Return a row for each main figure of each set, with None where there was no check."""
    curves: dict[tuple[str, str], dict[int, float]] = {}
    for check in of_kind(entries, CHECK):
        for figure, value in main_figures(check).items():
            curves.setdefault((check["set"], figure), {})[check["step"]] = value
    best_step = best_step_of(entries)
    rows = []
    for (name, figure), curve in curves.items():
        last_step = max(curve)
        rows.append(
            {
                "set": name,
                "figure": figure,
                "start": curve.get(0),
                "best": None if best_step is None else curve.get(best_step),
                "last": curve[last_step] if last_step > 0 else None,
            }
        )
    return rows


def scores_table(rows: Sequence[Mapping[str, Any]]) -> str:
    """Return rows of `scores_of` as text. They may have further columns."""
    cells = [{name: _cell(row[name], row["figure"]) for name in row} for row in rows]
    return tabulate(cells, "keys", disable_numparse=True)


def _cell(value: Any, figure: str) -> str:
    if value is None:
        return "-"
    if isinstance(value, str):
        return value
    return f"{value:.2%}" if is_accuracy(figure) else f"{value:.4g}"
