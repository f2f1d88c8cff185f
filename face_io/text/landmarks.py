"""What is known of where the face is in a photo: five points, three points, or a box."""

from __future__ import annotations

import array
import json
import math
import os
import re
from pathlib import Path
from typing import Iterator, Sequence

import numpy as np

from face_io.errors import InputError
from face_io.text.cells import IMAGE_ENDING
from face_io.text.lines import is_title, read_lines
from face_io.text.paths import clean_path
from face_io.text.tables import PATH_COLUMNS, Header, find_header, read_rows, require_promised_count

POINTS = ("eye1", "eye2", "nose", "mouth1", "mouth2")  # 1 is on the image's left
POINT_COLUMNS = [f"{point}_{axis}" for point in POINTS for axis in "xy"]
COLUMNS = [*POINT_COLUMNS, "box_x", "box_y", "box_width", "box_height"]

_UNKNOWN = (math.nan,) * len(COLUMNS)
_PLACES = {10: range(10), 6: range(6), 4: range(10, 14), 14: range(14)}  # By count of numbers.
_AFTER_PATH = re.compile(rf'"?(.*{IMAGE_ENDING})"?([\s,;].*)?')
_AFTER_PATH_WITHOUT_ENDING = re.compile(r'"?(.*[/\\][^./\\]+?)"?([\s,;][-+\d.\s,;"]+)')


class Hint:
    """The values of COLUMNS, in pixels from 0 in the upright image. NaN where unknown."""

    def __init__(self, values: Sequence[float] | np.ndarray = _UNKNOWN) -> None:
        self.values = np.array(values, float)

    def points(self, count: int = 5) -> np.ndarray | None:
        points = self.values[: 2 * count].reshape(-1, 2)
        return points if np.isfinite(points).all() and np.ptp(points, axis=0).any() else None

    def most_points(self) -> np.ndarray | None:
        """All five or, failing that, the eyes and the nose, or the eyes."""
        found = (self.points(count) for count in (5, 3, 2))
        return next((points for points in found if points is not None), None)

    def centre(self) -> np.ndarray | None:
        """The x and y of the middle of the points or, without any, of the box."""
        points = self.most_points()
        if points is not None:
            return points.mean(0)
        box = self.box
        return None if box is None else box[:2] + box[2:] / 2

    @property
    def box(self) -> np.ndarray | None:
        box = self.values[10:]
        return box if np.isfinite(box).all() and box[2:].min() > 0 else None


class Hints:
    """From lines of a path and its numbers, or from a table with `path` and any of COLUMNS."""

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
        return Hint(self.values[self.rows[path]]) if path in self.rows else None


def _read(file: Path) -> Iterator[tuple[int, str, list[float]]]:
    header = find_header(file, "eye1_x") or find_header(file, "box_x")
    return _read_columns(file, header) if header else _read_lines(file)


def _read_columns(file: Path, header: Header) -> Iterator[tuple[int, str, list[float]]]:
    path_column = header.column(PATH_COLUMNS) or header.names[0]
    if not path_column or path_column in COLUMNS:
        raise InputError(f"{file}, line {header.line}: call the column of images `path`")
    for row in read_rows(file, header):
        yield row.line, row.path(path_column), list(map(row.number, COLUMNS))


def _read_lines(file: Path) -> Iterator[tuple[int, str, list[float]]]:
    count = 0
    promised = None
    for number, line in read_lines(file):
        match = _AFTER_PATH.fullmatch(line) or _AFTER_PATH_WITHOUT_ENDING.fullmatch(line)
        numbers = _numbers(match[2] or "") if match else None
        if match and numbers is not None:
            count += 1
            yield number, clean_path(match[1]), numbers
        elif not count and re.fullmatch(r"\d{1,12}", line):
            promised = int(line)  # CelebA's files start with the number of their rows.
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
    require_promised_count(file, promised, count)


def _names_corners(header: str) -> bool:
    names = re.findall(r'[^\s,;"]+', header.lower().replace("_", ""))
    return len(names) == 5 and not {"bottom", "ymax", "y2"}.isdisjoint(names)


def _numbers(text: str) -> list[float] | None:
    if re.search("[;\t]", text):  # Then a comma is a decimal point.
        text = text.replace(",", ".")
    try:
        found = list(map(float, re.findall(r'[^\s,;"]+', text)))
    except ValueError:
        return None
    known = dict(zip(_PLACES.get(len(found), ()), found))
    return [known.get(index, math.nan) for index in range(len(COLUMNS))] if known else None


def read_sidecar(image: str | Path) -> Hint | None:
    """MegaFace's and FaceScrub's IMAGE.json, in which "1" is the eye on the image's left."""
    file = next(filter(os.path.isfile, (f"{image}.json", f"{image}.JSON")), None)
    if file is None:
        return None
    try:
        content = json.loads(Path(file).read_bytes())
        marks, box = content.get("landmarks") or {}, content.get("bounding_box") or {}
        points = [marks.get(key, {}).get(axis, math.nan) for key in "102" for axis in "xy"]
        sizes = [box.get(key, math.nan) for key in ("x", "y", "width", "height")]
        return Hint([*points, *[math.nan] * 4, *sizes])
    except (ValueError, AttributeError, TypeError):
        raise InputError(f"{file} is not MegaFace's JSON of a box and landmarks") from None
