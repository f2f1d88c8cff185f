"""One HTML page that needs no other file: the table, the curves and the wrong pairs."""

from __future__ import annotations

import base64
import io
from collections import Counter
from pathlib import Path
from typing import Any, Sequence

import jinja2
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from face_eval.verification import table
from face_eval.verification.rows import Evaluation, Row
from face_io.lists.folders import scan_images
from face_io.pixels import images

_MOST_ROWS_DRAWN, _MOST_PAIRS_SHOWN, _THUMBNAIL_HEIGHT = 10, 60, 112


def as_html(evaluations: Sequence[Evaluation], root: Path | None) -> str:
    """Without `root`, the wrong pairs are only named."""
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined)
    template = environment.from_string(Path(__file__).with_name("report.html").read_text("utf-8"))
    return template.render(sections=[_section(one, root) for one in evaluations])


def _section(evaluation: Evaluation, root: Path | None) -> dict[str, Any]:
    rows, pairs = evaluation.rows, evaluation.pairs
    number = Counter(table.headline(evaluation)[1]).most_common(1)[0][0]
    result, columns = rows[number].result, table.columns(evaluation, details=True)
    wrong = np.flatnonzero(~result.right)
    shown = wrong[np.argsort(-np.abs(result.margins[wrong]))][:_MOST_PAIRS_SHOWN]
    paths = scan_images(root)[0] if root else []
    places = pairs.locate(paths, root) if root else np.zeros(0, int)

    def face(index: int) -> dict[str, str]:
        return {
            "name": pairs.images[index],
            "picture": _thumbnail(root / paths[places[index]]) if root else "",
        }

    return {
        "title": table.title(evaluation),
        "titles": ["row", *columns],
        "rows": list(zip(range(1, len(rows) + 1), *columns.values())),
        "remarks": table.remarks(evaluation),
        "plots": {title: _plot(draw, rows, number) for title, draw in _PLOTS.items()},
        "row": number + 1,
        "wrong_count": len(wrong),
        "wrong": [
            {
                "same": pairs.same[n],
                "margin": result.margins[n],
                "faces": list(map(face, pairs.members[n])),
            }
            for n in shown
        ],
    }


def _data_url(kind: str, content: bytes) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(content).decode()}"


def _thumbnail(path: Path) -> str:
    image = images.read_image(path)
    width = max(1, round(image.shape[1] * _THUMBNAIL_HEIGHT / image.shape[0]))
    return _data_url(
        "jpeg", images.encode_image(images.resize(image, (_THUMBNAIL_HEIGHT, width)), False)
    )


def _plot(draw: Any, rows: Sequence[Row], number: int) -> str:
    figure, content = Figure(figsize=(4.4, 3.4), constrained_layout=True), io.BytesIO()
    axes = figure.subplots()
    draw(axes, rows[:_MOST_ROWS_DRAWN], rows[number])
    axes.grid(alpha=0.3)
    axes.legend(fontsize=8)
    figure.savefig(content, format="svg")
    return _data_url("svg+xml", content.getvalue())


def _draw_rocs(axes: Axes, rows: Sequence[Row], shown: Row) -> None:
    least = 1 / np.sum(~shown.result.pairs.same)
    for number, row in enumerate(rows, 1):
        roc = row.result.roc()
        measurable = roc.far >= least
        axes.plot(roc.far[measurable], roc.tar[measurable], label=f"row {number}")
    axes.set(xscale="log", xlabel="false accept rate", ylabel="true accept rate")


def _draw_sizes(axes: Axes, rows: Sequence[Row], shown: Row) -> None:
    """Rows that differ only in their PCA size share a line."""
    lines: dict[tuple[str, str], tuple[int, dict[int | None, float]]] = {}
    for number, row in enumerate(rows, 1):
        _, points = lines.setdefault((row.model, row.fusion), (number, {}))
        points.update({size: 100 * result.accuracy for size, result in row.by_size.items()})
    for number, points in lines.values():
        sizes = sorted(filter(None, points))
        (line,) = axes.plot(sizes, [points[size] for size in sizes], ".-", label=f"row {number}")
        if None in points:
            axes.axhline(points[None], color=line.get_color(), linestyle=":", linewidth=1)
    axes.set(xlabel="PCA size (dotted: no PCA)", ylabel="accuracy on the test pairs (%)")


def _draw_scores(axes: Axes, _: Sequence[Row], shown: Row) -> None:
    margins, same = shown.result.margins, shown.result.pairs.same
    for kind, label in [(~same, "different people"), (same, "same person")]:
        axes.hist(margins[kind], 60, range=(margins.min(), margins.max()), alpha=0.6, label=label)
    axes.axvline(0, color="black", linewidth=1)
    axes.set(xlabel="score less the threshold", ylabel="pairs")


_PLOTS = {"ROC": _draw_rocs, "Accuracy against PCA size": _draw_sizes, "Scores": _draw_scores}
