"""A picture of the curves in training logs."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Sequence

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from face_io.results import Result
from face_io.writing.figures import escaped_text, save_figure
from face_io.writing.ownership import Layout, own_files, set_aside
from facecaffe.nets.training_log import PANELS, read_curves

_MOST_IN_LEGEND = 12
_WIDEST_LINEAR_RATIO = 20
_LINE_STYLES = ("-", "--", ":", "-.")


@dataclass(frozen=True)
class LogCurve:
    """One figure of a training run, over time.

    Attributes:
        log: The log that it is from.
        panel: The part of the picture that it is in, such as "loss" or "accuracy".
        name: Such as "train total" or "test accuracy".
        iterations: The iterations at which it was logged, in rising order.
        values: Its value at each of them.
    """

    log: Path
    panel: str
    name: str
    iterations: list[int]
    values: list[float]


@dataclass(frozen=True, repr=False)
class LogPlot(Result):
    """What plot_log drew. It has a row for each point of each curve.

    Attributes:
        out: The picture's file.
        curves: The curves of all the logs.
    """

    out: Path
    curves: list[LogCurve] = field(repr=False)
    notes: Sequence[str] = ()

    def rows(self) -> list[dict[str, Any]]:
        rows = []
        for curve in self.curves:
            shared = {"log": curve.log, "panel": curve.panel, "name": curve.name}
            for iteration, value in zip(curve.iterations, curve.values):
                rows.append({**shared, "iteration": iteration, "value": value})
        return rows

    def _picture(self) -> Path:
        return self.out


def plot_logs(logs: Sequence[Path], out: Path | None, force: bool) -> LogPlot:
    """Draw the logs in one picture. With no `out`, it is named after the first of them."""
    curves = [curve for log in logs for curve in _curves_of(log)]
    figure = draw_curves(curves, name_logs=len(logs) > 1)

    notes = []
    layout = Layout(named=out is not None)
    if out is None:
        out = Path(f"{logs[0]}.png")
        if force and out.is_file() and not own_files(out, layout):
            kept = set_aside(out)
            notes.append(f"{out} may be your own, so it is kept as {kept.name}")
    save_figure(figure, out, force, layout)
    return LogPlot(out, curves, notes)


def _curves_of(log: Path) -> list[LogCurve]:
    curves = []
    for (panel, name), points in read_curves(log).items():
        iterations = sorted(points)
        values = [points[iteration] for iteration in iterations]
        curves.append(LogCurve(log, panel, name, iterations, values))
    return curves


def draw_curves(curves: Sequence[LogCurve], name_logs: bool) -> Figure:
    """Draw each curve in its panel. With `name_logs`, a log has one colour in all of them."""
    logs = list(dict.fromkeys(curve.log for curve in curves)) if name_logs else []
    present = {curve.panel for curve in curves}
    panels = [panel for panel in PANELS if panel in present]
    figure = Figure(figsize=(9, 2.8 * len(panels)), constrained_layout=True)
    all_axes = figure.subplots(len(panels), sharex=True, squeeze=False)[:, 0]
    for panel, axes in zip(panels, all_axes):
        _draw_panel(axes, panel, [curve for curve in curves if curve.panel == panel], logs)
    all_axes[-1].set_xlabel("iteration")
    return figure


def _draw_panel(axes: Axes, panel: str, curves: Sequence[LogCurve], logs: list[Path]) -> None:
    names = list(dict.fromkeys(curve.name for curve in curves))
    lines = []
    labels = []
    for curve in curves:
        has_few_points = curve.name.startswith("test") or len(curve.values) == 1
        style: dict[str, Any] = {"marker": "o" if has_few_points else "", "markersize": 3}
        if logs:
            style["color"] = f"C{logs.index(curve.log)}"
            style["linestyle"] = _LINE_STYLES[names.index(curve.name) % len(_LINE_STYLES)]
        lines += axes.plot(curve.iterations, curve.values, **style)
        labels.append(escaped_text(f"{curve.log}: {curve.name}" if logs else curve.name))
    axes.legend(lines[:_MOST_IN_LEGEND], labels[:_MOST_IN_LEGEND], fontsize=8)

    values = [value for curve in curves for value in curve.values]
    is_wide = min(values) > 0 and max(values) > _WIDEST_LINEAR_RATIO * min(values)
    if is_wide and panel != "accuracy":
        axes.set_yscale("log")
    axes.set_ylabel(panel)
    axes.grid(alpha=0.3)
