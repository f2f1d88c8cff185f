"""The weights that did best in a run's checks."""

from __future__ import annotations

import math
from pathlib import Path
from typing import Any, Sequence

from face_io.errors import InputError
from facecaffe.training.driver.results import TrainingCheck
from facecaffe.training.driver.saving import needs_h5, save_weights
from facecaffe.training.driver.watching import BALANCED
from facecaffe_files import best_record
from facecaffe_files.best_record import BestRecord
from facecaffe_files.snapshot_writer import SnapshotWriter
from facecaffe_files.versioned import BadFile
from facecaffe_files.whole import whole_file


class BestWeights:
    """Keeps PREFIX_best.caffemodel, and beside it a record of how good those weights are."""

    def __init__(self, writer: SnapshotWriter, net: Any, loaded_notes: Sequence[bytes]) -> None:
        """`loaded_notes` are those of the caffemodel that the run started from."""
        self._writer = writer
        self._loaded_notes = loaded_notes
        self._record_file = writer.prefix.best_record
        self.file: Path = writer.prefix.best_weights(needs_h5(net))
        self.record: BestRecord | None = None  # It is None until this run has best weights.
        self.checks_without_gain = 0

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
        # The first release did not record its measure, and it knew no balanced accuracy.
        may_be_the_same = record.measure is None and measure != BALANCED
        if record.measure == measure or may_be_the_same:
            self.record = record

    def consider(self, check: TrainingCheck, net: Any) -> None:
        """Save the net's weights if they did better in this check than any before."""
        score_to_beat = self.record.score if self.record else -math.inf
        if math.isnan(check.score) or check.score <= score_to_beat:
            self.checks_without_gain += 1
            return
        if not self.record:  # Any best weights that are there belong to another run.
            self._writer.make_room(self._writer.prefix.best_files())
        self._writer.make_room()
        self.record = BestRecord(check.step, check.score, check.measure)
        self.checks_without_gain = 0
        save_weights(net, self.file, self._loaded_notes)
        with whole_file(self._record_file) as partial:
            partial.write_text(self.record.text(), "utf-8")
