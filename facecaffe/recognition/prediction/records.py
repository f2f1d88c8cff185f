"""The records of classify and predict_keypoints, in which a face from a photo has its box."""

from __future__ import annotations

from typing import Any, Mapping, Sequence

from face_io.text.landmarks import COLUMNS
from face_io.text.tables import path_cell

_BOX_COLUMNS = COLUMNS[-4:]


def places(paths: Sequence[str], boxes: Sequence[list[float] | None]) -> list[dict[str, Any]]:
    """The start of each record. There is no key `box` unless some face is from a photo."""
    if not any(boxes):
        return [{"path": path} for path in paths]
    return [{"path": path, "box": box} for path, box in zip(paths, boxes)]


def as_cells(record: Mapping[str, Any]) -> dict[str, Any]:
    """A row for a table: its readers take the path as it is, and each number has a column."""
    cells = {**record, "path": path_cell(record["path"])}
    if "box" in cells:
        cells.update(zip(_BOX_COLUMNS, cells.pop("box") or [None] * 4))
    return cells
