"""Which prototxts of a folder make_prototxt may replace."""

from __future__ import annotations

from pathlib import Path

from face_io.calls import option
from face_io.errors import InputError, OutputExists
from face_io.log import log
from face_io.models.deploy import read_deploy
from face_io.writing.ownership import Layout, own_files, record_of, set_aside
from facecaffe.training.recipes.prototxts import DEPLOY

LAYOUT = Layout(named=False)


def check_replaceable(file: Path, force: bool) -> None:
    """Raise if the file exists, unless it belongs to a recipe and `force` is given."""
    if not file.exists():
        return
    if not record_of(file).exists() and not _is_recipe(file.parent):
        raise OutputExists(
            f"{file} exists, and make_prototxt did not write it. Give another {option('out')}."
        )
    if not force:
        raise OutputExists(
            f"{file} exists. Choose another name, or replace it with {option('force', True)}."
        )


def _is_recipe(folder: Path) -> bool:
    """The committed folders, and the first release's, are known only by their deploy's note."""
    try:
        return read_deploy(folder / DEPLOY).preprocessing is not None
    except (InputError, OSError):
        return False


def keep_if_edited(file: Path) -> Path | None:
    """Rename the file unless it is known to be as we wrote it. Return its new name, if any."""
    if not file.exists() or own_files(file.resolve(), LAYOUT):
        return None
    kept = set_aside(file)
    log.info(f"{file} may have your edits, so it is kept as {kept.name}")
    return kept
