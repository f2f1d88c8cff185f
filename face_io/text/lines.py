"""Text files with one record per line."""

from __future__ import annotations

from pathlib import Path
from typing import Iterable, Iterator

from face_io.errors import InputError
from face_io.limits import LINE_CHARACTERS


def checked_lines(path: Path, longest: int = LINE_CHARACTERS) -> Iterator[str]:
    with open(path, encoding="utf-8-sig", errors="replace") as file:
        for number, line in enumerate(iter(lambda: file.readline(longest + 2), ""), 1):
            if "\ufffd" in line or "\0" in line:
                raise InputError(f"{path}, line {number}: not UTF-8 text. Save the file as UTF-8.")
            if len(line.rstrip("\n")) > longest:
                raise InputError(
                    f"{path}, line {number}: over the limit of {longest:,} characters. "
                    "Is it the right file?"
                )
            yield line


def read_lines(path: Path) -> Iterator[tuple[int, str]]:
    """Each line's number and stripped text, less comments and a spreadsheet's empty rows."""
    for number, line in enumerate(checked_lines(path), 1):
        text = line.strip().strip(",; \t")
        if text.strip('",;') and text[0] != "#":
            yield number, text


def write_lines(path: Path, lines: Iterable[str]) -> None:
    # File names that are not valid UTF-8 keep their bytes.
    with open(path, "w", encoding="utf-8", errors="surrogateescape", newline="\n") as file:
        file.writelines(f"{line}\n" for line in lines)


def read_names(path: Path) -> list[str] | None:
    """A file of ours in which line n names label n, if it is there."""
    if not path.is_file():
        return None
    return path.read_text("utf-8-sig", errors="surrogateescape").rstrip("\n").split("\n")
