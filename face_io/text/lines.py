"""Text files with one record per line."""

from __future__ import annotations

import functools
import re
from pathlib import Path
from typing import Iterable, Iterator

from face_io.errors import InputError
from face_io.inputs import note_input
from face_io.limits import LINE_CHARACTERS
from face_io.text.cells import NOT_TEXT, names_an_image
from face_io.text.separators import BETWEEN_CELLS, SEPARATORS, SPACE

_NOT_TEXT = re.compile(NOT_TEXT)
_SPREADSHEET_ERROR = re.compile(r"#(N/A|NAME\?|(DIV/0|REF|VALUE|NUM|NULL)!)")
# A path after `./` or `/`, as path_cell and `find` write them.
_LITERAL_PATH = re.compile(rf'(^|[{BETWEEN_CELLS}"])\.{{0,2}}/')
_ROW_COUNT = re.compile(r"\d{1,12}")

_DATES = [
    r"\b\d{1,4}([-/.])\d\d?\1\d{1,4}(?!\d)",
    r"(?<![\d:])\d\d?(:\d\d){1,2}\b",  # A time of day.
    r"(?<=[^\W\d]) [^\W\d]+,? (19|20)\d\d$",  # A year, after two words or more.
]
_DATE = re.compile("|".join(_DATES))
_SIGNS_OF_DATA = [
    r"\S[/\\]\S",  # A path.
    rf'(?<![^{BETWEEN_CELLS}:|"])[-+]?\d[\d.]*(?![^{BETWEEN_CELLS}:|"])',  # A cell of a number.
    r"_\d{3}",  # An image as LFW names it.
]
_DATA = re.compile("|".join(_SIGNS_OF_DATA))


def checked_lines(path: Path, longest: int = LINE_CHARACTERS) -> Iterator[str]:
    """Each line of a UTF-8 file, with its line break. None may be over `longest` characters."""
    note_input(path)
    with open(path, encoding="utf-8-sig", errors="surrogateescape") as file:
        # A huge file without line breaks must not fill the memory.
        next_line = functools.partial(file.readline, longest + 2)
        for number, line in enumerate(iter(next_line, ""), 1):
            if "\0" in line or (not line.isascii() and _is_other_encoding(line)):
                raise InputError(f"{path}, line {number}: not UTF-8 text. Save the file as UTF-8.")
            if len(line) > longest and len(line.rstrip("\n")) > longest:
                raise InputError(
                    f"{path}, line {number}: over the limit of {longest:,} characters. "
                    "Is it the right file?"
                )
            yield line


def _is_other_encoding(line: str) -> bool:
    """File names need not be UTF-8, so a line with a literal path may hold any bytes."""
    return bool(_NOT_TEXT.search(line)) and not _LITERAL_PATH.search(line)


def read_lines(path: Path) -> Iterator[tuple[int, str]]:
    """Each line's number and stripped text, less comments and a spreadsheet's empty rows."""
    padding = SEPARATORS + SPACE
    for number, line in enumerate(checked_lines(path), 1):
        text = line.strip().strip(padding)
        if not text.strip('",;'):
            continue
        if text[0] != "#":
            yield number, text
        elif _SPREADSHEET_ERROR.match(text):
            raise InputError(f"{path}, line {number}: {text!r} starts with a spreadsheet's error")


def row_count(line: str) -> int | None:
    """The number on a line that holds nothing else. CelebA's files count their rows so."""
    text = line.strip()
    return int(text) if _ROW_COUNT.fullmatch(text) else None


def is_title(line: str) -> bool:
    """Whether a line above the first record is surely a title or a row of column names.

    It must be words alone, or words and a date. With an image's name, a path or a number in it, it
    may be a faulty record, which must not vanish. The user can still put `#` before it.
    """
    if not any(map(str.isalpha, line)):
        return False
    without_dates = _DATE.sub("", line)
    return not names_an_image(without_dates) and not _DATA.search(without_dates)


def write_lines(path: Path, lines: Iterable[str]) -> None:
    """Write UTF-8 text, in which file names that are not valid UTF-8 keep their bytes."""
    with open(path, "w", encoding="utf-8", errors="surrogateescape", newline="\n") as file:
        file.writelines(f"{line}\n" for line in lines)


def read_names(path: Path) -> list[str] | None:
    """The names in a file of ours, whose line n names label n. None if there is no such file."""
    if not path.is_file():
        return None
    note_input(path)
    text = path.read_text("utf-8-sig", errors="surrogateescape")
    return text.rstrip("\n").split("\n")
