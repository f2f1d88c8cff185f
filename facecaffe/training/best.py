"""The weights that did best in a run's checks."""

from __future__ import annotations

import math
from pathlib import Path
from typing import Any, Sequence

from face_io.errors import InputError
from facecaffe.training.saving import needs_h5, save_weights
from facecaffe.training.watching import BALANCED, Check
from facecaffe_files import best_record
from facecaffe_files.best_record import BestRecord
from facecaffe_files.snapshot_writer import SnapshotWriter
from facecaffe_files.versioned import BadFile
from facecaffe_files.whole import whole_file


class BestWeights:
    def __init__(
        self, writer: SnapshotWriter, net: Any, loaded_notes: Sequence[bytes] = ()
    ) -> None:
        self._writer = writer
        self._loaded_notes = loaded_notes
        self._record_file = writer.prefix.best_record
        self.file: Path = writer.prefix.best_weights(needs_h5(net))
        self.record: BestRecord | None = None
        self.checks_since = 0

    def resume(self, measure: str) -> None:
        """Go on from the best so far, if it is this run's and was judged in the same way."""
        if not (self._writer.stays(self._record_file) and self._writer.stays(self.file)):
            return
        try:
            record = best_record.read(self._record_file)
        except BadFile as error:
            raise InputError(
                f"{str(error).rstrip('.')}. Without that file, the run resumes with a new best."
            ) from None
        if record.measure == measure or (record.measure is None and measure != BALANCED):
            self.record = record

    def consider(self, check: Check, net: Any, iteration: int) -> None:
        score_to_beat = self.record.score if self.record else -math.inf
        if not check.score > score_to_beat:  # NaN is no gain either.
            self.checks_since += 1
            return
        if not self.record:
            self._writer.make_room(self._writer.prefix.best_files())
        self._writer.make_room()
        self.record = BestRecord(iteration, check.score, check.measure)
        self.checks_since = 0
        save_weights(net, self.file, self._loaded_notes)
        with whole_file(self._record_file) as partial:
            partial.write_text(self.record.text(), "utf-8")
