"""Output that appears under its final name only when complete, and replaces nothing unasked."""

from __future__ import annotations

import os
import tempfile
from contextlib import contextmanager
from pathlib import Path
from typing import Collection, Iterator

from face_io.errors import InputError, first_few


def check_free(path: Path, force: bool, own_files: Collection[str] = ()) -> None:
    """A folder is replaced only if it holds nothing but `own_files`, even with `force`."""
    if path.is_dir():
        names = sorted(os.listdir(path))
        foreign = [name for name in names if name not in own_files]
        if foreign:
            raise InputError(
                f"{path} is a folder that holds other files ({first_few(foreign)}). "
                "Choose another name for the output."
            )
        if not names:
            return
    if path.exists() and not force:
        raise InputError(f"{path} exists. Choose another name, or replace it with --force.")


@contextmanager
def staged(path: Path, force: bool, own_files: Collection[str] = ()) -> Iterator[Path]:
    """Yield a stand-in for `path`. On success it, and any files written beside it, move there."""
    check_free(path, force, own_files)
    path = Path(os.path.realpath(path))
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(".partial", f".{path.name}.", path.parent) as scratch:
        stand_in = Path(scratch, "new", path.name)
        stand_in.parent.mkdir()
        yield stand_in
        companions = [other for other in stand_in.parent.iterdir() if other != stand_in]
        for new in [*companions, stand_in]:
            check_free(path.with_name(new.name), force, own_files)
        for file in stand_in.parent.rglob("*"):
            if file.is_file():
                with open(file, "r+b") as opened:
                    os.fsync(opened.fileno())
        for companion in companions:
            companion.replace(path.with_name(companion.name))
        if path.is_dir():
            path.rename(Path(scratch, "old"))
        stand_in.replace(path)
