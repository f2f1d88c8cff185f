"""PREFIX_record.jsonl: a run's settings and history, as a JSON object on each line.

docs/formats.md describes the entries. A figure that is not finite is null, as JSON has no NaN.
"""

from __future__ import annotations

import json
import math
import os
from pathlib import Path
from typing import Any, Dict, Iterator

from facecaffe_files import versioned
from facecaffe_files.versioned import BadFile

FORMAT_VERSION = 1

START = "start"  # The run started, or was resumed, with these settings.
STEPS = "steps"  # It trained up to this step.
CHECK = "check"  # The weights of this step were judged on one set.
END = "end"

TEST_NET = "test net"  # This is the set of a check that ran the solver's own test net.

Entry = Dict[str, Any]

# The types that JSON may give each field. They are compared exactly, so that `true` is no number.
_NUMBER: tuple[type, ...] = (int, float)
_FIGURE = (*_NUMBER, type(None))
_FIELDS_OF_ALL: dict[str, tuple[type, ...]] = {"step": (int,), "time": _NUMBER, "seconds": _NUMBER}
_FIELDS: dict[str, dict[str, tuple[type, ...]]] = {
    START: {"settings": (dict,)},
    STEPS: {"loss": _FIGURE, "rate": _FIGURE, "outputs": (dict,)},
    CHECK: {
        "set": (str,),
        "watched": (str,),
        "measure": (str,),
        "figures": (dict,),
        "best_step": (int, type(None)),
    },
    END: {"reason": (str,)},
}
_LONGEST_LINE = 64 << 20


def line_of(entry: Entry) -> bytes:
    """Return an entry's line. Each start has the version, since a later release may resume."""
    if entry["kind"] == START:
        entry = {"format_version": FORMAT_VERSION, **entry}
    return f"{json.dumps(entry, default=os.fsdecode)}\n".encode()


def figure(value: float) -> float | None:
    """Return a number as an entry holds it: with float32's digits, and None if it is not finite."""
    return float(f"{value:.7g}") if math.isfinite(value) else None


def read(path: Path) -> list[Entry]:
    """Return a record's entries, less a last one that a kill has cut off.

    Raises BadFile if it is damaged or comes from a newer release.
    """
    entries: list[Entry] = []
    for number, line in enumerate(_lines(path), 1):
        place = f"{path}, line {number}"
        try:
            entry = json.loads(line, parse_constant=lambda _: None)
        except (ValueError, RecursionError):
            if entries and not line.endswith(b"\n"):
                break
            entry = None
        if not line.strip():
            continue
        if not entries and not (isinstance(entry, dict) and "format_version" in entry):
            break
        entries.append(_checked(entry, place))
    if not entries or entries[0]["kind"] != START:
        raise BadFile(f"{path} is not the record of a run, or its first line is damaged")
    return entries


def _lines(path: Path) -> Iterator[bytes]:
    with path.open("rb") as file:
        yield from iter(lambda: file.readline(_LONGEST_LINE), b"")


def _checked(entry: Any, place: str) -> Entry:
    remedy = "Mend or delete that line."
    if not isinstance(entry, dict):
        raise BadFile(f"{place} is damaged (it is no JSON object). {remedy}")
    if "format_version" in entry:
        versioned.check_version(entry.pop("format_version"), FORMAT_VERSION, place)
    kind = entry.get("kind")
    if not isinstance(kind, str) or kind not in _FIELDS:
        raise BadFile(f"{place} is damaged (its kind is {kind!r}). {remedy}")
    for name, allowed in {**_FIELDS_OF_ALL, **_FIELDS[kind]}.items():
        if name not in entry or type(entry[name]) not in allowed:
            raise BadFile(f"{place} is damaged (its {name} is {entry.get(name)!r}). {remedy}")
    if entry["step"] < 0:
        raise BadFile(f"{place} is damaged (its step is {entry['step']}). {remedy}")
    for name, value in _named_figures(entry).items():
        if type(value) not in _FIGURE:
            raise BadFile(f"{place} is damaged (its {name} is {value!r}). {remedy}")
    return entry


def _named_figures(entry: Entry) -> dict[str, Any]:
    if entry["kind"] == STEPS:
        return {**entry["outputs"], "loss": entry["loss"], "rate": entry["rate"]}
    return dict(entry["figures"]) if entry["kind"] == CHECK else {}


def figures_of(entry: Entry) -> dict[str, float]:
    """Return the finite figures of an entry of any kind, by name."""
    return {name: value for name, value in _named_figures(entry).items() if value is not None}


def of_kind(entries: list[Entry], kind: str) -> list[Entry]:
    return [entry for entry in entries if entry["kind"] == kind]
