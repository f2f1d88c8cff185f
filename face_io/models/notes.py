"""What we add to a prototxt: one line of JSON, in a comment that every Caffe passes over."""

from __future__ import annotations

import json
import re
from pathlib import Path
from typing import Any, Mapping, TypeVar

from face_io.errors import InputError
from face_io.mappings import convert
from face_io.models import prototxt

Note = TypeVar("Note")

_MARK = "# facecaffe: "
FORMAT_VERSION = 1


def write(fields: Mapping[str, Any]) -> str:
    return f"{_MARK}{json.dumps({'format_version': FORMAT_VERSION, **fields})}\n"


def read(path: Path, kind: type[Note]) -> Note | None:
    """`kind` is the dataclass of the note's fields."""
    found = re.search(f"^[ \t]*{_MARK}(.*)", prototxt.read_text(path), re.MULTILINE)
    if not found:
        return None
    try:
        fields = json.loads(found[1])
        if fields.pop("format_version") <= FORMAT_VERSION:
            return convert(fields, kind, "it")
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        raise InputError(f"{path}: its `{_MARK.strip()}` line is damaged ({error})") from None
    raise InputError(f"{path} comes from a newer facecaffe. Upgrade to read it.")
