"""What the options `draw` and `report` of identify and cluster stand for."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Sequence

from face_io.calls import option
from face_io.errors import ArgumentError
from face_io.writing.ownership import check_free_for_text
from face_io.writing.staging import staged
from facecaffe.recognition.photos.sightings import Sighting
from facecaffe.recognition.showing.drawn_folder import DrawnFolder


class Showing:
    """The folder of drawn photos and the HTML page that a caller asked for. Either may be None.

    Make it before the work starts, so that a name that is taken costs nothing. `frame_rate` is
    that at which the videos were sampled.
    """

    def __init__(
        self, draw: Path | None, report: Path | None, force: bool, frame_rate: float = 1
    ) -> None:
        if draw and report and os.path.realpath(draw) == os.path.realpath(report):
            raise ArgumentError(f"{option('draw')} and {option('report')} are both {draw}")
        if report:
            check_free_for_text(report, force)
        self._folder = DrawnFolder(draw, force) if draw else None
        self._report = report
        self._force = force
        self._frame_rate = frame_rate

    def write(self, sightings: Sequence[Sighting], remarks: Sequence[str] = ()) -> list[str]:
        """Write both, and return notes on that. `remarks` are sentences for the top of the page.

        Call it before writing other outputs, which the user may have put into the drawn folder.
        """
        notes = []
        if self._folder:
            notes += self._folder.write(sightings, self._frame_rate)
        if self._report:
            from facecaffe.recognition.showing.page import as_html  # Jinja is slow to import.

            page = as_html(sightings, remarks, self._report.parent, self._frame_rate)
            with staged(self._report, self._force) as new:
                new.write_text(page, encoding="utf-8", errors="replace")
            notes.append(f"{self._report} shows the people who were found")
        return notes
