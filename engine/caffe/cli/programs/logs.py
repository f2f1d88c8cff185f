"""Tables and charts of a training log, in the forms that Caffe's tools/extra gives them."""

from __future__ import annotations

import csv
import io
import math
import os
import re
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from caffe.cli.gflags import Parser
from caffe.cli.programs import output
from caffe.errors import CaffeError
from caffe.formats.files import read_bytes

Row = dict[str, float]

_LINE = re.compile(r"^[IWEF](\d{4} \d\d:\d\d:\d\d\.\d+) [^\]\n]*\] +(.*)$", re.MULTILINE)
_NUMBER = r"(-?(?:nan|inf|[\d.]+(?:e[-+]?\d+)?))"
_ITERATION = re.compile(rf"Iteration (\d+)[ ,](?:.*?(loss|lr) = {_NUMBER})?")
_OUTPUT = re.compile(rf"(Train|Test) net output #\d+: (.+?) = {_NUMBER}")

# A chart's number is twice its position here, plus 1 for seconds in place of iterations.
_CHARTS = (
    ("Test accuracy", "test", "TestAccuracy"),
    ("Test loss", "test", "TestLoss"),
    ("Train learning rate", "train", "LearningRate"),
    ("Train loss", "train", "TrainingLoss"),
)


@dataclass
class _Iteration:
    """What a log says about one iteration. `figures` may have its "loss" and its "lr"."""

    number: int
    seconds: float
    figures: Row = field(default_factory=dict)
    outputs: dict[str, Row] = field(default_factory=lambda: {"train": {}, "test": {}})


def _lines(path: str) -> list[tuple[str, str]]:
    """Return the time and the message of each of Caffe's lines."""
    return _LINE.findall(read_bytes(path).decode(errors="replace"))


def _read(path: str) -> list[_Iteration]:
    """Return the iterations in the log's order, each with the last learning rate up to it."""
    iterations: list[_Iteration] = []
    start = None
    for stamp, message in _lines(path):
        if message.startswith("Solving"):
            start = start or stamp
        elif match := _ITERATION.match(message):
            start = start or stamp
            if not iterations or iterations[-1].number != int(match[1]):
                iterations.append(_Iteration(int(match[1]), _seconds_between(start, stamp)))
            if match[2]:
                iterations[-1].figures[match[2]] = float(match[3])
        elif iterations and (match := _OUTPUT.match(message)):
            iterations[-1].outputs[match[1].lower()][match[2]] = float(match[3])
    if not iterations:
        raise CaffeError(f"{path} has no iterations. Save a log with `caffe train ... 2> FILE`.")
    rate = math.nan
    for iteration in iterations:
        rate = iteration.figures.setdefault("lr", rate)
    return iterations


def _seconds_between(first: str, last: str) -> float:
    # A log's times have no year, so a leap year is assumed only where either is on 29 February.
    year = 2000 if "0229" in (first[:4], last[:4]) else 2001
    start, end = (datetime.strptime(f"{year}{t}", "%Y%m%d %H:%M:%S.%f") for t in (first, last))
    if end.month < start.month:
        end = end + timedelta(days=365)  # A new year has begun.
    return (end - start).total_seconds()


def log_to_seconds(words: list[str]) -> None:
    """Write the seconds since training began, for each line of a log that names an iteration."""
    parser = Parser("extract_seconds.py", "LOG OUT", log_to_seconds.__doc__)
    parser.add_argument("log")
    parser.add_argument("out")
    flags = parser.start(words)
    output.require_apart(flags.out, flags.log)
    lines = _lines(flags.log)
    starts = [stamp for stamp, message in lines if message.startswith("Solving")]
    if not starts:
        raise CaffeError(f"{flags.log} has no line with 'Solving', from which the seconds count")
    stamps = [stamp for stamp, message in lines if "Iteration" in message]
    text = "".join(f"{_seconds_between(starts[0], stamp):f}\n" for stamp in stamps)
    output.write(flags.out, text.encode())


def parse_log(path_to_log: str) -> tuple[list[Row], list[Row]]:
    """Return the training rows and the test rows, each with the net's outputs by name."""
    rows: dict[str, list[Row]] = {"train": [], "test": []}
    for one in _read(path_to_log):
        start = {"NumIters": float(one.number), "Seconds": one.seconds}
        for phase, outputs in one.outputs.items():
            if outputs:
                rows[phase].append({**start, "LearningRate": one.figures["lr"], **outputs})
    return rows["train"], rows["test"]


def log_to_csv(words: list[str]) -> None:
    """Write a log's training and test outputs as CSV, in OUTPUT_DIR/LOG.train and LOG.test."""
    parser = Parser("parse_log.py", "[flags] LOG OUTPUT_DIR", log_to_csv.__doc__)
    parser.add_argument("log")
    parser.add_argument("output_dir")
    parser.flag("delimiter", "(default: a comma)", default=",")
    parser.switch("verbose", "name the files")
    flags = parser.start(words)
    if len(flags.delimiter) != 1:
        parser.error("-delimiter must be one character")
    for phase, rows in zip(("train", "test"), parse_log(flags.log), strict=True):
        if not rows:
            continue
        text = io.StringIO()
        columns = list(dict.fromkeys(name for row in rows for name in row))
        writer = csv.DictWriter(text, columns, delimiter=flags.delimiter)
        writer.writeheader()
        writer.writerows(rows)
        path = os.path.join(flags.output_dir, f"{os.path.basename(flags.log)}.{phase}")
        output.write(path, text.getvalue().encode())
        if flags.verbose:
            print(f"Wrote {path}")


def _tables(path: str) -> dict[str, list[Row]]:
    """Return the rows of the four fixed columns of each phase."""
    tables: dict[str, list[Row]] = {"train": [], "test": []}
    for one in _read(path):
        start = {"Iters": one.number, "Seconds": one.seconds}
        if "loss" in one.figures:
            figures = {"TrainingLoss": one.figures["loss"], "LearningRate": one.figures["lr"]}
            tables["train"].append({**start, **figures})
        if tested := one.outputs["test"]:
            figures = {
                "TestAccuracy": _named(tested, "acc", 0),
                "TestLoss": _named(tested, "loss", 1),
            }
            tables["test"].append({**start, **figures})
    return tables


def _named(outputs: Row, word: str, position: int) -> float:
    """Return the first output with that word in its name, or else the one at that position."""
    named = [value for name, value in outputs.items() if word in name.lower()]
    placed = list(outputs.values())[position:]
    return [*named, *placed, math.nan][0]


def log_to_tables(words: list[str]) -> None:
    """Write a log's loss, rate and test results as tables, in LOG.train and LOG.test here."""
    parser = Parser("parse_log.sh", "LOG", log_to_tables.__doc__)
    parser.add_argument("log")
    log = parser.start(words).log
    for phase, rows in _tables(log).items():
        if rows:
            lines = ["#" + " ".join(rows[0]), *("  ".join(map(str, row.values())) for row in rows)]
            output.write(f"{os.path.basename(log)}.{phase}", "\n".join([*lines, ""]).encode())


def plot_training_log(words: list[str]) -> None:
    """Draw a curve for each log. CHART is 0 for the test accuracy, 2 for the test loss, 4 for the
    learning rate or 6 for the training loss, against iterations. One more is against seconds.
    """
    parser = Parser("plot_training_log.py", "CHART PNG LOG...", plot_training_log.__doc__)
    parser.add_argument("chart", type=int, choices=range(2 * len(_CHARTS)), metavar="chart")
    parser.add_argument("png")
    parser.add_argument("logs", nargs="+")
    flags = parser.start(words)
    if not flags.png.endswith(".png"):
        parser.error(f"the picture's name must end in .png, and {flags.png} does not")

    from matplotlib.figure import Figure  # It is slow to import.

    title, phase, column = _CHARTS[flags.chart // 2]
    across = "Seconds" if flags.chart % 2 else "Iters"
    figure = Figure(layout="constrained")
    axes = figure.add_subplot(title=f"{title} vs. {across}", xlabel=across, ylabel=title)
    for log in flags.logs:
        rows = _tables(log)[phase]
        if not rows:
            raise CaffeError(f"{log} has no {title.lower()}")
        label = os.path.basename(log).removesuffix(".log").replace("$", r"\$")
        axes.plot([row[across] for row in rows], [row[column] for row in rows], ".-", label=label)
    axes.legend()
    picture = io.BytesIO()
    figure.savefig(picture, format="png")
    output.write(flags.png, picture.getvalue())
