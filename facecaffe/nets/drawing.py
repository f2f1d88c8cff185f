"""A picture of a net, from top to bottom. Layers that work in place share their source's box."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass, field

from matplotlib.figure import Figure

from face_io.writing.figures import plain
from facecaffe.nets.summary import LayerSummary, describe_output

_COLUMN_INCHES, _ROW_INCHES = 2.7, 0.85


@dataclass(eq=False)
class _Box:
    layer: LayerSummary
    sources: list[_Box]
    row: int
    kinds: list[str] = field(default_factory=list)
    x: float = 0


def _boxes(layers: list[LayerSummary]) -> list[_Box]:
    boxes, writer = [], {}  # type: list[_Box], dict[str, _Box]
    for layer in layers:
        if layer.tops and layer.tops == layer.bottoms:
            writer[layer.tops[0]].kinds.append(layer.type)
            continue
        sources = [writer[name] for name in layer.bottoms]
        boxes.append(
            _Box(layer, sources, max((s.row + 1 for s in sources), default=0), [layer.type])
        )
        writer.update(dict.fromkeys(layer.tops, boxes[-1]))
    return boxes


def draw_net(layers: list[LayerSummary]) -> Figure:
    boxes, rows = _boxes(layers), defaultdict(list)
    for box in boxes:
        rows[box.row].append(box)
    for row in rows.values():
        for column, box in enumerate(row):
            box.x = column - (len(row) - 1) / 2

    columns = max(map(len, rows.values())) + 1
    figure = Figure(figsize=(columns * _COLUMN_INCHES, len(rows) * _ROW_INCHES))
    axes = figure.add_axes(
        (0, 0, 1, 1), xlim=(-columns / 2, columns / 2), ylim=(len(rows) - 0.5, -0.5)
    )
    axes.axis("off")
    for box in boxes:
        label = f"{box.layer.name}\n{' + '.join(box.kinds)}\n{describe_output(box.layer)}"
        colour = "#dbe9f6" if box.layer.params else "#f0f0f0" if box.sources else "#e1f3dc"
        style = {"boxstyle": "round", "facecolor": colour, "edgecolor": "#888888"}
        axes.text(box.x, box.row, plain(label), ha="center", va="center", size=8, bbox=style)
        for source in box.sources:
            start, end = (source.x, source.row + 0.27), (box.x, box.row - 0.29)
            inches = (end[1] - start[1]) * _ROW_INCHES
            bend = (
                0 if box.row == source.row + 1 else -1.1 * _COLUMN_INCHES / inches
            )  # Around the boxes.
            arrow = {"arrowstyle": "->", "color": "#666666", "connectionstyle": f"arc3,rad={bend}"}
            axes.annotate("", end, start, arrowprops=arrow, zorder=0)
    return figure
