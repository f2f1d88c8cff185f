"""No output of a call may be one of its inputs, under any name or link."""

from __future__ import annotations

import os
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import Iterator, NamedTuple, Sequence

from face_io.errors import InputError


class _Files(NamedTuple):
    read: set[Path]
    to_replace: dict[Path, os.stat_result]
    planned: dict[Path, Path]  # The output that each file belongs to.


# Outside a call this is None, since a program may well rewrite what it has read.
_tracked: ContextVar[_Files | None] = ContextVar("files", default=None)


@contextmanager
def tracking() -> Iterator[None]:
    """Within the block, replacing a file that was read, or the reverse, raises InputError."""
    token = _tracked.set(_Files(read=set(), to_replace={}, planned={}))
    try:
        yield
    finally:
        _tracked.reset(token)


def note_input(path: Path) -> None:
    """Record that the call reads this file, and raise if it is also to be replaced."""
    files = _tracked.get()
    if files is None:
        return
    files.read.add(path)
    with suppress(OSError):  # Its reader has the better message for a missing file.
        require_not_output(path, path.stat())


def require_not_output(path: str | Path, status: os.stat_result) -> None:
    """The check for images, which are too many to remember, and are read after the outputs
    have been noted."""
    files = _tracked.get()
    if files is None:
        return
    for output, output_status in files.to_replace.items():
        if os.path.samestat(status, output_status):
            raise _both(output, path)


def note_output(path: Path) -> None:
    """Record that the call will replace this file, and raise if it also reads it."""
    files = _tracked.get()
    if files is None or not path.exists():
        return
    for source in files.read:
        if source.exists() and source.samefile(path):
            raise _both(path, source)
    files.to_replace[path] = path.stat()


def note_plan(output: Path, needed: Sequence[Path]) -> None:
    """Raise if another output of this call needs one of the same files."""
    files = _tracked.get()
    if files is None:
        return
    for file in needed:
        other = files.planned.setdefault(file, output)
        if other != output:
            raise InputError(f"both {other} and {output} need the name {file.name}. Rename one.")


def forget_output(path: Path) -> None:
    """Call this once a file is replaced, since the system may give its inode to another."""
    files = _tracked.get()
    if files is not None:
        files.to_replace.pop(path, None)


def noted_inputs() -> list[Path]:
    """The files that the call has read so far, images aside."""
    files = _tracked.get()
    return [] if files is None else sorted(files.read)


def _both(output: Path, source: str | Path) -> InputError:
    alias = "" if Path(source) == output else f", as {source}"
    return InputError(
        f"{output} would be replaced, but this command also reads it{alias}. "
        "Choose another name for the output."
    )
