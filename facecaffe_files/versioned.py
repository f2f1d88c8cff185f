"""JSON objects that carry the version of their format."""

from __future__ import annotations

import json
from typing import Any, Mapping


class BadFile(ValueError):
    """A file cannot be used. The message names the file and the remedy.

    The engine and the pipeline each raise it again as their own kind of error.
    """


def dumps(fields: Mapping[str, Any], version: int) -> str:
    """Return one line of JSON that holds the version and the fields."""
    return json.dumps({"format_version": version, **fields})


def loads(text: str | bytes, newest: int, place: str) -> dict[str, Any]:
    """Return the fields that `dumps` was given, or raise BadFile.

    `newest` is the highest version that the caller can read. `place` says where the text is from,
    for messages.
    """
    try:
        fields = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise BadFile(f"{place} is damaged ({error})") from None
    if not isinstance(fields, dict) or "format_version" not in fields:
        raise BadFile(f"{place} is damaged (it has no format_version)")
    check_version(fields.pop("format_version"), newest, place)
    return fields


def check_version(version: object, newest: int, place: object) -> None:
    """Raise BadFile, naming `place`, unless the version is a whole number from 1 to `newest`."""
    if type(version) is not int or version < 1:
        raise BadFile(f"{place} is damaged: its format version is {version!r}")
    if version > newest:
        raise BadFile(
            f"{place} has format version {version}, from a newer facecaffe. Upgrade to read it."
        )
