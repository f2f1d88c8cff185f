"""Output that appears under its final name only when complete, and replaces nothing unasked."""

from __future__ import annotations

import errno
import fcntl
import hashlib
import os
import shutil
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Collection, Iterator, Sequence

from face_io.errors import InputError, OutOfMemory, first_few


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


@dataclass(frozen=True)
class Job:
    """What a long job's output follows from. Only the same job takes up a killed run's work."""

    settings: object
    root: Path
    paths: Sequence[str]
    other_inputs: Sequence[Path] = ()

    def key(self) -> str:
        described = repr((self.settings, os.path.realpath(self.root))) + "\n".join(self.paths)
        return hashlib.sha256(os.fsencode(described)).hexdigest()

    def changed_since(self, moment: int) -> bool:
        for file in [
            *map(str, self.other_inputs),
            *(os.path.join(self.root, path) for path in self.paths),
        ]:
            if os.path.exists(file) and os.stat(file).st_ctime_ns > moment:
                return True
        return False


@contextmanager
def staged(
    path: Path, force: bool, own_files: Collection[str] = (), job: Job | None = None
) -> Iterator[Path]:
    """Yield a stand-in for `path`. On success it, and any files written beside it, move there.

    With a `job`, an unfinished run's files are still in and beside the stand-in's folder.
    """
    final = Path(os.path.realpath(path))
    check_free(path, force, own_files)
    with _scratch_for(final, job) as scratch:
        stand_in = scratch / "new" / final.name
        stand_in.parent.mkdir(exist_ok=True)
        yield stand_in
        companions = [other for other in stand_in.parent.iterdir() if other != stand_in]
        for new in [*companions, stand_in]:
            check_free(final.with_name(new.name), force, own_files)
        for file in stand_in.parent.rglob("*"):
            if file.is_file():
                with open(file, "r+b") as opened:
                    os.fsync(opened.fileno())
        for companion in companions:
            companion.replace(final.with_name(companion.name))
        if final.is_dir():
            final.rename(scratch / "old")
        stand_in.replace(final)


@contextmanager
def _scratch_for(path: Path, job: Job | None) -> Iterator[Path]:
    """Always under one name, so that the next run finds what a killed one left."""
    holder = path.with_name(f".{path.name}.partial")
    made = [folder for folder in holder.parents if not folder.exists()]
    holder.mkdir(parents=True, exist_ok=True)
    scratch, key, keep = holder / "work", holder / "work/job", False
    with open(holder / "lock", "w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InputError(
                f"{path} is being written already. Wait, or choose another name."
            ) from None
        try:
            if (scratch / "old").exists() and not path.exists():  # Killed between two renames.
                (scratch / "old").rename(path)
            is_same = job and key.exists() and key.read_text() == job.key()
            if not (job and is_same) or job.changed_since(key.stat().st_mtime_ns):
                shutil.rmtree(scratch, ignore_errors=True)
                scratch.mkdir()
                key.write_text(job.key() if job else "")
            yield scratch
        except BaseException as error:
            is_bad_input = isinstance(error, InputError) and not isinstance(error, OutOfMemory)
            keep = job is not None and not is_bad_input
            if isinstance(error, OSError) and error.errno in (
                errno.ENOSPC,
                errno.EFBIG,
                errno.EDQUOT,
            ):
                advice = f" The same command resumes from {holder}." * keep
                raise OSError(f"cannot write {path}: {os.strerror(error.errno)}.{advice}") from None
            raise
        finally:
            if not keep:
                shutil.rmtree(holder)
                with suppress(OSError):
                    for folder in made:
                        folder.rmdir()
