"""A run from its solver file to its last snapshot: setting up, and ending well."""

from __future__ import annotations

import os
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Sequence

import numpy as np

from caffe.proto import caffe_pb2
from face_io.calls import option
from face_io.errors import InputError, MissingFile
from face_io.log import log
from face_io.models import notes, prototxt
from face_io.models.extras import as_input_errors
from face_io.models.loading import copy_weights, set_up_caffe
from face_io.provenance.overlap import Overlaps
from facecaffe.nets.snapshot_checks import check_snapshots
from facecaffe.training.data_layers import our_data_layers
from facecaffe.training.driver.best import BestWeights
from facecaffe.training.driver.left_files import LeftFile
from facecaffe.training.driver.loop import Ending, Loop
from facecaffe.training.driver.options import TrainOptions
from facecaffe.training.driver.results import TrainingRun
from facecaffe.training.driver.saving import weights_beside
from facecaffe.training.driver.stepping import Stepper
from facecaffe.training.driver.stopping import StopRequests
from facecaffe.training.driver.watching import BALANCED, TestNetWatch, Watch
from facecaffe.training.recipes.prototxts import DEPLOY
from facecaffe.training.tailoring.overlap import check_starting_weights
from facecaffe_files.snapshot_names import Prefix
from facecaffe_files.snapshot_writer import SnapshotWriter, writing
from facecaffe_files.solver_note import MomentumSchedule


def train_in_turn(solvers: Sequence[Path], options: TrainOptions) -> TrainingRun:
    """Train each solver to its end. A callback that stops one stops them all."""
    if int(os.environ.get("WORLD_SIZE", 1)) > 1:
        raise InputError("this trains in one process. Under torchrun, use `-m caffe train`.")
    set_up_caffe(options.precision, options.gpu)
    runs = []
    all_notes: list[str] = []
    for solver in solvers:
        run = _Run(solver, options).train()
        runs.append(run)
        all_notes += run.notes
        if run.ended_by == Ending.CALLBACK.value:
            break
    return replace(runs[-1], earlier_runs=runs[:-1], notes=list(dict.fromkeys(all_notes)))


class _Run:
    """One solver's run. Making it reads and checks the files, and changes none."""

    def __init__(self, solver: Path, options: TrainOptions) -> None:
        self._solver_file = solver
        self._options = options
        self._param = _read_solver(solver)
        self._overlaps = Overlaps(options.allow_overlap)
        self._moves: list[str] = []
        self._watch = self._choose_watch()

        # The solver file's note gives what the options leave open.
        note = notes.read_solver_note(solver)
        final_momentum = options.final_momentum or note.final_momentum
        self._starting_weights = options.weights
        self._schedule = None
        with as_input_errors():
            if not options.weights and not options.snapshot:
                noted_weights = note.starting_weights(solver)
                self._starting_weights = Path(noted_weights) if noted_weights else None
            if final_momentum is not None:
                self._schedule = MomentumSchedule(self._param, final_momentum, solver)

    def train(self) -> TrainingRun:
        """Train, and snapshot. A signal or the callback's exception is raised after that."""
        stop = StopRequests()
        prefix = Prefix(self._param.snapshot_prefix)
        with as_input_errors(), writing(prefix, self._tell_of_moved_files) as writer:
            stepper = Stepper(self._solver_file, self._param, writer, self._schedule)
            with closing(stepper):
                run = self._train_with(stepper, writer, stop)
        stop.raise_received()
        assert run is not None
        return run

    def _tell_of_moved_files(self, sentence: str) -> None:
        log.info(sentence)
        self._moves.append(sentence)

    def _train_with(
        self, stepper: Stepper, writer: SnapshotWriter, stop: StopRequests
    ) -> TrainingRun | None:
        """Return None if it was stopped before its first step, and so wrote nothing."""
        check_snapshots(self._solver_file, self._param, stepper.solver.net)
        self._load(stepper, writer)
        self._check_validation_sets(stepper)
        best = BestWeights(writer, stepper.solver.net, stepper.loaded_notes)
        loop = Loop(stepper, self._watch, best, stop, self._options)
        loop.check_at_the_start()
        for line in self._overlaps.lines():
            log.info(line)
        with stop.catching_signals():
            ending = loop.run()
            if stop.received and not loop.losses:
                return None
            self._last_snapshot(stepper, loop, best, ending)
            warnings = self._report_best(best)
        return self._result(stepper, loop, best, ending, warnings)

    def _choose_watch(self) -> Watch | None:
        options = self._options
        if options.pairs and options.images:
            deploy = options.model or self._solver_file.with_name(DEPLOY)
            # Only this needs face_eval, a name that a user's own file may have taken.
            from facecaffe.training.driver.pairs_watch import PairsWatch

            return PairsWatch(options.pairs, options.images, deploy, options, self._overlaps)
        if self._param.test_iter:
            return TestNetWatch(self._param.test_iter[0], options.watch)
        if options.patience or options.watch:
            raise InputError(
                f"there is nothing to watch. Give {option('pairs')}, or a solver with a test net."
            )
        return None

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

    def _report_best(self, best: BestWeights) -> list[str]:
        """Log where the best weights are, and return the warnings that go with them."""
        if not best.record:
            return []
        warnings = []
        if self._options.pairs:
            warnings.append("Being chosen on these pairs, its score on them is optimistic")
        if best.record.measure == BALANCED and best.record.score < 0:
            warnings.append(
                "At every check the net gave all images one class, so it has learned nothing yet"
            )
        log.info(f"Best: {best.file}, from iteration {best.record.iteration}")
        for warning in warnings:
            log.info(warning)
        return warnings

    def _result(
        self, stepper: Stepper, loop: Loop, best: BestWeights, ending: Ending, warnings: list[str]
    ) -> TrainingRun:
        last = stepper.snapshot_files(stepper.iteration)
        return TrainingRun(
            left_best=LeftFile.at(best.file) if best.record else None,
            left_last=LeftFile.at(last.weights),
            left_state=LeftFile.at(last.state),
            best_step=best.record.iteration if best.record else None,
            step=stepper.iteration,
            ended_by=ending.value,
            loss=loop.smoothed_loss,
            check=loop.latest_check,
            solver=self._solver_file,
            losses=np.array(loop.losses, np.float32),
            history=loop.history,
            notes=[*self._moves, *self._overlaps.lines(), *warnings],
        )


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
