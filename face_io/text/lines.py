"""Text files with one record per line."""

from __future__ import annotations

from pathlib import Path
from typing import Iterable, Iterator

from face_io.errors import InputError


def read_lines(path: Path) -> Iterator[tuple[int, str]]:
    """Each line's number and stripped text, less comments and a spreadsheet's empty rows."""
    with open(path, encoding="utf-8-sig", errors="replace") as file:
        for number, line in enumerate(file, 1):
            if "\ufffd" in line or "\0" in line:
                raise InputError(f"{path}, line {number}: not UTF-8 text. Save the file as UTF-8.")
            text = line.strip().strip(",; \t")
            if text.strip('",;') and not text.startswith("#"):
                yield number, text


def write_lines(path: Path, lines: Iterable[str]) -> None:
    # File names that are not valid UTF-8 keep their bytes.
    with open(path, "w", encoding="utf-8", errors="surrogateescape", newline="\n") as file:
        file.writelines(f"{line}\n" for line in lines)
