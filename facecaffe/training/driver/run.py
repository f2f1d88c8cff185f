"""A run from its solver file to its last snapshot: setting up, and ending well."""

from __future__ import annotations

import os
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any, Mapping, Sequence

import numpy as np

from caffe.proto import caffe_pb2
from caffe_layers.data.faces import FaceOptions
from face_io.calls import option
from face_io.errors import InputError, MissingFile
from face_io.log import log
from face_io.models import notes, prototxt
from face_io.models.extras import as_input_errors, is_engine, precision_in_use, whose_caffe
from face_io.models.loading import copy_weights, set_up_caffe
from face_io.provenance.overlap import Overlaps
from facecaffe.catalog import VERSION
from facecaffe.nets.snapshot_checks import check_snapshots
from facecaffe.training.data_layers import our_data_layers
from facecaffe.training.driver.best import BestWeights
from facecaffe.training.driver.left_files import LeftFile
from facecaffe.training.driver.loop import Ending, Loop
from facecaffe.training.driver.options import TrainOptions
from facecaffe.training.driver.results import TrainingCheck, TrainingRun
from facecaffe.training.driver.resuming import last_whole_state
from facecaffe.training.driver.saving import weights_beside
from facecaffe.training.driver.stepping import Stepper
from facecaffe.training.driver.stopping import StopRequests
from facecaffe.training.driver.team import Team, gpu_of_this_rank, team_for
from facecaffe.training.driver.watching import BALANCED, TestNetWatch, Watch, Watches
from facecaffe.training.runs.scores import is_accuracy, scores_of, scores_table
from facecaffe.training.tailoring.overlap import check_starting_weights
from facecaffe_files.run_record import TEST_NET
from facecaffe_files.run_recorder import RunRecorder
from facecaffe_files.run_settings import describe_run
from facecaffe_files.snapshot_names import Prefix
from facecaffe_files.snapshot_writer import SnapshotWriter, writing
from facecaffe_files.solver_note import MomentumSchedule


def train_in_turn(solvers: Sequence[Path], options: TrainOptions) -> TrainingRun:
    """Train each solver to its end. A callback that stops one stops them all."""
    set_up_caffe(options.precision, gpu_of_this_rank(options.gpu))
    runs = []
    all_notes: list[str] = []
    with team_for(solvers) as team:
        for solver in solvers:
            run = _Run(solver, options, team).train()
            runs.append(run)
            all_notes += run.notes
            if run.ended_by == Ending.CALLBACK.value:
                break
    return replace(runs[-1], earlier_runs=runs[:-1], notes=list(dict.fromkeys(all_notes)))


class _Run:
    """One solver's run. Making it reads and checks the solver's files, and changes none."""

    def __init__(self, solver: Path, options: TrainOptions, team: Team) -> None:
        self._solver_file = solver
        self._team = team
        self._options = options
        self._param = _read_solver(solver)
        self._overlaps = Overlaps(options.allow_overlap)
        self._notes: list[str] = []

        # The solver file's note gives what the options leave open.
        self._note = notes.read_solver_note(solver)
        self._final_momentum = options.final_momentum or self._note.final_momentum
        self._starting_weights: Path | None = None
        self._schedule = None
        if self._final_momentum is not None:
            with as_input_errors():
                self._schedule = MomentumSchedule(self._param, self._final_momentum, solver)

    @property
    def _is_fine_tuning(self) -> bool:
        return bool(self._options.weights or self._note.weights)

    def train(self) -> TrainingRun:
        """Train, and snapshot. A signal or the callback's exception is raised after that."""
        stop = StopRequests()
        prefix = Prefix(self._param.snapshot_prefix)
        with as_input_errors(), writing(prefix, self._tell) as writer:
            self._choose_start(prefix)
            self._team.announce_solver()
            stepper = Stepper(self._solver_file, self._param, writer, self._schedule)
            recorder = RunRecorder(writer, self._param, stepper.outputs, self._tell)
            with closing(stepper), recorder:
                run = self._train_with(stepper, writer, recorder, stop)
        stop.raise_received()
        assert run is not None
        return run

    def _tell(self, sentence: str) -> None:
        """Say something now, and keep it for the result's notes."""
        log.info(sentence)
        self._notes.append(sentence)

    def _choose_start(self, prefix: Prefix) -> None:
        """Settle on a snapshot or on starting weights, now that no other run can add one."""
        if self._options.resume:
            state = last_whole_state(prefix)
            self._options = replace(self._options, snapshot=state)
            if not state:
                self._tell(f"{prefix.text} has no snapshot to resume from, so it starts afresh")
        if not self._options.snapshot:
            weights = self._options.weights or self._note.starting_weights(self._solver_file)
            self._starting_weights = Path(weights) if weights else None

    def _train_with(
        self, stepper: Stepper, writer: SnapshotWriter, recorder: RunRecorder, stop: StopRequests
    ) -> TrainingRun | None:
        """Return None if it was stopped before its first step, and so wrote nothing."""
        check_snapshots(self._solver_file, self._param, stepper.solver.net)
        self._load(stepper, writer)
        self._team.share_state(stepper.solver)
        self._check_validation_sets(stepper)
        watch = self._choose_watch(stepper)
        recorder.start(stepper.iteration, self._settings(stepper), self._options.snapshot)
        best = BestWeights(writer, stepper.solver.net, stepper.loaded_notes)
        loop = Loop(stepper, watch, best, recorder, stop, self._team, self._options)
        loop.check_at_the_start()
        self._report_start(loop, watch)
        with stop.catching_signals():
            try:
                ending = loop.run()
            except self._team.lost:
                if loop.losses:
                    self._last_snapshot(stepper, loop, best, Ending.INTERRUPTION)
                    recorder.end(Ending.INTERRUPTION.value)
                raise
            if stop.received and not loop.losses:
                return None
            self._last_snapshot(stepper, loop, best, ending)
            recorder.end(ending.value)
            scores = scores_of(recorder.entries)
            self._report_best(best, loop.latest_check, scores)
            self._notes += loop.health.last_words()
        return self._result(stepper, loop, best, ending, scores)

    def _choose_watch(self, stepper: Stepper) -> Watches | None:
        options = self._options
        watches: list[Watch] = []
        if options.pairs or options.verify_on or _holds_people_out(stepper):
            # Only this needs face_eval, a name that a user's own file may have taken.
            options.require_face_eval()
            from facecaffe.training.driver.pairs_watch import pairs_watches

            watches += pairs_watches(stepper, options, self._overlaps)
        if self._param.test_iter and (options.watch or not watches):
            watches.insert(0, TestNetWatch(self._param.test_iter[0], options.watch))
        if not watches and (options.patience or options.watch):
            raise InputError(
                f"there is nothing to watch. Give {option('pairs')}, {option('verify_on')}, or a "
                "solver with a test net."
            )
        return Watches(watches) if watches else None

    def _settings(self, stepper: Stepper) -> dict[str, Any]:
        options = self._options
        start = options.snapshot or self._starting_weights
        return describe_run(
            program=f"facecaffe train on {whose_caffe(is_engine())}",
            release=VERSION,
            solver_file=self._solver_file,
            param=self._param,
            read_net=lambda path: prototxt.read_net(Path(path)),
            nets=[stepper.solver.net, *stepper.solver.test_nets],
            started_from=[start] if start else [],
            options={
                "precision": precision_in_use(),
                "device": "cpu" if options.gpu is None else f"cuda:{options.gpu}",
                "ranks": self._team.size,
                "final_momentum": self._final_momentum,
                **options.for_the_record(),
            },
        )

    def _report_start(self, loop: Loop, watch: Watches | None) -> None:
        for note in watch.notes() if watch else []:
            self._tell(note)
        for line in self._overlaps.lines():
            log.info(line)
        state = self._options.snapshot
        if not state:
            return
        ending = loop.ending_so_far()
        if ending:
            remedy = "max_iter in the solver" if ending is Ending.MAX_ITER else option("patience")
            self._tell(f"{self._solver_file} has finished already. To go on, raise {remedy}")
        elif self._options.resume:
            log.info(f"Resuming from {state}")

    def _load(self, stepper: Stepper, writer: SnapshotWriter) -> None:
        """Load what the run starts from, and tell the writer which earlier files it needs."""
        state = self._options.snapshot
        if state:
            stepper.resume(state)
            writer.resume(state, [weights_beside(state)])
        elif self._starting_weights:
            stepper.start_from(self._starting_weights)
            writer.start_afresh([self._starting_weights])
        else:
            writer.start_afresh()

    def _check_validation_sets(self, stepper: Stepper) -> None:
        """The data layers compare their own sets, but do not know the starting weights."""
        for layer in our_data_layers(stepper.solver.test_nets):
            if not layer.options.unseen_by:
                continue
            self._overlaps.found += layer.overlaps.found
            if self._starting_weights:
                # The copy shares its lists with the original, and so reports into it.
                allowed = self._overlaps.allowed or layer.overlaps.allowed
                overlaps = replace(self._overlaps, allowed=allowed)
                check_starting_weights(overlaps, self._starting_weights, layer.faces)

    def _last_snapshot(
        self, stepper: Stepper, loop: Loop, best: BestWeights, ending: Ending
    ) -> None:
        line = f"Snapshot: {self._param.snapshot_prefix}_iter_{stepper.iteration}"
        # A run that was cut short keeps its own weights, so that it can resume exactly.
        ran_its_course = ending in (Ending.MAX_ITER, Ending.PATIENCE) and len(loop.losses) > 0
        if best.record and self._options.patience and ran_its_course:
            copy_weights(stepper.solver.net, best.file)
            stepper.snapshot(weights_changed=True)
            line += ", with the best weights restored"
        else:
            stepper.snapshot()
        log.info(line)

    def _report_best(
        self, best: BestWeights, check: TrainingCheck | None, scores: Sequence[Mapping[str, Any]]
    ) -> None:
        """Log where the best weights are, how they compare, and the warnings that go with them."""
        if not best.record or not check:
            return
        log.info(f"Best: {best.file}, from iteration {best.record.iteration}")
        if scores:
            log.info(scores_table(scores))
        if check.set != TEST_NET:
            chosen_on = check.set if check.others else "these pairs"
            self._tell(f"Being chosen on {chosen_on}, its score on them is optimistic")
        if best.record.measure == BALANCED and best.record.score < 0:
            self._tell(
                "At every check the net gave all images one class, so it has learned nothing yet"
            )
        if self._is_fine_tuning and _is_worse_than_the_start(check, scores):
            self._tell(
                f"On {check.set}, the starting weights did better than the best of this run. "
                "Try a lower rate, or more steps"
            )

    def _result(
        self,
        stepper: Stepper,
        loop: Loop,
        best: BestWeights,
        ending: Ending,
        scores: Sequence[Mapping[str, Any]],
    ) -> TrainingRun:
        last = stepper.snapshot_files(stepper.iteration)
        return TrainingRun(
            left_best=LeftFile.at(best.file) if best.record else None,
            left_last=LeftFile.at(last.weights),
            left_state=LeftFile.at(last.state),
            best_step=best.record.iteration if best.record else None,
            step=stepper.iteration,
            ended_by=ending.value,
            loss=loop.losses.smoothed,
            check=loop.latest_check,
            scores=scores,
            solver=self._solver_file,
            losses=np.array(loop.losses.values, np.float32),
            history=loop.history,
            notes=[*self._notes, *self._overlaps.lines()],
        )


def _holds_people_out(stepper: Stepper) -> bool:
    all_options = [layer.options for layer in our_data_layers([stepper.solver.net])]
    return any(isinstance(options, FaceOptions) and options.hold_out for options in all_options)


def _is_worse_than_the_start(check: TrainingCheck, scores: Sequence[Mapping[str, Any]]) -> bool:
    """Return whether the best weights are, in the figure that chose them."""
    for row in scores:
        is_deciding = (row["set"], row["figure"]) == (check.set, check.watched)
        if is_deciding and row["start"] is not None and row["best"] is not None:
            gain = row["best"] - row["start"]
            return bool(gain < 0 if is_accuracy(check.watched) else gain > 0)
    return False


def _read_solver(path: Path) -> caffe_pb2.SolverParameter:
    """The solver's nets are read too, since stock Caffe would abort the process on a bad one."""
    param = prototxt.parse(prototxt.read_text(path), caffe_pb2.SolverParameter(), path)
    for net in [param.net, param.train_net, *param.test_net]:
        if not net:
            continue
        if not os.path.exists(net):
            raise MissingFile(
                f"{path} names the net {net}, which is not there as seen from {os.getcwd()}. "
                "Paths in a prototxt start at the working folder, so train from where it was made."
            )
        prototxt.read_net(Path(net))
    return param
