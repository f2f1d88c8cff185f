"""An evaluation's figures as JSON and CSV files."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any, Mapping, Sequence

from face_io.provenance.overlap import Overlaps
from face_io.text.tables import open_table, write_rows
from face_io.writing.staging import check_free, staged


class ResultFiles:
    """Made before the work starts, so that a name that is taken costs nothing."""

    def __init__(
        self,
        json_file: Path | None,
        csv_file: Path | None,
        force: bool,
        overlaps: Overlaps | None = None,
    ) -> None:
        self.json_file, self.csv_file, self.force = json_file, csv_file, force
        self._overlaps = overlaps
        for path in filter(None, (json_file, csv_file)):
            check_free(path, force)

    def write(self, content: Any, records: Sequence[Mapping[str, Any]]) -> None:
        if self._overlaps and self._overlaps.found:
            records = [{**record, "overlap": "allowed"} for record in records]
        if self.json_file:
            with staged(self.json_file, self.force) as new:
                new.write_text(json.dumps(content, indent=2) + "\n")
        if self.csv_file:
            rows = [list(records[0]), *(list(record.values()) for record in records)]
            write_table(self.csv_file, rows, self.force)


def write_table(path: Path, rows: Sequence[Sequence[Any]], force: bool) -> None:
    with staged(path, force) as new, open_table(new) as table:
        write_rows(table, rows)
