"""CSV tables, read by column name."""

from __future__ import annotations

import csv
import math
from pathlib import Path
from typing import IO, Any, Iterator, Sequence

from face_io.errors import InputError
from face_io.limits import TABLE_LINE_CHARACTERS
from face_io.text.lines import checked_lines
from face_io.text.listing import clean_path

PATH_COLUMNS = ("path", "file", "image", "filename")
BLANKS = ("", "nan", "na", "n/a", "#n/a", "?", "null")
_HEADER_WITHIN = 20  # lines, to allow for a title


class Row:
    def __init__(self, file: Path, line: int, columns: dict[str, int], cells: list[str]) -> None:
        self.file, self.line, self._columns, self._cells = file, line, columns, cells

    @property
    def columns(self) -> list[str]:
        """In lower case."""
        return list(self._columns)

    def error(self, problem: str) -> InputError:
        return InputError(f"{self.file}, line {self.line}: {problem}")

    def get(self, column: str) -> str:
        """ "" if the cell is empty, or the table has no such column."""
        index = self._columns.get(column.lower(), len(self._cells))
        return self._cells[index].strip() if index < len(self._cells) else ""

    def text(self, column: str) -> str:
        if not self.get(column):
            raise self.error(f"{column} is empty")
        return self.get(column)

    def path(self, column: str) -> str:
        return clean_path(self.text(column))

    def number(self, column: str) -> float:
        """NaN if it is empty. A comma is the decimal point: these numbers have no thousands."""
        text = self.get(column)
        try:
            return math.nan if text.lower() in BLANKS else float(text.replace(",", "."))
        except ValueError:
            raise self.error(f"{column} is {text!r}, not a number") from None


def find_header(file: Path, *needed: str) -> tuple[int, str, list[str]] | None:
    """The line, the separator and the names of the first row that has these columns."""
    for number, line in zip(
        range(1, _HEADER_WITHIN + 1), checked_lines(file, TABLE_LINE_CHARACTERS)
    ):
        for separator in ",;\t":
            names = [name.strip().strip('"').lower() for name in line.split(separator)]
            if all(name.lower() in names for name in needed):
                return number, separator, names
    return None


def read_table(file: Path, *needed: str) -> Iterator[Row]:
    header = find_header(file, *needed)
    if not header:
        raise InputError(f"{file} needs a header row with the columns {', '.join(needed)}")
    header_line, separator, names = header
    columns, lines = (
        {name: index for index, name in enumerate(names)},
        checked_lines(file, TABLE_LINE_CHARACTERS),
    )
    for _ in range(header_line):
        next(lines)
    csv.field_size_limit(TABLE_LINE_CHARACTERS)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    try:
        for cells in reader:
            row = Row(file, header_line + reader.line_num, columns, cells)
            if any(map(str.strip, cells[len(names) :])):
                raise row.error(f"{len(cells)} cells for {len(names)} columns")
            if any(map(str.strip, cells)):
                yield row
    except csv.Error as error:
        raise InputError(f"{file}, line {header_line + reader.line_num}: {error}") from None


def open_table(path: Path, mode: str = "w") -> IO[str]:
    return open(path, mode, newline="", encoding="utf-8", errors="surrogateescape")


def write_rows(file: IO[str], rows: Iterator[Sequence[Any]] | Sequence[Sequence[Any]]) -> None:
    csv.writer(file, lineterminator="\n").writerows([*map(_cell, row)] for row in rows)


def path_cell(path: str) -> str:
    """The same path, in a form that nothing takes for a formula or a comment."""
    return f"./{path}" if path.startswith(tuple("=+-@#")) else path


def _cell(value: Any) -> Any:
    if isinstance(value, str):
        return f"'{value}" if value.startswith(tuple("=+-@\t\r")) else value
    return (
        ""
        if value is None or not math.isfinite(value)
        else f"{value:.7g}"
        if value % 1
        else int(value)
    )
