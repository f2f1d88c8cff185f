"""Checking a call's arguments, one by one and against each other."""

from __future__ import annotations

import os
import reprlib
from pathlib import Path
from typing import Any, Mapping, Sequence

from face_io import inputs
from face_io.calls import option
from face_io.errors import ArgumentError, InputError
from facecaffe.calling import kinds
from facecaffe.calling.conversions import several
from facecaffe.calling.declaration import REQUIRED, Option


def checked(declared: Option, value: Any) -> Any:
    """`value` as the function's body expects it. None leaves out an option that may be empty."""
    if value is None and declared.default in (None, ()):
        return declared.default
    if not declared.takes_several:
        return _converted(declared, value)
    values = [_converted(declared, item) for item in several(value)]
    if not values and declared.default is REQUIRED:
        raise ArgumentError(f"{option(declared.name)} is empty. Give at least one.")
    return values


def _converted(declared: Option, value: Any) -> Any:
    try:
        return declared.kind.convert(value)
    except (TypeError, ValueError, LookupError, OverflowError):
        raise ArgumentError(
            f"{option(declared.name)} must be {declared.kind.expected}, not {reprlib.repr(value)}"
        ) from None


def note_files(options: Sequence[Option], arguments: Mapping[str, Any]) -> None:
    """Raise if an output is also another output, or an input."""
    read = []
    written = []
    for declared in options:
        if kinds.is_input(declared.kind):
            read += _paths_in(arguments[declared.name])
        elif declared.kind is kinds.OUTPUT:
            written += _paths_in(arguments[declared.name])

    places = [Path(os.path.realpath(path)) for path in written]
    for path, place in zip(written, places):
        if places.count(place) > 1:
            raise InputError(f"each output needs a name of its own, not {path} twice")
    for path in read:
        inputs.note_input(path)
    for place in places:
        if place.is_file():
            inputs.note_output(place)


def _paths_in(value: Any) -> list[Path]:
    values = value if isinstance(value, list) else [value]
    return [item for item in values if isinstance(item, Path)]


def require_together(**arguments: Any) -> None:
    """Raise unless all of these were given, or none."""
    if 0 < len(_given(arguments)) < len(arguments):
        raise ArgumentError(f"{_listed(list(arguments), 'and')} go together")


def require_at_most_one(**arguments: Any) -> None:
    """Raise if two or more of these were given."""
    given = _given(arguments)
    if len(given) > 1:
        raise ArgumentError(f"give only one of {_listed(given, 'and')}")


def require_some(**arguments: Any) -> None:
    """Raise if none of these was given."""
    if not _given(arguments):
        raise ArgumentError(f"give {_listed(list(arguments), 'or')}")


def _given(arguments: Mapping[str, Any]) -> list[str]:
    return [name for name, value in arguments.items() if _is_given(value)]


def _is_given(value: Any) -> bool:
    if isinstance(value, (list, tuple)):
        return len(value) > 0
    return value is not None and value is not False


def _listed(names: Sequence[str], conjunction: str) -> str:
    *others, last = [option(name) for name in names]
    return f"{', '.join(others)} {conjunction} {last}"
