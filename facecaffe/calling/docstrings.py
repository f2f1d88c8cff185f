"""Docstrings in Google's style: a description, sections of `name: help`, and an example."""

from __future__ import annotations

import re
import textwrap
from typing import NamedTuple

_SECTION_TITLE = re.compile(r"^([A-Z][^\n:.]*):\n(?= {4})", re.MULTILINE)
_ENTRY_NAME = re.compile(r"^ {4}(\w+): ", re.MULTILINE)


class Docstring(NamedTuple):
    """The parts of a docstring."""

    description: str
    sections: dict[str, dict[str, str]]  # Each title has the help for each of its names.
    example: str  # In doctest's form.


def parse(text: str) -> Docstring:
    """Cut up a docstring that is free of the source's indentation, as `inspect.getdoc` gives it."""
    description, *pieces = _SECTION_TITLE.split(text)
    bodies = dict(zip(pieces[::2], pieces[1::2]))
    example = textwrap.dedent(bodies.pop("Example", "")).strip()
    sections = {title: _entries(body) for title, body in bodies.items()}
    return Docstring(description.strip(), sections, example)


def _entries(body: str) -> dict[str, str]:
    _, *pieces = _ENTRY_NAME.split(body)
    helps = [" ".join(text.split()) for text in pieces[1::2]]
    return dict(zip(pieces[::2], helps))
