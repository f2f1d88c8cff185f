"""The list of every file that a tool has put into a folder, and of what each was made from."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any, NamedTuple

from face_io.writing.append_log import LINES, AppendLog

LEDGER = ".written.jsonl"


class Entry(NamedTuple):
    """What is known of one file."""

    mark: str  # Of its content, from `digests.content_mark`.
    origin: str = ""  # Of its inputs, from `digests.origin_of`.
    note: Any = None  # The tool's own, in the types of JSON.


class Ledger:
    """A line of JSON for each entry, appended before its file appears.

    `entries` has the last for each name. A change that is made there is stored by `rewrite`.
    """

    def __init__(self, folder: Path) -> None:
        self._log = AppendLog(folder / LEDGER, LINES)
        self.entries: dict[str, Entry] = {}
        for line in self._log:
            try:
                name, *fields = json.loads(line)
                self.entries[name] = Entry(*fields)
            except (ValueError, TypeError):
                continue  # Its file then counts as somebody else's, which is safe.

    def add(self, name: str, entry: Entry) -> None:
        self._log.append(_line(name, entry))
        self.entries[name] = entry

    def rewrite(self) -> None:
        """Store the entries as they are now, without the lines that no longer count."""
        self._log.rewrite(_line(name, entry) for name, entry in self.entries.items())

    def close(self) -> None:
        self._log.close()


def _line(name: str, entry: Entry) -> bytes:
    return json.dumps([name, *entry], separators=(",", ":")).encode()
