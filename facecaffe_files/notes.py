"""What we add to a prototxt: one line of JSON, in a comment that every Caffe passes over."""

from __future__ import annotations

import re
from typing import Any, Mapping

from facecaffe_files import versioned
from facecaffe_files.versioned import BadFile

FORMAT_VERSION = 1
_MARK = "# facecaffe:"
_LINE = re.compile(r"(?:^|\r)[ \t]*#[ \t]*facecaffe:([^\r\n]*)", re.MULTILINE)


def write(fields: Mapping[str, Any]) -> str:
    """Return the comment line that holds these fields, with its line break."""
    return f"{_MARK} {versioned.dumps(fields, FORMAT_VERSION)}\n"


def place_in(path: object) -> str:
    """Return the words by which an error message refers to the note in that file."""
    return f"{path}: its `{_MARK}` line"


def parse(text: str, path: object) -> dict[str, Any] | None:
    """Return the fields of the note in a prototxt's text, or None. `path` is for messages."""
    found = set(_LINE.findall(text))
    if not found:
        return None
    if len(found) > 1:
        raise BadFile(f"{path} has {len(found)} different `{_MARK}` lines. Keep one.")
    return versioned.loads(found.pop(), FORMAT_VERSION, place_in(path))
