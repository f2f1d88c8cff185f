"""What follows every command's own text."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from face_io.results import Result


def print_notes(result: Result) -> None:
    for note in result.notes:
        print(note)
