"""CSV tables, read by column name."""

from __future__ import annotations

import csv
import functools
import itertools
import json
import math
import re
from pathlib import Path
from typing import IO, Any, Iterable, Iterator, NamedTuple, Sequence

from face_io.errors import InputError
from face_io.limits import TABLE_LINE_CHARACTERS
from face_io.text import separators
from face_io.text.cells import (
    BLANKS,
    NOT_TEXT,
    cell_text,
    goes_on_after_image,
    is_one_literal_path,
    names_an_image,
    text_cell,
)
from face_io.text.lines import checked_lines, row_count
from face_io.text.paths import clean_path, is_image_name

# In order of preference.
PATH_COLUMNS = (
    *("path", "file", "image", "filename", "file_path", "image_path", "img_path", "full_path"),
    *("image_name", "img_name", "img", "image_id"),
)
_HEADER_WITHIN = 20  # lines, to allow for a title
# A formula, a comment, a quote, a separator, a number before one, or a tab anywhere.
_ODD_START = re.compile(r"""[\s=+\-@#"',;\ufeff]|\d[\d.]*[\s,;]|.*\t""")
_NOT_TEXT = re.compile(NOT_TEXT)
_TWICE = -1  # In place of the index of a column whose name the header repeats.


@functools.lru_cache(maxsize=1024)
def column_key(name: str) -> str:
    """The form in which columns' names are compared: `Subject ID` and `subject_id` are one."""
    return re.sub(r"[\s_-]+", "", name.lower())


class Header(NamedTuple):
    """A table's row of column names. `promised_rows` is a count above it, as CelebA's have."""

    line: int
    separator: str
    names: list[str]  # In lower case.
    promised_rows: int | None = None

    def column(self, choices: Sequence[str]) -> str | None:
        """The first of these columns that it has, as it spells it."""
        spellings = {column_key(name): name for name in self.names}
        for key in map(column_key, choices):
            if key in spellings:
                return spellings[key]
        return None


class TableRow:
    """One record of a table. Its errors name the file and the line."""

    def __init__(
        self, file: Path, line: int, names: list[str], indices: dict[str, int], cells: list[str]
    ) -> None:
        self.file = file
        self.line = line
        self.columns = names  # In lower case.
        self._indices = indices
        self._cells = cells

    def error(self, problem: str) -> InputError:
        """The error to raise for a problem in this row."""
        return InputError(f"{self.file}, line {self.line}: {problem}")

    def get(self, column: str) -> str:
        """The cell as it is written. It is empty, too, if the table has no such column."""
        index = self._indices.get(column_key(column), len(self._cells))
        if index == _TWICE:
            raise InputError(f"{self.file} has two columns called {column!r}. Rename one.")
        return self._cells[index].strip() if index < len(self._cells) else ""

    def value(self, column: str) -> str:
        """The cell without the apostrophe that keeps a spreadsheet from running it."""
        return cell_text(self.get(column))

    def text(self, column: str) -> str:
        """The value of a cell that must not be empty."""
        text = self.value(column)
        if not text:
            raise self.error(f"{column} is empty")
        return text

    def path(self, column: str) -> str:
        """The value of a cell that holds a path, with forward slashes."""
        return clean_path(self.text(column))

    def number(self, column: str) -> float:
        """The number in a cell, or NaN if it is blank. A comma is taken for the decimal point."""
        text = self.value(column)
        if text.lower() in BLANKS:
            return math.nan
        try:
            return float(text.replace(",", "."))
        except ValueError:
            raise self.error(f"{column} is {text!r}, not a number") from None


def find_header(file: Path, *needed: str) -> Header | None:
    """The first row that has these columns."""
    for header in _possible_headers(file):
        if all(header.column([name]) for name in needed):
            return header
    return None


def find_path_header(file: Path) -> Header | None:
    """The first row that has a column of images, under any of its usual names."""
    for header in _possible_headers(file):
        if header.column(PATH_COLUMNS):
            return header
    return None


def _possible_headers(file: Path) -> Iterator[Header]:
    """Every reading of each of the first lines."""
    seen = []
    lines = itertools.islice(checked_lines(file, TABLE_LINE_CHARACTERS), _HEADER_WITHIN)
    for number, line in enumerate(lines, 1):
        seen.append(line)
        counted = _counted_header(*seen) if number == 3 else None
        if counted:
            yield counted
        for separator, cells in separators.readings(line):
            yield Header(number, separator, [cell.lower() for cell in cells])


def _counted_header(count: str, names: str, first_row: str) -> Header | None:
    """The header in CelebA's form: a count of the rows, then all the names but the first."""
    promised = row_count(count)
    if promised is None or names_an_image(names):
        return None
    columns = names.lower().split()
    cells = first_row.split()
    if not columns or len(cells) != 1 + len(columns) or not is_image_name(cells[0]):
        return None
    separator = "\t" if "\t" in first_row else separators.SPACE
    return Header(2, separator, ["path", *columns], promised)


def read_table(file: Path, *needed: str) -> Iterator[TableRow]:
    """The rows of a table, which must have these columns."""
    header = find_header(file, *needed)
    if not header:
        raise InputError(f"{file} needs a header row with the columns {', '.join(needed)}")
    return read_rows(file, header)


def read_rows(file: Path, header: Header) -> Iterator[TableRow]:
    """The rows below the header, less empty ones."""
    indices: dict[str, int] = {}
    for index, key in enumerate(map(column_key, header.names)):
        if key:
            indices[key] = _TWICE if key in indices else index
    count = 0
    for line, cells in _records(file, header):
        row = TableRow(file, line, header.names, indices, cells)
        if any(map(str.strip, cells[len(header.names) :])):
            raise row.error(f"{len(cells)} cells for {len(header.names)} columns")
        if any(map(str.strip, cells)):
            count += 1
            yield row
    require_promised_count(file, header.promised_rows, count)


def refuse_other_cells(row: TableRow, column: str, allows_bare_name: bool) -> None:
    """Raise unless a cell without an image's ending may still be a path.

    A row with another separator, a second header or a total is no image.
    """
    cell = row.text(column)
    if names_an_image(cell):
        is_path = is_one_literal_path(cell)
    else:
        is_path = allows_bare_name or "/" in cell or "\\" in cell
    if not is_path:
        raise row.error(
            f"{column} is {row.path(column)!r}, which is not an image's path. Remove the row or, "
            "if it is one, put ./ before it."
        )


def require_promised_count(file: Path, promised: int | None, found: int) -> None:
    """Raise if the file starts with a count of its rows, and has another number of them."""
    if promised is not None and promised != found:
        raise InputError(
            f"{file} has {found:,} rows, but starts with the count {promised:,}. Is it cut off? "
            "If not, correct the count."
        )


def _records(file: Path, header: Header) -> Iterator[tuple[int, list[str]]]:
    """The line and the cells of each record below the header."""
    lines = checked_lines(file, TABLE_LINE_CHARACTERS)
    above = itertools.islice(lines, header.line - 1)
    for number, line in enumerate(above, 1):
        if names_an_image(line) and not line.lstrip('"').startswith("#"):
            raise InputError(f"{file}, line {number}: a row above the header. Move it below.")
    next(lines)
    reader = separators.csv_reader(lines, header.separator)
    first = header.line + 1
    try:
        for cells in reader:
            last = header.line + reader.line_num
            if last > first and any(map(_has_swallowed_a_row, cells)):
                raise InputError(f"{file}, line {first}: a quote is not closed")
            yield first, cells
            first = last + 1
    except csv.Error as error:
        raise InputError(f"{file}, line {first}: {error}. Is a quote not closed?") from None


def _has_swallowed_a_row(cell: str) -> bool:
    _, _, later_lines = cell.partition("\n")
    return names_an_image(later_lines)


def open_table(path: Path, mode: str = "w") -> IO[str]:
    """Open a file for `write_rows`."""
    return open(path, mode, newline="", encoding="utf-8", errors="surrogateescape")


def write_rows(file: IO[str], rows: Iterable[Sequence[Any]]) -> None:
    """Write CSV rows. Numbers get seven digits, and None and NaN an empty cell."""
    writer = csv.writer(file, lineterminator="\n")
    for row in rows:
        writer.writerow([_cell(value) for value in row])


def path_cell(path: str) -> str:
    """The same path, after `./` if it could be taken for a formula, a comment or two cells.

    Readers take what follows `./` as it is, even bytes that are not UTF-8.
    """
    is_odd = _ODD_START.match(path) or goes_on_after_image(path) or _NOT_TEXT.search(path)
    return f"./{path}" if is_odd and not path.startswith("/") else path


def _cell(value: Any) -> Any:
    if isinstance(value, str):
        return text_cell(value)
    if isinstance(value, (list, dict)):
        return text_cell(json.dumps(value, ensure_ascii=False))
    if value is None or not math.isfinite(value):
        return ""
    return f"{value:.7g}" if value % 1 else int(value)
