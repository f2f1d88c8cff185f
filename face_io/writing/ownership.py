"""Which files a tool may replace: the one that the user names, and those that it recorded.

An output of several files has a hidden record of them, inside its folder or beside its main file.
"""

from __future__ import annotations

import itertools
import json
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Iterable, Mapping, Sequence

from face_io import inputs
from face_io.digests import file_mark
from face_io.errors import InputError, first_few
from face_io.versions import read_versioned_json

FORMAT_VERSION = 1
RECORD = ".written.json"
DESKTOP_FILES = (".DS_Store", "Thumbs.db", "desktop.ini")  # A file manager makes them anew.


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
    return output / RECORD if output.is_dir() else output.with_name(f".{output.name}{RECORD}")


def recorded_facts(output: Path) -> dict[str, Any]:
    record = read_versioned_json(record_of(Path(os.path.realpath(output))), FORMAT_VERSION)
    return record.get("facts", {}) if record else {}


def write_record(record: Path, files: Iterable[Path], facts: Mapping[str, Any]) -> None:
    """A name may come twice, as the old file and the new, since a kill may leave either."""
    marks = [[file.name, file_mark(file)] for file in files]
    record.write_text(
        json.dumps({"format_version": FORMAT_VERSION, "files": marks, "facts": facts})
    )


def own_files(output: Path, layout: Layout) -> list[Path]:
    """What an earlier run wrote for this output, and nobody has changed since."""
    folder = output if output.is_dir() else output.parent
    record = read_versioned_json(record_of(output), FORMAT_VERSION)
    if record is None:
        return _unrecorded_files(output, layout)
    marks = [(folder / Path(name).name, mark) for name, mark in record["files"]]
    return sorted({file for file, mark in marks if file.is_file() and file_mark(file) == mark})


def _unrecorded_files(output: Path, layout: Layout) -> list[Path]:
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
    """For a file that --force is to replace, but that is not ours. Returns its new name."""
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
    if output.is_dir():
        if output.samefile("."):
            raise InputError(
                f"{path} is the working folder, which cannot be replaced. Name a new one."
            )
        ignored = (RECORD, *DESKTOP_FILES, *layout.volatile)
        taken = [file for file in sorted(output.iterdir()) if file.name not in ignored]
        named = []
    elif path.exists() and not path.is_file():
        raise InputError(f"{path} is a device or a pipe. Give the name of a file.")
    else:
        files = [output, *_companions(output, layout.beside), *companions]
        taken = [file for file in dict.fromkeys(files) if os.path.lexists(file)]
        named = [output] if layout.named and not layout.inside else []
    for file in taken:
        inputs.note_output(file)
    unnamed = [file for file in taken if file not in named]
    own = own_files(output, layout) if unnamed else []
    foreign = [file.name for file in unnamed if file not in own]
    if foreign and output.is_dir():
        raise InputError(
            f"{path} is a folder that holds other files ({first_few(foreign)}): this tool did not "
            "write them, or they were changed since. Move them, or choose another name."
        )
    if foreign:
        raise InputError(
            f"writing {path} would replace {first_few(foreign)}, which this tool did not write, or "
            "which was changed since. Move that away, or choose another name."
        )
    if taken and not force:
        shown = path if output.exists() else taken[0]
        raise InputError(f"{shown} exists. Choose another name, or replace it with --force.")
