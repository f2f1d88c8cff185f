"""The curves in a run's record, as plot_log draws those in a log."""

from __future__ import annotations

from pathlib import Path
from typing import Iterator

from facecaffe.nets.log_plot import LogCurve
from facecaffe.nets.training_log import panel_for
from facecaffe.training.runs.finding import RecordedRun
from facecaffe.training.runs.scores import main_figures
from facecaffe_files.run_record import CHECK, TEST_NET, Entry, figures_of

_PANEL_OF_FIGURE = {"loss": "loss", "rate": "learning rate"}


def curves_of(run: RecordedRun, with_outputs: bool) -> list[LogCurve]:
    """Return the run's loss, rate and checks, and perhaps each output of its training net."""
    curves: dict[str, LogCurve] = {}
    for entry in run.entries:
        for name, figure, value in _points(entry, with_outputs):
            panel = _PANEL_OF_FIGURE.get(figure) or panel_for(figure)
            curve = curves.setdefault(name, LogCurve(Path(run.name), panel, name, [], []))
            curve.iterations.append(entry["step"])
            curve.values.append(value)
    return list(curves.values())


def _points(entry: Entry, with_outputs: bool) -> Iterator[tuple[str, str, float]]:
    """Yield each curve's name, its figure and its value."""
    if entry["kind"] == CHECK:
        place = entry["set"] if entry["set"].startswith(TEST_NET) else f"test on {entry['set']},"
        for figure, value in main_figures(entry).items():
            yield f"{place} {figure}", figure, value
        return
    for figure, value in figures_of(entry).items():
        if with_outputs or figure in _PANEL_OF_FIGURE:
            yield f"train {figure}", figure, value
