"""From what the user names, a folder or a solver, to the records of runs."""

from __future__ import annotations

import os
from pathlib import Path
from typing import NamedTuple, Sequence

from caffe.proto import caffe_pb2
from face_io.errors import InputError, MissingFile
from face_io.inputs import note_input
from face_io.models import prototxt
from face_io.models.extras import as_input_errors
from facecaffe_files import run_record
from facecaffe_files.run_record import Entry
from facecaffe_files.snapshot_names import RECORD_ENDING, Prefix, prefix_of_snapshot

_WHO_RECORDS = (
    "Only `facecaffe train` and our own `caffe train` keep one, and not stock Caffe's command or a "
    "pycaffe script. plot_log draws such a run from its log."
)


class RecordedRun(NamedTuple):
    name: str
    record: Path
    entries: list[Entry]


def read_runs(named: Sequence[Path]) -> list[RecordedRun]:
    """Read each run once, in the order in which they are named."""
    records: dict[Path, Path] = {}
    for path in named:
        for record in _records_of(path):
            records.setdefault(record.resolve(), record)
    runs = []
    for record in records.values():
        note_input(record)
        with as_input_errors():
            runs.append(RecordedRun(_name_of(record), record, run_record.read(record)))
    return runs


def _records_of(path: Path) -> list[Path]:
    if path.is_dir():
        return _records_under(path)
    if not path.exists():
        raise MissingFile(f"{path} does not exist. Give a run's folder, solver or record.")
    if path.suffix == ".jsonl":
        return [path]
    prefix = prefix_of_snapshot(path) or _prefix_in_solver(path)
    if prefix.record.is_file():
        return [prefix.record]
    if prefix.folder.is_dir() and prefix.snapshot_files():
        raise InputError(f"the run of {path} has snapshots, but no record. {_WHO_RECORDS}")
    raise MissingFile(
        f"{prefix.record} is not there as seen from {os.getcwd()}. Has {path} been trained, and "
        "from this folder? You can also give the folder of its snapshots."
    )


def _prefix_in_solver(path: Path) -> Prefix:
    try:
        param = prototxt.parse(prototxt.read_text(path), caffe_pb2.SolverParameter(), path)
    except InputError:
        raise InputError(
            f"{path} is no solver, nor a run's {RECORD_ENDING}. For a log, use plot_log."
        ) from None
    return Prefix(param.snapshot_prefix)


def _records_under(folder: Path) -> list[Path]:
    """Return the folder's own records, or else those of the nearest folders below it."""
    levels = ["", "*/", "*/*/"]
    for level in levels:
        records = sorted(folder.glob(f"{level}*{RECORD_ENDING}"))
        if records:
            return records
    if any(any(folder.glob(f"{level}*.caffemodel*")) for level in levels):
        raise InputError(f"{folder} has weights, but no record of a run. {_WHO_RECORDS}")
    raise InputError(f"{folder} has no record of a run. `facecaffe train` writes one as it trains.")


def _name_of(record: Path) -> str:
    """Return the run's folder or, where that does not tell it from others, its prefix."""
    if not record.name.endswith(RECORD_ENDING):
        return str(record)
    is_alone = len(list(record.parent.glob(f"*{RECORD_ENDING}"))) == 1
    return str(record.parent) if is_alone else str(record)[: -len(RECORD_ENDING)]
