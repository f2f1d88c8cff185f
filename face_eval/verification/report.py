"""One HTML page that needs no other file: the table, the curves and the wrong pairs."""

from __future__ import annotations

import base64
import io
from collections import Counter
from pathlib import Path
from typing import Any, Callable, Sequence

import jinja2
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from face_eval.verification import captions
from face_eval.verification.folds import CrossValidation
from face_eval.verification.pairs import Pairs
from face_eval.verification.results import VerificationScores
from face_eval.verification.rows import ScoredRow
from face_io.lists.folders import scan_images
from face_io.pixels import images

_MOST_ROWS_DRAWN = 10
_MOST_PAIRS_SHOWN = 60
_THUMBNAIL_HEIGHT = 112
_HISTOGRAM_BINS = 60


def as_html(protocols: Sequence[VerificationScores], root: Path | None) -> str:
    """A section for each protocol. With no images at hand, the wrong pairs are only named."""
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined)
    template = environment.from_string(Path(__file__).with_name("report.html").read_text("utf-8"))
    return template.render(sections=[_section(scores, root) for scores in protocols])


def _section(scores: VerificationScores, root: Path | None) -> dict[str, Any]:
    usual_row, _ = Counter(scores.fold_rows).most_common(1)[0]
    result = scores.scored_rows[usual_row].result
    drawn = scores.scored_rows[:_MOST_ROWS_DRAWN]
    columns = captions.columns(scores, details=True)
    row_numbers = range(1, len(scores.scored_rows) + 1)
    return {
        "title": captions.title(scores),
        "titles": ["row", *columns],
        "rows": list(zip(row_numbers, *columns.values())),
        "remarks": [*captions.remarks(scores), *scores.notes],
        "plots": {
            "ROC": _plot(lambda axes: _draw_rocs(axes, drawn)),
            "Accuracy against PCA size": _plot(lambda axes: _draw_sizes(axes, drawn)),
            "Scores": _plot(lambda axes: _draw_scores(axes, result)),
        },
        "row": usual_row + 1,
        "wrong_count": np.count_nonzero(~result.right),
        "wrong": _worst_pairs(result, root),
    }


def _worst_pairs(result: CrossValidation, root: Path | None) -> list[dict[str, Any]]:
    """The wrong pairs that lie furthest from the threshold."""
    pairs = result.pairs
    read_image = _image_reader(pairs, root)
    wrong = np.flatnonzero(~result.right)
    worst_first = wrong[np.argsort(-np.abs(result.margins[wrong]))]
    cards = []
    for pair in worst_first[:_MOST_PAIRS_SHOWN]:
        faces = []
        for image in pairs.members[pair]:
            picture = _thumbnail(read_image(image)) if read_image else ""
            faces.append({"name": pairs.images[image], "picture": picture})
        cards.append({"same": pairs.same[pair], "margin": result.margins[pair], "faces": faces})
    return cards


def _image_reader(pairs: Pairs, root: Path | None) -> Callable[[int], np.ndarray] | None:
    """What gives each of the pairs' images by its index, if they are at hand."""
    if pairs.packed:
        contents = list(pairs.packed.contents.values())
        return lambda image: images.decode_image(contents[image], pairs.title)
    if root is None:
        return None
    paths, _ = scan_images(root)
    files = [root / paths[index] for index in pairs.locate(paths, root)]
    return lambda image: images.read_image(files[image])


def _data_url(kind: str, content: bytes) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(content).decode()}"


def _thumbnail(image: np.ndarray) -> str:
    width = max(1, round(image.shape[1] * _THUMBNAIL_HEIGHT / image.shape[0]))
    small = images.resize(image, (_THUMBNAIL_HEIGHT, width))
    return _data_url("jpeg", images.encode_image(small, False))


def _plot(draw: Callable[[Axes], None]) -> str:
    figure = Figure(figsize=(4.4, 3.4), constrained_layout=True)
    axes = figure.subplots()
    draw(axes)
    axes.grid(alpha=0.3)
    axes.legend(fontsize=8)
    content = io.BytesIO()
    figure.savefig(content, format="svg")
    return _data_url("svg+xml", content.getvalue())


def _draw_rocs(axes: Axes, rows: Sequence[ScoredRow]) -> None:
    for number, row in enumerate(rows, 1):
        roc = row.result.roc()
        measurable = roc.far > 0
        axes.plot(roc.far[measurable], roc.tar[measurable], label=f"row {number}")
    axes.set(xscale="log", xlabel="false accept rate", ylabel="true accept rate")


def _draw_sizes(axes: Axes, rows: Sequence[ScoredRow]) -> None:
    """Rows that differ only in their PCA size share a line, which is named for the first."""
    labels: dict[tuple[str, str], str] = {}
    percentages: dict[str, dict[int | None, float]] = {}
    for number, row in enumerate(rows, 1):
        label = labels.setdefault((row.model, row.fusion), f"row {number}")
        by_size = percentages.setdefault(label, {})
        for size, result in row.by_size.items():
            by_size[size] = 100 * result.accuracy

    for label, by_size in percentages.items():
        sizes = sorted(size for size in by_size if size is not None)
        (line,) = axes.plot(sizes, [by_size[size] for size in sizes], ".-", label=label)
        if None in by_size:
            axes.axhline(by_size[None], color=line.get_color(), linestyle=":", linewidth=1)
    axes.set(xlabel="PCA size (dotted: no PCA)", ylabel="accuracy on the test pairs (%)")


def _draw_scores(axes: Axes, result: CrossValidation) -> None:
    margins = result.margins
    same = result.pairs.same
    span = (margins.min(), margins.max())
    axes.hist(margins[~same], _HISTOGRAM_BINS, range=span, alpha=0.6, label="different people")
    axes.hist(margins[same], _HISTOGRAM_BINS, range=span, alpha=0.6, label="same person")
    axes.axvline(0, color="black", linewidth=1)
    axes.set(xlabel="score less the threshold", ylabel="pairs")
