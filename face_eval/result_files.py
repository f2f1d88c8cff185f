"""An evaluation's figures as JSON and CSV files."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any, Mapping, Sequence

from face_io.provenance.overlap import Overlaps
from face_io.text.tables import open_table, write_rows
from face_io.writing.ownership import check_free_for_text
from face_io.writing.staging import staged


class ResultFiles:
    """The files that a caller asked for, either of which may be None.

    Make it before the work starts, so that a name that is taken costs nothing.
    """

    def __init__(
        self,
        json_file: Path | None,
        csv_file: Path | None,
        force: bool,
        overlaps: Overlaps | None = None,
    ) -> None:
        self.json_file = json_file
        self.csv_file = csv_file
        self.force = force
        self._overlaps = overlaps
        for path in (json_file, csv_file):
            if path:
                check_free_for_text(path, force)

    @property
    def are_wanted(self) -> bool:
        return bool(self.json_file or self.csv_file)

    def write(self, content: Any, records: Sequence[Mapping[str, Any]]) -> None:
        """`content` goes to the JSON file, and `records`, with the same keys each, to the CSV."""
        if self.json_file:
            with staged(self.json_file, self.force) as new, open(new, "w") as file:
                json.dump(content, file, indent=2)  # An album's records are too many for one text.
                file.write("\n")
        if self.csv_file:
            if self._overlaps and self._overlaps.found:
                records = [{**record, "overlap": "allowed"} for record in records]
            header = list(records[0]) if records else []
            rows = [list(record.values()) for record in records]
            write_table(self.csv_file, [header, *rows], self.force)


def write_table(path: Path, rows: Sequence[Sequence[Any]], force: bool) -> None:
    """Write a CSV file, which appears only when it is complete."""
    with staged(path, force) as new, open_table(new) as table:
        write_rows(table, rows)
