"""What is known of where the face is in a photo: five points, three points, or a box."""

from __future__ import annotations

import array
import json
import math
import os
import re
from pathlib import Path
from typing import Any, Iterator, NamedTuple, Sequence

import numpy as np

from face_io.errors import InputError
from face_io.text import tables
from face_io.text.cells import IMAGE_ENDING
from face_io.text.lines import is_title, read_lines, row_count
from face_io.text.paths import clean_path, is_image_name
from face_io.text.separators import BETWEEN_CELLS, numbers_in, words

POINTS = ("eye1", "eye2", "nose", "mouth1", "mouth2")  # 1 is on the image's left
POINT_COLUMNS = [f"{point}_{axis}" for point in POINTS for axis in "xy"]
COLUMNS = [*POINT_COLUMNS, "box_x", "box_y", "box_width", "box_height"]

_UNKNOWN = (math.nan,) * len(COLUMNS)
_FIRST_COLUMN = {10: 0, 6: 0, 4: len(POINT_COLUMNS), 14: 0}  # By the count of a line's numbers.
_PATH_WITH_ENDING = re.compile(rf'"?(?P<path>.*{IMAGE_ENDING})"?(?P<rest>[{BETWEEN_CELLS}].*)?')
_PATH_WITHOUT_ENDING = re.compile(
    rf'"?(?P<path>.*[/\\][^./\\]+?)"?(?P<rest>[{BETWEEN_CELLS}][-+\d."{BETWEEN_CELLS}]+)'
)


class Hint:
    """The values of COLUMNS, in pixels from 0 in the upright image. NaN where unknown."""

    def __init__(self, values: Sequence[float] | np.ndarray = _UNKNOWN) -> None:
        self.values = np.array(values, float)

    def points(self, count: int = 5) -> np.ndarray | None:
        """The first points, as count x 2, or None if one is unknown or all lie in one place."""
        points = self.values[: 2 * count].reshape(-1, 2)
        if np.isfinite(points).all() and np.ptp(points, axis=0).any():
            return points
        return None

    def most_points(self) -> np.ndarray | None:
        """All five points or, failing that, the eyes and the nose, or the eyes."""
        for count in (5, 3, 2):
            points = self.points(count)
            if points is not None:
                return points
        return None

    def centre(self) -> np.ndarray | None:
        """The x and y of the middle of the points or, without any, of the box."""
        points = self.most_points()
        if points is not None:
            return points.mean(0)
        box = self.box
        return None if box is None else box[:2] + box[2:] / 2

    @property
    def box(self) -> np.ndarray | None:
        """The x, y, width and height, or None if one is unknown or the box is empty."""
        box = self.values[len(POINT_COLUMNS) :]
        return box if np.isfinite(box).all() and box[2:].min() > 0 else None


class Hints:
    """A Hint for each image in a file of landmarks.

    The file has lines of a path and its numbers, or is a table with `path` and any of COLUMNS.

    Attributes:
        rows: Each path's row in `values`.
        values: N x 14 float32, in the order of COLUMNS.
    """

    def __init__(self, file: Path) -> None:
        self.rows: dict[str, int] = {}
        values = array.array("f")
        width = len(COLUMNS)
        for index, (line, path, numbers) in enumerate(_read(file)):
            first = self.rows.setdefault(path, index)
            values.extend(numbers)
            if first == index:
                continue
            earlier = values[first * width : (first + 1) * width]
            if earlier.tobytes() != values[-width:].tobytes():  # As bytes, NaN equals NaN.
                raise InputError(
                    f"{file}, line {line}: {path} has other numbers on an earlier line"
                )
        if not self.rows:
            raise InputError(f"{file} has no line with an image's path and its landmarks")
        self.values = np.frombuffer(values, np.float32).reshape(-1, width)

    def get(self, path: str) -> Hint | None:
        """The hint for that image, or None if the file does not name it."""
        return Hint(self.values[self.rows[path]]) if path in self.rows else None


class _Entry(NamedTuple):
    line: int
    path: str
    numbers: list[float]  # One for each of COLUMNS.


def _read(file: Path) -> Iterator[_Entry]:
    header = tables.find_header(file, "eye1_x") or tables.find_header(file, "box_x")
    return _read_columns(file, header) if header else _read_lines(file)


def _read_columns(file: Path, header: tables.Header) -> Iterator[_Entry]:
    column = header.column(tables.PATH_COLUMNS) or header.names[0]
    if not column or column in COLUMNS:
        raise InputError(f"{file}, line {header.line}: call the column of images `path`")
    rows = 0
    images = 0
    first_below_images = None
    for row in tables.read_rows(file, header):
        path = row.path(column)
        rows += 1
        if is_image_name(path):
            images += 1
            first_below_images = None
        else:
            first_below_images = first_below_images or row
        yield _Entry(row.line, path, list(map(row.number, COLUMNS)))
    # Higher up, a bare word is a file without an ending, as alignment.csv may name some.
    if first_below_images and 2 * images > rows:
        tables.refuse_other_cells(first_below_images, column, allows_bare_name=False)


def _read_lines(file: Path) -> Iterator[_Entry]:
    count = 0
    promised = None
    for number, line in read_lines(file):
        entry = _parse_line(number, line)
        if entry:
            count += 1
            yield entry
        elif not count and row_count(line) is not None:
            promised = row_count(line)
        elif count or not is_title(line):
            raise InputError(
                f"{file}, line {number}: {line!r} is not an image's path and 10 numbers "
                "(five points, x y each), 6 (eyes and nose) or 4 (x y width height)"
            )
        elif _names_corners(line):
            raise InputError(
                f"{file}, line {number}: these columns are a box's corners. "
                "Give x, y, width and height."
            )
    tables.require_promised_count(file, promised, count)


def _parse_line(number: int, line: str) -> _Entry | None:
    match = _PATH_WITH_ENDING.fullmatch(line) or _PATH_WITHOUT_ENDING.fullmatch(line)
    if not match:
        return None
    given = numbers_in(match["rest"] or "")
    if given is None or len(given) not in _FIRST_COLUMN:
        return None
    first = _FIRST_COLUMN[len(given)]
    values = list(_UNKNOWN)
    values[first : first + len(given)] = given
    return _Entry(number, clean_path(match["path"]), values)


def _names_corners(header: str) -> bool:
    names = words(header.lower().replace("_", ""))
    return len(names) == 5 and not {"bottom", "ymax", "y2"}.isdisjoint(names)


def read_sidecar(image: str | Path) -> Hint | None:
    """The hint in MegaFace's and FaceScrub's IMAGE.json, or None if the image has no such file."""
    for file in (f"{image}.json", f"{image}.JSON"):
        if not os.path.isfile(file):
            continue
        try:
            return _sidecar_hint(json.loads(Path(file).read_bytes()))
        except (ValueError, AttributeError, TypeError):
            raise InputError(f"{file} is not MegaFace's JSON of a box and landmarks") from None
    return None


def _sidecar_hint(content: dict[str, Any]) -> Hint:
    landmarks = content.get("landmarks") or {}
    box = content.get("bounding_box") or {}
    known = {}
    for key, point in [("1", "eye1"), ("0", "eye2"), ("2", "nose")]:
        for axis in "xy":
            known[f"{point}_{axis}"] = landmarks.get(key, {}).get(axis, math.nan)
    for key in ("x", "y", "width", "height"):
        known[f"box_{key}"] = box.get(key, math.nan)
    return Hint([known.get(column, math.nan) for column in COLUMNS])
