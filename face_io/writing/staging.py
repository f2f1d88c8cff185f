"""Output that appears under its final name only when complete, and replaces nothing unasked."""

from __future__ import annotations

import os
import shutil
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Iterator, Mapping, Sequence

from face_io import inputs
from face_io.digests import origin_of, stamp
from face_io.errors import InputError, OutOfMemory
from face_io.writing.holding import holding
from face_io.writing.ownership import (
    ONE_FILE,
    Layout,
    check_free,
    own_files,
    record_of,
    write_record,
)

__all__ = ["Job", "Layout", "check_free", "staged"]


@dataclass(frozen=True)
class Job:
    """What a long job's output follows from. Only the same job takes up a killed run's work."""

    settings: object
    root: Path
    paths: Sequence[str]
    other_inputs: Sequence[Path] = ()

    @cached_property
    def key(self) -> str:
        others = [stamp(path) for path in self.other_inputs]
        return origin_of(self.root, self.paths, self.settings, others)


@contextmanager
def staged(
    path: Path,
    force: bool,
    layout: Layout = ONE_FILE,
    job: Job | None = None,
    facts: Mapping[str, Any] | None = None,
) -> Iterator[Path]:
    """Yield a stand-in for `path`. On success it, and any files written beside it, move there.

    With a `job`, an unfinished run's files are still in and beside the stand-in's folder.
    `facts` go into the output's record.
    """
    final = Path(os.path.realpath(path))
    check_free(path, force, layout)
    with holding(final, resumes=job is not None), _scratch_for(final, job) as scratch:
        stand_in = scratch / "new" / final.name
        stand_in.parent.mkdir(exist_ok=True)
        yield stand_in
        for file in stand_in.parent.rglob("*"):
            if file.is_file():
                with open(file, "r+b") as opened:
                    os.fsync(opened.fileno())
        if stand_in.is_dir():
            check_free(path, force, layout)
            _move_folder(stand_in, final, scratch / "old", layout, facts or {})
        else:
            _move_files(stand_in, final, force, layout, facts or {})


def _move_folder(
    stand_in: Path, final: Path, old: Path, layout: Layout, facts: Mapping[str, Any]
) -> None:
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
    companions = sorted(file for file in stand_in.parent.iterdir() if file != stand_in)
    targets = [final.with_name(file.name) for file in companions]
    if not layout.beside:
        endings = [file.name[len(final.name) :] for file in companions]
        layout = replace(layout, beside=endings)
    check_free(final, force, layout, targets)
    if final.is_dir():
        final.rmdir()
    earlier = []
    if companions or facts or not layout.named:
        earlier = own_files(final, layout)
        record = stand_in.parent.with_name("record")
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
    """Always under one name, so that the next run finds what a killed one left."""
    holder = path.with_name(f".{path.name}.partial")
    scratch = holder / "work"
    key = scratch / "job"
    keep = False
    try:
        _put_back(scratch / "old", path)
        shutil.rmtree(scratch / "old", ignore_errors=True)
        if not (job and key.exists() and key.read_text() == job.key):
            shutil.rmtree(scratch, ignore_errors=True)
            scratch.mkdir(parents=True, exist_ok=True)
            key.write_text(job.key if job else "")
        yield scratch
    except BaseException as error:
        is_bad_input = isinstance(error, InputError) and not isinstance(error, OutOfMemory)
        keep = job is not None and not is_bad_input
        raise
    finally:
        _put_back(scratch / "old", path)
        if not keep:
            # On a network folder, a replaced file that another program still reads cannot go yet.
            shutil.rmtree(holder, ignore_errors=True)


def _put_back(old: Path, path: Path) -> None:
    """A run may have ended between moving the earlier folder out, and the new one in."""
    if old.exists() and not path.exists():
        old.rename(path)
