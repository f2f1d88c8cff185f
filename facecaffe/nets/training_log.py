"""The curves in a `caffe train` log of either Caffe."""

from __future__ import annotations

import re
from collections import defaultdict
from pathlib import Path
from typing import Dict, Sequence, Tuple

from matplotlib.figure import Figure

from face_io.errors import InputError
from face_io.writing.figures import plain

Curves = Dict[Tuple[str, str], Dict[int, float]]  # (panel, name) -> iteration -> value

_PANELS = ("loss", "accuracy", "RMSE", "task weights", "other outputs", "learning rate")
_NUMBER = r"(-?(?:nan|inf|[\d.]+(?:e[-+]?\d+)?))"
_ITERATION = re.compile(
    rf"Iteration (\d+)[ ,](?:.*?(loss|lr) = {_NUMBER}|.*Testing net \(#(\d+)\))?"
)
_OUTPUT = re.compile(rf"(Train|Test) net output #(\d+): (.+?) = {_NUMBER}( \(\*)?")


def read_curves(path: Path) -> Curves:
    """Where a resumed run repeats iterations, the later values count."""
    curves: Curves = defaultdict(dict)
    iteration, test_net, first_output = None, "", {}  # type: int | None, str, dict[str, str]
    with open(path, encoding="utf-8-sig", errors="replace") as file:
        for line in file:
            if match := _ITERATION.search(line):
                iteration = int(match[1])
                test_net = f" #{match[4]}" if match[4] not in (None, "0") else ""
                if match[2]:
                    key = (
                        ("loss", "train total") if match[2] == "loss" else ("learning rate", "rate")
                    )
                    curves[key][iteration] = float(match[3])
            elif iteration is not None and (match := _OUTPUT.search(line)):
                name = f"{match[1].lower()}{test_net} {match[3]}"
                if first_output.setdefault(name, match[2]) != match[2]:  # A blob of many values
                    name += f" (#{match[2]})"
                panel = "loss" if match[5] else _panel(match[3])
                curves[panel, name][iteration] = float(match[4])
    if not curves:
        raise InputError(
            f"{path} has no line like `Iteration 100, loss = ...`. Caffe logs to stderr, so save "
            "it with `caffe train ... 2> train.log`, as UTF-8."
        )
    return curves


def _panel(output: str) -> str:
    kinds = {"acc": "accuracy", "_weight$": "task weights", "_loss$": "loss", "rmse": "RMSE"}
    found = (panel for pattern, panel in kinds.items() if re.search(pattern, output.lower()))
    return next(found, "other outputs")


def plot_curves(logs: Sequence[tuple[str, Curves]]) -> Figure:
    present = {panel for _, curves in logs for panel, _ in curves}
    panels = [panel for panel in _PANELS if panel in present]
    figure = Figure(figsize=(9, 2.8 * len(panels)), constrained_layout=True)
    for panel, axes in zip(panels, figure.subplots(len(panels), sharex=True, squeeze=False)[:, 0]):
        lines, labels = [], []
        for log, curves in logs:
            for (own_panel, name), points in curves.items():
                if own_panel == panel:
                    marker = "o" if name.startswith("test") or len(points) == 1 else ""
                    lines += axes.plot(*zip(*sorted(points.items())), marker=marker, markersize=3)
                    labels.append(plain(f"{log}: {name}" if len(logs) > 1 else name))
        values = [value for line in lines for value in line.get_ydata()]
        is_wide = min(values) > 0 and max(values) > 20 * min(values) and panel != "accuracy"
        axes.set(ylabel=panel, yscale="log" if is_wide else "linear")
        axes.grid(alpha=0.3)
        axes.legend(lines[:12], labels[:12], fontsize=8)
    axes.set_xlabel("iteration")
    return figure
