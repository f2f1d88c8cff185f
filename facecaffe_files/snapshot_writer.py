"""The rule for a snapshot prefix: one process writes it, and destroys nothing of an earlier run.

Earlier files move, under their own names, into a new folder `earlier-run-N` beside them. They move
only when the first new file is about to be written, so a run that fails sooner changes nothing.
For a command, that file is the run's record, which follows the first step.
"""

from __future__ import annotations

import math
import os
import re
import shutil
import weakref
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Callable, Iterable, Iterator, Sequence, Union

from facecaffe_files import best_record
from facecaffe_files.locks import sole_writer
from facecaffe_files.snapshot_names import Prefix, is_solver_state
from facecaffe_files.versioned import BadFile

FileName = Union[str, Path]
Say = Callable[[str], None]

_ASIDE = "earlier-run-"


class SnapshotWriter:
    """Holds a prefix until it is closed or dropped. Get it from `writer_of` or `writing`.

    A command calls `start_afresh` or `resume`, and `make_room` then moves every file that is not of
    its run. A script calls neither, and may read any name at any time, so for a script only a file
    that would be overwritten moves. `say` is called with a sentence whenever files have moved.
    """

    def __init__(self, prefix: Prefix, say: Say) -> None:
        self.prefix = prefix
        self._say = say
        self._to_move: list[Path] = []
        self._to_copy: list[Path] = []
        self._copied_versions: list[os.stat_result] = []
        self._aside: Path | None = None
        _make_folder(prefix.folder)
        lock = ExitStack()
        lock.enter_context(sole_writer(_lock_name(prefix)))
        self.close = weakref.finalize(self, _unlock, lock, os.getpid())

    def start_afresh(self, needed: Iterable[FileName] = ()) -> None:
        """Plan to move all files of the prefix aside.

        Files that the run has `needed`, such as its starting weights, are copied instead, so that
        the same command still finds them.
        """
        prefix = self.prefix
        self._plan([*prefix.snapshot_files(), *prefix.best_files(), *prefix.record_files()], needed)

    def resume(self, state: FileName, needed: Iterable[FileName] = ()) -> None:
        """Plan to move aside the snapshots that are later than this solver state.

        If the state is not one of this prefix, the run counts as a fresh one.
        """
        iterations = self.prefix.snapshot_files()
        own_state = next((file for file in iterations if _is_among(file, [state])), None)
        if own_state is None:
            self.start_afresh(needed)
            return
        resumed_at = iterations[own_state]
        later = [file for file, iteration in iterations.items() if iteration > resumed_at]
        # Later weights without a state are the remains of a snapshot that was cut short.
        if not any(is_solver_state(file) for file in later):
            return
        best = self.prefix.best_files()
        best_belongs_to_both_runs = self._best_iteration() <= resumed_at
        records = self.prefix.record_files()  # They tell of both runs, up to where those part.
        shared = [*records, *best] if best_belongs_to_both_runs else records
        self._plan([*later, *best, *records], shared)

    def _best_iteration(self) -> float:
        """Return the iteration of the best weights, or infinity if there is no sound record."""
        try:
            return best_record.read(self.prefix.best_record).iteration
        except (BadFile, FileNotFoundError):
            return math.inf

    def _plan(self, files: Sequence[Path], needed: Iterable[FileName]) -> None:
        needed = list(needed)
        self._to_copy = [file for file in files if _is_among(file, needed)]
        self._to_move = [file for file in files if file not in self._to_copy]

    def stays(self, file: FileName) -> bool:
        """Return whether that file is there, and belongs to this run."""
        return os.path.isfile(file) and Path(file) not in self._to_move

    def make_room(self, files: Iterable[FileName] = ()) -> Path | None:
        """Carry out the plan, and move aside any of `files` that would be overwritten.

        Call this before writing `files`, unless the same solver is only writing them again.
        Returns the folder into which it has put files, or None if there were none.
        """
        moved = [file for file in self._to_move if file.exists()]
        copied = [file for file in self._to_copy if file.exists()]
        for file in map(Path, files):
            if file.is_file() and file not in moved + copied and not self._has_copy(file):
                moved.append(file)
        if not moved and not copied:
            return None

        aside = self._folder_for(moved + copied)
        for file in copied:
            _copy(file, aside / file.name)
            self._copied_versions.append(file.stat())
        # States go first: one that stayed behind a kill might be resumed with other weights.
        for file in sorted(moved, key=is_solver_state, reverse=True):
            file.rename(aside / file.name)
        self._to_move = []
        self._to_copy = []
        self._say(f"Earlier files of {self.prefix.text} are kept in {aside}")
        return aside

    def _has_copy(self, file: Path) -> bool:
        """Return whether the file has been copied aside, and has not changed since."""
        now = file.stat()
        return any(
            os.path.samestat(now, then) and now.st_mtime_ns == then.st_mtime_ns
            for then in self._copied_versions
        )

    def _folder_for(self, files: Sequence[Path]) -> Path:
        """Return the folder that was last used, or a new one if a name is taken there."""
        if not self._aside or any((self._aside / file.name).exists() for file in files):
            self._aside = _new_aside_folder(self.prefix.folder)
        return self._aside


# The writers that are in use, by process id and by the real path of their lock.
_writers: weakref.WeakValueDictionary[tuple[int, str], SnapshotWriter]
_writers = weakref.WeakValueDictionary()


def _held(prefix: Prefix) -> SnapshotWriter | None:
    writer = _writers.get(_key(prefix))
    return writer if writer and writer.close.alive else None


def writer_of(prefix: Prefix, say: Say) -> SnapshotWriter:
    """Return the prefix's writer, which all solvers of this process share.

    Raises BeingWritten if another process holds the prefix.
    """
    writer = _held(prefix) or SnapshotWriter(prefix, say)
    _writers[_key(prefix)] = writer
    return writer


@contextmanager
def writing(prefix: Prefix, say: Say) -> Iterator[SnapshotWriter]:
    """Yield the prefix's writer, and close it afterwards unless it was already held before."""
    was_held = _held(prefix) is not None
    writer = writer_of(prefix, say)
    try:
        yield writer
    finally:
        if not was_held:
            writer.close()


def _lock_name(prefix: Prefix) -> Path:
    return Path(f"{prefix.text}_iter_N")


def _key(prefix: Prefix) -> tuple[int, str]:
    return os.getpid(), os.path.realpath(_lock_name(prefix))


def _unlock(lock: ExitStack, holder: int) -> None:
    if os.getpid() == holder:  # A forked child must not end its parent's hold.
        lock.close()


def _make_folder(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise BadFile(f"cannot create the snapshot folder {folder}: {error.strerror}") from None
    if not os.access(folder, os.W_OK):
        raise BadFile(f"cannot write to the snapshot folder {folder}; change snapshot_prefix")


def _new_aside_folder(parent: Path) -> Path:
    """Create earlier-run-N, with a number above all that are there."""
    matches = [re.fullmatch(f"{_ASIDE}([0-9]+)", name) for name in os.listdir(parent)]
    number = max((int(match[1]) for match in matches if match), default=0)
    while True:
        number += 1
        with suppress(FileExistsError):  # Another prefix may share the parent.
            folder = parent / f"{_ASIDE}{number}"
            folder.mkdir()
            return folder


def _copy(source: Path, target: Path) -> None:
    if source.is_dir():
        shutil.copytree(source, target)
    else:
        shutil.copy2(source, target)


def _is_among(file: Path, others: Iterable[FileName]) -> bool:
    return any(os.path.exists(other) and file.samefile(other) for other in others)
