"""A picture of a net, from top to bottom. Layers that work in place share their source's box."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from face_io.writing.figures import escaped_text
from facecaffe.nets.summary import LayerSummary

_COLUMN_INCHES = 2.7
_ROW_INCHES = 0.85
_BLUE = "#dbe9f6"
_GREY = "#f0f0f0"
_GREEN = "#e1f3dc"


@dataclass(eq=False)
class _Box:
    layer: LayerSummary
    types: list[str]  # The layer's own type, and those of the layers that work on it in place.
    sources: list[_Box]
    row: int
    x: float = 0  # In columns from the middle.


def draw_net(layers: list[LayerSummary]) -> Figure:
    """Draw a box for each layer, with arrows from the layers that it reads."""
    boxes = _boxes_for(layers)
    rows = defaultdict(list)
    for box in boxes:
        rows[box.row].append(box)
    for row in rows.values():
        for column, box in enumerate(row):
            box.x = column - (len(row) - 1) / 2

    columns = max(map(len, rows.values())) + 1
    figure = Figure(figsize=(columns * _COLUMN_INCHES, len(rows) * _ROW_INCHES))
    axes = figure.add_axes((0, 0, 1, 1))
    axes.set(xlim=(-columns / 2, columns / 2), ylim=(len(rows) - 0.5, -0.5))
    axes.axis("off")
    for box in boxes:
        _draw_box(axes, box)
        for source in box.sources:
            _draw_arrow(axes, source, box)
    return figure


def _boxes_for(layers: list[LayerSummary]) -> list[_Box]:
    """Each box goes in the row below the lowest of its sources."""
    boxes = []
    box_of_blob: dict[str, _Box] = {}
    for layer in layers:
        if layer.tops and layer.tops == layer.bottoms:
            box_of_blob[layer.tops[0]].types.append(layer.type)
            continue
        sources = [box_of_blob[name] for name in layer.bottoms]
        row = max((source.row + 1 for source in sources), default=0)
        box = _Box(layer, [layer.type], sources, row)
        boxes.append(box)
        box_of_blob.update(dict.fromkeys(layer.tops, box))
    return boxes


def _draw_box(axes: Axes, box: _Box) -> None:
    label = "\n".join([box.layer.name, " + ".join(box.types), box.layer.describe_output()])
    style = {"boxstyle": "round", "facecolor": _colour_of(box), "edgecolor": "#888888"}
    axes.text(box.x, box.row, escaped_text(label), ha="center", va="center", size=8, bbox=style)


def _colour_of(box: _Box) -> str:
    if box.layer.params:
        return _BLUE
    return _GREY if box.sources else _GREEN


def _draw_arrow(axes: Axes, source: _Box, target: _Box) -> None:
    start = (source.x, source.row + 0.27)
    end = (target.x, target.row - 0.29)
    bend = 0.0
    if target.row > source.row + 1:  # It must go around the boxes in between.
        length_inches = (end[1] - start[1]) * _ROW_INCHES
        bend = -1.1 * _COLUMN_INCHES / length_inches
    style = {"arrowstyle": "->", "color": "#666666", "connectionstyle": f"arc3,rad={bend}"}
    axes.annotate("", end, start, arrowprops=style, zorder=0)
