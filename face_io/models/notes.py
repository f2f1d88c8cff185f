"""The `# facecaffe:` line of a prototxt, read from a file into a dataclass."""

from __future__ import annotations

from pathlib import Path
from typing import TypeVar

from face_io.errors import InputError
from face_io.mappings import convert
from face_io.models import prototxt
from face_io.models.extras import as_input_errors
from facecaffe_files import notes, solver_note

Note = TypeVar("Note")


def read(path: Path, kind: type[Note]) -> Note | None:
    """The prototxt's note as a `kind`, the dataclass of its fields; None if it has no note."""
    with as_input_errors():
        fields = notes.parse(prototxt.read_text(path), path)
    if fields is None:
        return None
    try:
        return convert(fields, kind, "it")
    except InputError as error:
        raise InputError(f"{notes.place_in(path)} is damaged ({error})") from None


def read_solver_note(path: Path) -> solver_note.SolverNote:
    """What a solver file asks for beyond Caffe's own fields."""
    with as_input_errors():
        return solver_note.parse(prototxt.read_text(path), path)
