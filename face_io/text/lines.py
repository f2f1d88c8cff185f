"""Text files with one record per line."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Iterable, Iterator

from face_io.errors import InputError
from face_io.inputs import note_input
from face_io.limits import LINE_CHARACTERS
from face_io.text.cells import IMAGE_ENDING, NOT_TEXT

_NOT_TEXT = re.compile(NOT_TEXT)
_SPREADSHEET_ERROR = re.compile(r"#(N/A|NAME\?|(DIV/0|REF|VALUE|NUM|NULL)!)")
_LITERAL_PATH = re.compile(r'(^|[\s,;"])\.{0,2}/')  # As path_cell and `find` write them.

_DATES = [
    r"\b\d{1,4}([-/.])\d\d?\1\d{1,4}(?!\d)",
    r"(?<![\d:])\d\d?(:\d\d){1,2}\b",  # A time of day.
    r"(?<=[^\W\d]) [^\W\d]+,? (19|20)\d\d$",  # A year, after two words or more.
]
_DATE = re.compile("|".join(_DATES))
_IMAGE_NAME = re.compile(rf"{IMAGE_ENDING}(?![A-Za-z])")
_SIGNS_OF_DATA = [
    _IMAGE_NAME.pattern,
    r"\S[/\\]\S",  # A path.
    r'(?<![^\s,;:|"])[-+]?\d[\d.]*(?![^\s,;:|"])',  # A number in a cell of its own.
    r"_\d{3}",  # An image as LFW names it.
]
_DATA = re.compile("|".join(_SIGNS_OF_DATA))


def checked_lines(path: Path, longest: int = LINE_CHARACTERS) -> Iterator[str]:
    note_input(path)
    with open(path, encoding="utf-8-sig", errors="surrogateescape") as file:
        for number, line in enumerate(iter(lambda: file.readline(longest + 2), ""), 1):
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
    for number, line in enumerate(checked_lines(path), 1):
        text = line.strip().strip(",; \t")
        if not text.strip('",;'):
            continue
        if text[0] != "#":
            yield number, text
        elif _SPREADSHEET_ERROR.match(text):
            raise InputError(f"{path}, line {number}: {text!r} starts with a spreadsheet's error")


def names_an_image(line: str) -> bool:
    return bool(_IMAGE_NAME.search(line))


def is_title(line: str) -> bool:
    """Whether a line above the first record is surely a title or a row of column names.

    It must be words alone, or words and a date. With an image's name, a path or a number in it, it
    may be a faulty record, which must not vanish. The user can still put `#` before it.
    """
    if not any(map(str.isalpha, line)):
        return False
    return not _DATA.search(_DATE.sub("", line))


def write_lines(path: Path, lines: Iterable[str]) -> None:
    # File names that are not valid UTF-8 keep their bytes.
    with open(path, "w", encoding="utf-8", errors="surrogateescape", newline="\n") as file:
        file.writelines(f"{line}\n" for line in lines)


def read_names(path: Path) -> list[str] | None:
    """A file of ours in which line n names label n, if it is there."""
    if not path.is_file():
        return None
    note_input(path)
    return path.read_text("utf-8-sig", errors="surrogateescape").rstrip("\n").split("\n")
