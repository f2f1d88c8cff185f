"""Which prototxts of a folder make_prototxt may replace."""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path

from face_io.errors import InputError
from face_io.models.deploy import read_deploy
from face_io.writing.ownership import Layout, own_files, record_of, set_aside
from facecaffe.training.recipes.prototxts import DEPLOY

LAYOUT = Layout(named=False)


def check_replaceable(file: Path, force: bool) -> None:
    if not file.exists():
        return
    if not record_of(file).exists() and not _is_recipe(file.parent):
        raise InputError(f"{file} exists, and make_prototxt did not write it. Give another --out.")
    if not force:
        raise InputError(f"{file} exists. Choose another name, or replace it with --force.")


def _is_recipe(folder: Path) -> bool:
    """The committed folders, and those of the first release, have no record but this."""
    with suppress(InputError, OSError):
        return read_deploy(folder / DEPLOY).preprocessing is not None
    return False


def keep_if_edited(file: Path) -> list[str]:
    """Returns what to tell the user."""
    if not file.exists() or own_files(file.resolve(), LAYOUT):
        return []
    return [f"{file} may have your edits, so it is kept as {set_aside(file).name}"]
