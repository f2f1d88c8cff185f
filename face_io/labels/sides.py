"""Left and right in the names of classes and points."""

from __future__ import annotations

import re

_SIDE = re.compile(r"(?<![a-z])(left|right)")  # Not the one in "bright" or "upright".


def side_of(name: str) -> str | None:
    """The first "left" or "right" in a name, or None."""
    match = _SIDE.search(name)
    return match[1] if match else None


def other_side(name: str) -> str:
    """The name with left and right swapped."""
    return _SIDE.sub(lambda match: "left" if match[1] == "right" else "right", name)
