"""What train returns, and what it gives to its callback."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Mapping, Sequence

import numpy as np

from face_io.results import Result
from facecaffe.training.driver.left_files import LeftFile
from facecaffe_files.run_record import TEST_NET


@dataclass(frozen=True, repr=False)
class TrainingCheck(Result):
    """How the weights of one step did on a set of pairs, or on the solver's test net.

    Attributes:
        step: The number of steps that the weights had been trained for.
        watched: The name of the figure by which the best weights are chosen.
        value: That figure. An accuracy is a share from 0 to 1.
        figures: All figures by name: `accuracy` and `stderr` for pairs, or else the mean of each
            output of the test net.
        score: What checks are ranked by. Higher is better, so a loss counts negatively.
        measure: What the score is of. Only scores of one measure can be compared.
        set: The name of what was checked on: a set as it was given, "held-out people" or
            "test net".
        others: The checks of the same weights on the run's further sets, which choose nothing.
    """

    step: int
    watched: str
    value: float
    figures: Mapping[str, float] = field(repr=False)
    score: float = field(repr=False)
    measure: str = field(repr=False)
    set: str = field(repr=False, default=TEST_NET)
    others: Sequence[TrainingCheck] = field(repr=False, default=())


@dataclass(frozen=True, repr=False)
class TrainingStep(Result):
    """Where a run stands after a step. train's callback gets one of these.

    Attributes:
        step: The number of steps done, which Caffe calls the iteration.
        max_iter: The step at which the run will end.
        loss: The total loss of this step's batch.
        smoothed_loss: Its moving average over about twenty steps.
        outputs: Each output of the training net that is one number, such as `center_loss`, by
            name and before its loss weight.
        check: The latest check, or None before the first. It is new if its `step` is this one.
        solver: The solver file.
    """

    step: int
    max_iter: int
    loss: float
    smoothed_loss: float
    outputs: Mapping[str, float] = field(repr=False)
    check: TrainingCheck | None
    solver: Path = field(repr=False)
    stop_was_called: bool = field(default=False, repr=False, compare=False)

    def stop(self) -> None:
        """Have the run snapshot and return, once the callback that got this step has returned.

        The callback's own value cannot say that: many calls that a lambda might make return True,
        such as a progress bar's `update`.
        """
        object.__setattr__(self, "stop_was_called", True)

    def rows(self) -> list[dict[str, Any]]:
        row: dict[str, Any] = {
            "solver": self.solver,
            "step": self.step,
            "loss": self.smoothed_loss,
        }
        for name, value in self.outputs.items():
            row[f"train_{name}"] = value
        if self.check and self.check.step == self.step:
            for name, value in self.check.figures.items():
                row[f"val_{name}"] = value
            for other in self.check.others:
                for name, value in other.figures.items():
                    row[f"val_{name} on {other.set}"] = value
        return [row]


@dataclass(frozen=True, repr=False)
class TrainingRun(Result):
    """What train did. Its rows are the history.

    A row has the `solver`, the `step` and the smoothed `loss`, each output of the training net
    as `train_NAME`, and each figure of the check as `val_NAME`, or for a further set as
    `val_NAME on SET`. With several solvers, the attributes describe the last that was trained, and
    `runs` and the rows cover them all.

    Training again in the same folder moves this run's files into earlier-run-N. The paths here
    follow them, and so never name a later run's weights.

    Attributes:
        weights: The caffemodel to use: `best_weights` if there are any, or else `last_weights`.
        best_weights: The caffemodel that did best in the checks, or None if there was nothing
            to check on, or the run ended before its first check.
        best_step: The step that those weights are from.
        last_weights: The caffemodel of the last snapshot.
        solverstate: That snapshot's state, from which train's `snapshot` resumes.
        step: The step that the run reached.
        ended_by: "max_iter", "patience" or "callback".
        loss: The smoothed loss at the end, or None if no step was left to do.
        check: The latest check, or None.
        scores: For each watched `set` and its `figure`, the value at the `start`, with the `best`
            weights and at the `last` check. These cover the run from before any resume.
        solver: The solver file.
        losses: The loss of each step of this call, as float32 of shape (steps,).
        history: A TrainingStep for every `every` steps, and for the last.
        earlier_runs: The runs of the solvers before this one.
        runs: Those and this one.
    """

    best_step: int | None
    step: int
    ended_by: str
    loss: float | None
    check: TrainingCheck | None
    scores: Sequence[Mapping[str, Any]] = field(repr=False)
    solver: Path = field(repr=False)
    losses: np.ndarray = field(repr=False, compare=False)
    history: Sequence[TrainingStep] = field(repr=False)
    left_best: LeftFile | None = field(repr=False)
    left_last: LeftFile = field(repr=False)
    left_state: LeftFile = field(repr=False)
    earlier_runs: Sequence[TrainingRun] = field(repr=False, default=())
    notes: Sequence[str] = ()

    @property
    def weights(self) -> Path:
        return self.best_weights or self.last_weights

    @property
    def best_weights(self) -> Path | None:
        return self.left_best.place_now() if self.left_best else None

    @property
    def last_weights(self) -> Path:
        return self.left_last.place_now()

    @property
    def solverstate(self) -> Path:
        return self.left_state.place_now()

    def _headline(self) -> dict[str, Any]:
        return {"weights": self.weights, "solverstate": self.solverstate, **super()._headline()}

    @property
    def runs(self) -> list[TrainingRun]:
        return [*self.earlier_runs, self]

    def rows(self) -> list[dict[str, Any]]:
        rows = []
        for run in self.runs:
            for step in run.history:
                rows += step.rows()
        return rows
