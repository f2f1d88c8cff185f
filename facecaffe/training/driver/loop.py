"""The steps of a run, and what happens between them: checks, the callback, and stopping."""

from __future__ import annotations

import enum

from face_io.log import log
from face_io.parallel import progress_bar
from facecaffe.training.driver.best import BestWeights
from facecaffe.training.driver.health import Health
from facecaffe.training.driver.losses import Losses
from facecaffe.training.driver.options import TrainOptions
from facecaffe.training.driver.results import TrainingCheck, TrainingStep
from facecaffe.training.driver.stepping import Stepper
from facecaffe.training.driver.stopping import StopRequests
from facecaffe.training.driver.team import Team
from facecaffe.training.driver.watching import Watches, loss_of
from facecaffe_files.run_record import CHECK, of_kind
from facecaffe_files.run_recorder import RunRecorder


class Ending(enum.Enum):
    """Why a run ended."""

    MAX_ITER = "max_iter"
    PATIENCE = "patience"
    CALLBACK = "callback"
    INTERRUPTION = "interruption"  # A signal came, or the callback raised.


class Loop:
    """Steps a solver, and keeps the record of how it went."""

    def __init__(
        self,
        stepper: Stepper,
        watch: Watches | None,
        best: BestWeights,
        recorder: RunRecorder,
        stop: StopRequests,
        team: Team,
        options: TrainOptions,
    ) -> None:
        self._stepper = stepper
        self._watch = watch
        self._best = best
        self._recorder = recorder
        self._stop = stop
        self._team = team
        self._options = options
        self._max_iter = stepper.param.max_iter
        usual_interval = max(1, min(1000, self._max_iter // 10))
        self._every = options.every or stepper.param.test_interval or usual_interval

        self.health = Health(stepper.solver, stepper.param, options.snapshot, team.size)
        self.losses = Losses()
        self.latest_check: TrainingCheck | None = None
        self.history: list[TrainingStep] = []

    def check_at_the_start(self) -> None:
        """Score the starting weights, which also shows a mistake now and not after an hour.

        They never count as the best, since a new net's other heads are still untrained.
        """
        line = f"Iteration {self._stepper.iteration}"
        if not self._watch:
            log.info(line)
            return
        for introduction in self._watch.introductions():
            log.info(introduction)
        check = self._watch(self._stepper.solver)
        if self._options.snapshot:
            self._take_up_earlier_checks(check)
        else:
            self._record_check(check)
        if check.step > 0:
            self.latest_check = check
        log.info(f"{line}: {self._watch.describe(check)}")

    def _take_up_earlier_checks(self, check: TrainingCheck) -> None:
        """Go on from the checks before a resume. `check` is of the snapshot's weights."""
        best = self._best
        best.resume(check.measure)
        checks = of_kind(self._recorder.entries, CHECK)
        steps = [entry["step"] for entry in checks if entry["measure"] == check.measure]
        if self._options.resume and best.record:
            best.checks_without_gain = sum(step > best.record.iteration for step in steps)
        was_cut_short = steps and self._is_check_due() and check.step not in steps
        if was_cut_short:
            best.consider(check, self._stepper.solver.net)
            self._record_check(check)

    def _is_check_due(self) -> bool:
        step = self._stepper.iteration
        return bool(step % self._every == 0 or step == self._max_iter)

    def ending_so_far(self) -> Ending | None:
        """Return why no step is left to make, or None if one is."""
        patience = self._options.patience
        if patience and self._best.checks_without_gain >= patience:
            return Ending.PATIENCE
        return Ending.MAX_ITER if self._stepper.iteration >= self._max_iter else None

    def run(self) -> Ending:
        """Step until something ends the run. This writes no last snapshot."""
        stepper = self._stepper
        bar = progress_bar("", "step", total=self._max_iter, initial=stepper.iteration, leave=True)
        ending = self.ending_so_far()
        with bar:
            while not ending and not self._stop.received:
                self._step()
                bar.set_postfix_str(f"loss {self.losses.shown:.4g}", refresh=False)
                bar.update()
                ending = self._after_the_step()
        return ending if ending and not self._stop.received else Ending.INTERRUPTION

    def _step(self) -> None:
        self._team.announce_step(self._stepper.next_momentum, self._stop)
        self._stepper.step()
        loss = loss_of(self._stepper.solver.net)
        self.health.after_step(self._stepper.solver, loss)
        self.losses.add(loss)
        self._recorder.step(self._stepper.iteration, loss)

    def _after_the_step(self) -> Ending | None:
        is_check_due = self._is_check_due()
        if is_check_due:
            self._check()
            self.history.append(self._standing())
        if self._callback_asks_to_stop():
            if not is_check_due:
                self.history.append(self._standing())
            return Ending.CALLBACK
        ending = self.ending_so_far()
        if ending is Ending.PATIENCE:
            patience = self._options.patience
            checks = "one check" if patience == 1 else f"{patience} checks"
            log.info(f"No better in {checks}, so stopping early")
        return ending

    def _check(self) -> None:
        """Log the loss and, if there is something to watch, judge the weights by it."""
        solver = self._stepper.solver
        line = f"Iteration {solver.iter}, loss {self.losses.smoothed:.4g}"
        for name, value in self._stepper.outputs().items():
            if name.endswith("_weight"):  # These are the learned weights of a net's tasks.
                line += f", {name} {value:.3f}"
        if not self._watch:
            log.info(line)
            return
        try:
            with self._stop.at_once():  # A job that is told to stop may have only seconds left.
                check = self._watch(solver)
        except KeyboardInterrupt as interruption:
            self._stop.receive(interruption)
            return
        log.info(f"{line}: {self._watch.describe(check)}")
        self.latest_check = check
        self._best.consider(check, solver.net)
        self._record_check(check)

    def _record_check(self, check: TrainingCheck) -> None:
        best_step = self._best.record.iteration if self._best.record else None
        for one in [check, *check.others]:
            if one.figures:
                self._recorder.check(one.set, one.watched, one.measure, one.figures, best_step)

    def _callback_asks_to_stop(self) -> bool:
        if not self._options.callback or self._stop.received:
            return False
        standing = self._standing()
        try:
            with self._stop.at_once():
                self._options.callback(standing)
        except BaseException as error:  # It is raised again once the work has been saved.
            self._stop.receive(error)
            return False
        return standing.stop_was_called

    def _standing(self) -> TrainingStep:
        assert self.losses.smoothed is not None
        return TrainingStep(
            step=self._stepper.iteration,
            max_iter=self._max_iter,
            loss=self.losses.values[-1],
            smoothed_loss=self.losses.smoothed,
            outputs=self._stepper.outputs(),
            check=self.latest_check,
            solver=self._stepper.path,
        )
