"""The curves in a `caffe train` log of either Caffe."""

from __future__ import annotations

import re
from collections import defaultdict
from pathlib import Path
from typing import Dict, Tuple

from face_io.errors import InputError

# For each curve's (panel, name), its value at each iteration.
Curves = Dict[Tuple[str, str], Dict[int, float]]

PANELS = ("loss", "accuracy", "RMSE", "task weights", "other outputs", "learning rate")

# An output goes in the panel of the first pattern that its name has.
_PANEL_OF_PATTERN = {
    "acc": "accuracy",
    "_weight$": "task weights",
    "_loss$": "loss",
    "rmse": "RMSE",
}
_CURVE_OF_FIGURE = {"loss": ("loss", "train total"), "lr": ("learning rate", "rate")}

_VALUE = r"(?P<value>-?(?:nan|inf|[\d.]+(?:e[-+]?\d+)?))"
# Such as "Iteration 20 (3 iter/s, 6s/20 iters), loss = 1.5" or "Iteration 20, Testing net (#0)".
_ITERATION_LINE = re.compile(
    r"Iteration (?P<iteration>\d+)[ ,]"
    rf"(?:.*?(?P<figure>loss|lr) = {_VALUE}|.*Testing net \(#(?P<test_net>\d+)\))?"
)
# Such as "Train net output #0: softmax = 1.5 (* 1 = 1.5 loss)".
_OUTPUT_LINE = re.compile(
    r"(?P<phase>Train|Test) net output #(?P<number>\d+): "
    rf"(?P<blob>.+?) = {_VALUE}(?P<loss_weight> \(\*)?"
)


def read_curves(path: Path) -> Curves:
    """Read every curve of a log. Where a resumed run repeats iterations, the later values count."""
    reader = _LogReader()
    with open(path, encoding="utf-8-sig", errors="replace") as file:
        for line in file:
            reader.read(line)
    if not reader.curves:
        raise InputError(
            f"{path} has no line like `Iteration 100, loss = ...`. Caffe logs to stderr, "
            "so save it with `caffe train ... 2> train.log`, as UTF-8."
        )
    return dict(reader.curves)


class _LogReader:
    """An output's line has no iteration of its own, so this remembers the latest one."""

    def __init__(self) -> None:
        self.curves: Curves = defaultdict(dict)
        self._iteration: int | None = None
        self._test_net = 0
        self._first_number: dict[str, str] = {}  # The number of each output's first value.

    def read(self, line: str) -> None:
        match = _ITERATION_LINE.search(line)
        if match:
            self._read_iteration(match)
            return
        match = _OUTPUT_LINE.search(line)
        if match and self._iteration is not None:
            panel = "loss" if match["loss_weight"] else panel_for(match["blob"])
            self.curves[panel, self._name_of(match)][self._iteration] = float(match["value"])

    def _read_iteration(self, match: re.Match[str]) -> None:
        self._iteration = int(match["iteration"])
        self._test_net = int(match["test_net"] or 0)
        if match["figure"]:
            curve = _CURVE_OF_FIGURE[match["figure"]]
            self.curves[curve][self._iteration] = float(match["value"])

    def _name_of(self, output: re.Match[str]) -> str:
        net = output["phase"].lower()
        if self._test_net:
            net += f" #{self._test_net}"
        name = f"{net} {output['blob']}"
        first_number = self._first_number.setdefault(name, output["number"])
        if output["number"] != first_number:  # A blob of several values has a line for each.
            name += f" (#{output['number']})"
        return name


def panel_for(blob: str) -> str:
    """Return the panel in which an output of that name is drawn."""
    for pattern, panel in _PANEL_OF_PATTERN.items():
        if re.search(pattern, blob.lower()):
            return panel
    return "other outputs"
