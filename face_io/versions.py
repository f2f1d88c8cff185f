"""Checking a stored format's version, with the pipeline's kind of error."""

from __future__ import annotations

import json
import sys
from pathlib import Path
from typing import Any

from face_io.errors import InputError
from facecaffe_files import versioned


def check_version(version: object, newest: int, place: object) -> None:
    """Raise unless `version` is one that this release reads. `place` names the file."""
    try:
        versioned.check_version(version, newest, place)
    except versioned.BadFile as error:
        raise InputError(str(error)) from None


def read_versioned_json(path: Path, newest: int) -> dict[str, Any] | None:
    """The object in a JSON file, with its checked `format_version`. None if there is no file."""
    try:
        text = path.read_bytes()
    except (FileNotFoundError, NotADirectoryError):
        return None
    try:
        versioned.loads(text, sys.maxsize, str(path))  # A newer file is not one to delete.
    except versioned.BadFile as error:
        raise InputError(f"{error}. Delete it.") from None
    content: dict[str, Any] = json.loads(text)
    check_version(content["format_version"], newest, path)
    return content
