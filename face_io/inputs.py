"""No output of a command may be one of its inputs, under any name or link."""

from __future__ import annotations

import os
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Iterator, Sequence

from face_io.errors import InputError


@dataclass
class _Files:
    read: set[Path] = field(default_factory=set)
    to_replace: dict[Path, os.stat_result] = field(default_factory=dict)
    planned: dict[Path, Path] = field(default_factory=dict)  # Each file's output.


_commands: list[_Files] = []  # Outside a command, a program may well rewrite what it has read.


@contextmanager
def one_command() -> Iterator[None]:
    _commands.append(_Files())
    try:
        yield
    finally:
        _commands.pop()


def note_input(path: Path) -> None:
    if not _commands:
        return
    _commands[-1].read.add(path)
    with suppress(OSError):  # Its reader has the better message for a missing file.
        require_not_output(path, path.stat())


def require_not_output(path: str | Path, status: os.stat_result) -> None:
    """Enough for images, which are too many to remember, and are read after outputs are noted."""
    if not _commands:
        return
    for output, output_status in _commands[-1].to_replace.items():
        if os.path.samestat(status, output_status):
            raise _both(output, path)


def note_output(path: Path) -> None:
    if not _commands or not path.exists():
        return
    for source in _commands[-1].read:
        if source.exists() and source.samefile(path):
            raise _both(path, source)
    _commands[-1].to_replace[path] = path.stat()


def note_plan(output: Path, files: Sequence[Path]) -> None:
    """No two outputs of a command may need the same file."""
    for file in files if _commands else ():
        other = _commands[-1].planned.setdefault(file, output)
        if other != output:
            raise InputError(f"both {other} and {output} need the name {file.name}. Rename one.")


def forget_output(path: Path) -> None:
    """Once it is replaced, the file system may give its number to another file."""
    if _commands:
        _commands[-1].to_replace.pop(path, None)


def noted_inputs() -> list[Path]:
    return sorted(_commands[-1].read) if _commands else []


def _both(output: Path, source: str | Path) -> InputError:
    alias = "" if Path(source) == output else f", as {source}"
    return InputError(
        f"{output} would be replaced, but this command also reads it{alias}. "
        "Choose another name for the output."
    )
