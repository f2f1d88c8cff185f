"""Which files a tool may replace: the one that the user names, and those that it recorded.

An output of several files has a hidden record of them, inside its folder or beside its main file.
"""

from __future__ import annotations

import itertools
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Iterable, Mapping, Sequence

from face_io import inputs
from face_io.calls import option
from face_io.digests import file_mark
from face_io.errors import InputError, OutputExists, first_few
from face_io.versions import read_versioned_json
from facecaffe_files import versioned

FORMAT_VERSION = 1
RECORD = ".written.json"
DESKTOP_FILES = (".DS_Store", "Thumbs.db", "desktop.ini")  # A file manager makes them anew.
_BYTES_THAT_TELL = 1024


@dataclass(frozen=True)
class Layout:
    """An output's files: names `inside` its folder, or endings of companions `beside` its file.

    An output from before records were kept counts as ours only if it has them all.
    """

    inside: Sequence[str] = ()
    beside: Sequence[str] = ()
    optional: Sequence[str] = ()  # Further names or endings, which it may lack.
    volatile: Sequence[str] = ()  # Inside the folder, and rewritten by whoever reads it.
    named: bool = True  # False where the tool, and not the user, chose the main file's name.


ONE_FILE = Layout()


def record_of(output: Path) -> Path:
    """Where the record of that output's files is, or would be."""
    if output.is_dir():
        return output / RECORD
    return output.with_name(f".{output.name}{RECORD}")


def recorded_facts(output: Path) -> dict[str, Any]:
    """The `facts` that an output was staged with. There are none if it has no record."""
    record = read_versioned_json(record_of(Path(os.path.realpath(output))), FORMAT_VERSION)
    return record.get("facts", {}) if record else {}


def write_record(record: Path, files: Iterable[Path], facts: Mapping[str, Any]) -> None:
    """Record these files. A name may come twice, as old and new, since a kill may leave either."""
    marks = [[file.name, file_mark(file)] for file in files]
    record.write_text(versioned.dumps({"files": marks, "facts": facts}, FORMAT_VERSION))


def own_files(output: Path, layout: Layout) -> list[Path]:
    """What an earlier run wrote for this output, and nobody has changed since."""
    folder = output if output.is_dir() else output.parent
    record = read_versioned_json(record_of(output), FORMAT_VERSION)
    if record is None:
        return _unrecorded_files(output, layout)
    unchanged = set()
    for name, mark in record["files"]:
        file = folder / Path(name).name
        if file.is_file() and file_mark(file) == mark:
            unchanged.add(file)
    return sorted(unchanged)


def _unrecorded_files(output: Path, layout: Layout) -> list[Path]:
    """The files of an output from before records were kept, if it has all that it needs."""
    if output.is_dir():
        needed = [output / name for name in layout.inside]
        optional = [output / name for name in layout.optional]
    else:
        needed = [output, *_companions(output, layout.beside)] if layout.beside else []
        optional = _companions(output, layout.optional)
    if needed and all(file.is_file() for file in needed):
        return [file for file in [*needed, *optional] if file.is_file()]
    return []


def set_aside(file: Path) -> Path:
    """Rename to NAME.kept1, or a later number, what is in the way but not ours. Returns that."""
    inputs.note_output(file)
    names = (file.with_name(f"{file.name}.kept{number}") for number in itertools.count(1))
    kept = next(name for name in names if not os.path.lexists(name))
    file.rename(kept)
    inputs.forget_output(file)
    return kept


def _companions(output: Path, endings: Sequence[str]) -> list[Path]:
    return [output.with_name(output.name + ending) for ending in endings]


def check_free(
    path: Path, force: bool, layout: Layout = ONE_FILE, companions: Sequence[Path] = ()
) -> None:
    """Raise unless the output may be written. `companions` adds to those of the layout."""
    output = Path(os.path.realpath(path))
    inputs.note_plan(output, [output, *_companions(output, layout.beside), *companions])
    taken = _files_in_the_way(path, output, layout, companions)
    for file in taken:
        inputs.note_output(file)
    _refuse_foreign(path, output, layout, taken)
    if taken and not force:
        shown = path if output.exists() else taken[0]
        raise OutputExists(
            f"{shown} exists. Choose another name, or replace it with {option('force', True)}."
        )


def check_free_for_text(path: Path, force: bool) -> None:
    """As `check_free`, but a text replaces no photo, video or database, even with `force`.

    A flag whose file is forgotten takes the first photo of the pattern that follows it.
    """
    if path.is_file():
        with open(path, "rb") as file:
            is_binary = b"\0" in file.read(_BYTES_THAT_TELL)
        if is_binary:
            raise OutputExists(f"{path} exists, and is no text file. Choose another name.")
    check_free(path, force)


def _files_in_the_way(
    path: Path, output: Path, layout: Layout, companions: Sequence[Path]
) -> list[Path]:
    """The files that writing would replace. `output` is where the user's `path` leads."""
    if output.is_dir():
        if output.samefile("."):
            raise OutputExists(
                f"{path} is the working folder, which cannot be replaced. Name a new one."
            )
        ignored = (RECORD, *DESKTOP_FILES, *layout.volatile)
        return [file for file in sorted(output.iterdir()) if file.name not in ignored]
    if path.exists() and not path.is_file():
        raise InputError(f"{path} is a device or a pipe. Give the name of a file.")
    files = dict.fromkeys([output, *_companions(output, layout.beside), *companions])
    return [file for file in files if os.path.lexists(file)]


def _refuse_foreign(path: Path, output: Path, layout: Layout, taken: Sequence[Path]) -> None:
    """Even `force` replaces only the one file that the user named, and those that we wrote."""
    if layout.named and not layout.inside:
        taken = [file for file in taken if file != output]
    if not taken:
        return
    own = own_files(output, layout)
    foreign = [file.name for file in taken if file not in own]
    if foreign and output.is_dir():
        raise OutputExists(
            f"{path} is a folder that holds other files ({first_few(foreign)}): this tool did not "
            "write them, or they were changed since. Move them, or choose another name."
        )
    if foreign:
        raise OutputExists(
            f"writing {path} would replace {first_few(foreign)}, which this tool did not write, or "
            "which was changed since. Move that away, or choose another name."
        )
