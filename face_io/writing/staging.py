"""Output that appears under its final name only when complete, and replaces nothing unasked."""

from __future__ import annotations

import os
import shutil
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, Iterator, Mapping

from face_io import inputs
from face_io.errors import InputError, OutOfMemory
from face_io.writing.holding import holding
from face_io.writing.job import Job
from face_io.writing.ownership import (
    ONE_FILE,
    Layout,
    check_free,
    own_files,
    record_of,
    write_record,
)


@contextmanager
def staged(
    path: Path,
    force: bool,
    layout: Layout = ONE_FILE,
    job: Job | None = None,
    facts: Mapping[str, Any] | None = None,
) -> Iterator[Path]:
    """Yield a stand-in for `path`. On success it, and any files written beside it, move there.

    With a `job`, what an unfinished run of that job left in the stand-in, or in a `scratch_file`,
    is still there. `facts` go into the output's record.

        with staged(Path("scores.txt"), force=False) as stand_in:
            stand_in.write_text("0.99")
    """
    final = Path(os.path.realpath(path))
    check_free(path, force, layout)
    with holding(final, resumes=job is not None), _scratch_for(final, job) as scratch:
        stand_in = scratch / "new" / final.name
        stand_in.parent.mkdir(exist_ok=True)
        yield stand_in
        _flush_to_disk(stand_in.parent)
        if stand_in.is_dir():
            check_free(path, force, layout)
            _move_folder(stand_in, final, scratch / "old", layout, facts or {})
        else:
            _move_files(stand_in, final, force, layout, facts or {})


def scratch_file(stand_in: Path, name: str) -> Path:
    """A place for a job's own use, which lasts as long as the stand-in but is no part of it."""
    return stand_in.parent.with_name(name)


def _flush_to_disk(folder: Path) -> None:
    for file in folder.rglob("*"):
        if file.is_file():
            with open(file, "r+b") as opened:
                os.fsync(opened.fileno())


def _move_folder(
    stand_in: Path, final: Path, old: Path, layout: Layout, facts: Mapping[str, Any]
) -> None:
    """Put the stand-in in place of `final`, which goes to `old`."""
    if layout.inside:
        files = [file for file in sorted(stand_in.iterdir()) if file != record_of(stand_in)]
        write_record(record_of(stand_in), files, facts)
    if final.is_dir():
        for file in final.iterdir():
            inputs.forget_output(file)
        final.rename(old)
    stand_in.rename(final)


def _move_files(
    stand_in: Path, final: Path, force: bool, layout: Layout, facts: Mapping[str, Any]
) -> None:
    """Move the stand-in's companions, and last the stand-in itself, to their final names."""
    companions = sorted(file for file in stand_in.parent.iterdir() if file != stand_in)
    targets = [final.with_name(file.name) for file in companions]
    if not layout.beside:
        endings = [file.name[len(final.name) :] for file in companions]
        layout = replace(layout, beside=endings)
    check_free(final, force, layout, targets)
    if final.is_dir():
        final.rmdir()
    earlier = []
    needs_record = companions or facts or not layout.named
    if needs_record:
        earlier = own_files(final, layout)
        record = scratch_file(stand_in, "record")
        write_record(record, [*earlier, stand_in, *companions], facts)
        record.replace(record_of(final))
    for file in earlier:
        if file != final and file not in targets:
            inputs.note_output(file)
            file.unlink()
            inputs.forget_output(file)
    for new, target in [*zip(companions, targets), (stand_in, final)]:
        new.replace(target)
        inputs.forget_output(target)


@contextmanager
def _scratch_for(path: Path, job: Job | None) -> Iterator[Path]:
    """The folder for a run's work. Its name is fixed, so that a run finds what the last left."""
    holder = path.with_name(f".{path.name}.partial")
    scratch = holder / "work"
    may_resume = False
    try:
        _put_back(scratch / "old", path)
        shutil.rmtree(scratch / "old", ignore_errors=True)
        _empty_unless_of(job, scratch)
        yield scratch
    except BaseException as error:
        is_bad_input = isinstance(error, InputError) and not isinstance(error, OutOfMemory)
        may_resume = job is not None and not is_bad_input
        raise
    finally:
        _put_back(scratch / "old", path)
        if not may_resume:
            # On a network folder, a replaced file that another program still reads cannot go yet.
            shutil.rmtree(holder, ignore_errors=True)


def _empty_unless_of(job: Job | None, scratch: Path) -> None:
    key_file = scratch / "job"
    if job and key_file.exists() and key_file.read_text() == job.key:
        return
    shutil.rmtree(scratch, ignore_errors=True)
    scratch.mkdir(parents=True, exist_ok=True)
    key_file.write_text(job.key if job else "")


def _put_back(old: Path, path: Path) -> None:
    """A run may have ended between moving the earlier folder out, and the new one in."""
    if old.exists() and not path.exists():
        old.rename(path)
