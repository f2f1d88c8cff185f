"""Keeping the record of a run while it trains."""

from __future__ import annotations

import time
from pathlib import Path
from typing import Any, Callable, Mapping

from facecaffe_files import run_record
from facecaffe_files.event_files import EventFile
from facecaffe_files.rates import rate_at
from facecaffe_files.run_record import CHECK, END, START, STEPS, Entry, figure
from facecaffe_files.snapshot_names import prefix_of_snapshot
from facecaffe_files.snapshot_writer import FileName, Say, SnapshotWriter
from facecaffe_files.versioned import BadFile
from facecaffe_files.whole import whole_file

_POINTS_IN_A_CURVE = 200
_LONGEST_INTERVAL = 100


class RunRecorder:
    """Writes PREFIX_record.jsonl and the run's events for TensorBoard. Use it in a `with` block.

    It writes nothing until a step has been made, so a run that cannot start leaves an earlier one
    in its place. Tell the writer beforehand how the run starts.

    Attributes:
        entries: The run's history so far, with what it inherits from before a resume.
    """

    def __init__(
        self,
        writer: SnapshotWriter,
        param: Any,
        outputs: Callable[[], Mapping[str, float]],
        say: Say,
    ) -> None:
        """`param` is the SolverParameter. `outputs` gives those of the net's latest pass."""
        self._writer = writer
        self._param = param
        self._outputs = outputs
        self._say = say
        self._interval = max(1, min(_LONGEST_INTERVAL, param.max_iter // _POINTS_IN_A_CURVE))
        self.entries: list[Entry] = []
        self._step = 0
        self._clock_start = time.monotonic()
        self._losses: list[Any] = []  # Those of the steps that no entry covers yet.
        self._unreadable: list[Path] = []
        self._events: EventFile | None = None  # It is there while files are being written.
        self._has_stepped = False

    def start(self, step: int, settings: Mapping[str, Any], state: FileName | None) -> None:
        """Note the settings. A run that resumes from `state` inherits the history up to there."""
        self._step = step
        if state:
            self.entries = [entry for entry in self._history_of(state) if entry["step"] <= step]
        seconds_so_far = self.entries[-1]["seconds"] if self.entries else 0
        self._clock_start = time.monotonic() - seconds_so_far
        self._add(START, settings=settings)

    def _history_of(self, state: FileName) -> list[Entry]:
        prefix = prefix_of_snapshot(Path(state))
        if not prefix or not prefix.record.is_file():
            return []
        try:
            return run_record.read(prefix.record)
        except (BadFile, OSError) as error:
            self._say(f"The record starts anew at iteration {self._step}, since {error}")
            self._unreadable = [self._writer.prefix.record]
            return []

    def step(self, step: int, loss: Any) -> None:
        """Note a step's loss. It may be a tensor, which is read only when an entry is due."""
        self._step = step
        self._losses.append(loss)
        if not self._has_stepped:
            self._has_stepped = True
            self._begin_writing()
        if step % self._interval == 0:
            self._add_steps()

    def check(
        self,
        name: str,
        watched: str,
        measure: str,
        figures: Mapping[str, float],
        best_step: int | None = None,
    ) -> None:
        """Note how the present weights did on the set of that name, unless that is known.

        `watched` names the figure that counts, and `measure` says what it can be compared with.
        `best_step` is that of the best weights so far, where they are kept.
        """
        for entry in reversed(self.entries):
            if entry["step"] < self._step:
                break
            if entry["kind"] == CHECK and entry["set"] == name:
                return
        self._add_steps()
        finite = {key: figure(value) for key, value in figures.items()}
        self._add(
            CHECK, set=name, watched=watched, measure=measure, figures=finite, best_step=best_step
        )

    def end(self, reason: str) -> None:
        """Note why the run has ended. Only the first reason counts."""
        if self._has_stepped and self.entries[-1]["kind"] != END:
            self._add_steps()
            self._add(END, reason=reason)

    def __enter__(self) -> RunRecorder:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if error is None:
            return
        self._losses.clear()  # The net may be in no state to be asked for its outputs.
        self.end(f"error: {error}" if isinstance(error, Exception) else "interruption")

    def _add_steps(self) -> None:
        if not self._losses:
            return
        mean_loss = float(sum(self._losses)) / len(self._losses)
        self._losses.clear()
        self._add(
            STEPS,
            loss=figure(mean_loss),
            rate=figure(rate_at(self._param, self._step - 1)),
            outputs={name: figure(value) for name, value in self._outputs().items()},
        )

    def _add(self, kind: str, **fields: Any) -> None:
        seconds = round(time.monotonic() - self._clock_start, 3)
        now = round(time.time(), 3)
        entry = {"kind": kind, "step": self._step, "seconds": seconds, "time": now, **fields}
        self.entries.append(entry)
        if not self._events:
            return
        try:
            # Each entry is handed to the system at once, so that a kill loses none.
            with self._writer.prefix.record.open("ab") as file:
                file.write(run_record.line_of(entry))
            self._events.append([entry])
        except OSError as error:
            self._give_up(error)

    def _begin_writing(self) -> None:
        prefix = self._writer.prefix
        self._writer.make_room(self._unreadable)
        try:
            with whole_file(prefix.record) as partial:
                partial.write_bytes(b"".join(map(run_record.line_of, self.entries)))
            self._events = EventFile(prefix.events, self.entries)
        except OSError as error:
            self._give_up(error)

    def _give_up(self, error: OSError) -> None:
        """Weights without a record beat no weights."""
        self._events = None
        self._say(f"Training goes on, but its record ends at iteration {self._step}: {error}")
