"""Trains through pycaffe on either Caffe, watching the figure that matters."""

from __future__ import annotations

import math
import os
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Callable

from tqdm import tqdm

from caffe.proto import caffe_pb2
from caffe_layers.data.base import BatchData
from face_io.errors import InputError
from face_io.models import notes, prototxt
from face_io.models.extras import as_input_errors
from face_io.models.loading import copy_weights, set_up_caffe
from face_io.provenance.overlap import Overlaps
from facecaffe.training.best import BestWeights
from facecaffe.training.recipes.prototxts import DEPLOY
from facecaffe.training.saving import weights_beside
from facecaffe.training.stepping import Stepper
from facecaffe.training.stopping import StopRequests
from facecaffe.training.tailoring.overlap import check_starting_weights
from facecaffe.training.watching import (
    BALANCED,
    Check,
    PairsWatch,
    TestNetWatch,
    loss_of,
    single_outputs,
)
from facecaffe_files.snapshot_names import Prefix
from facecaffe_files.snapshot_writer import SnapshotWriter, writing
from facecaffe_files.solver_note import MomentumSchedule


@dataclass
class Driver:
    solver: Path
    pairs: Path | None = None
    images: Path | None = None
    model: Path | None = None
    weights: Path | None = None
    snapshot: Path | None = None
    every: int | None = None
    patience: int | None = None
    watch: str | None = None
    final_momentum: float | None = None
    precision: str = "float32"
    gpu: int | None = None
    allow_overlap: bool = False

    def run(self) -> None:
        if int(os.environ.get("WORLD_SIZE", 1)) > 1:
            raise InputError("this trains in one process. Under torchrun, use `-m caffe train`.")
        text = prototxt.read_text(self.solver)
        param = prototxt.parse(text, caffe_pb2.SolverParameter(), self.solver)
        self._param = param
        for net in filter(None, [param.net, param.train_net, *param.test_net]):
            prototxt.read_net(Path(net))
        self._overlaps = Overlaps(self.allow_overlap)
        self._look = self._choose_watch()
        with as_input_errors():
            schedule = self._follow_note()
            with writing(Prefix(param.snapshot_prefix), _say) as writer:
                set_up_caffe(self.precision, self.gpu)
                self._stepper = Stepper(self.solver, param, writer, schedule)
                self._load(writer)
                self._check_validation()
                self._first_check()
                with StopRequests() as self._stop:
                    self._train()
                    self._finish()
        if self._stop.received:
            raise self._stop.received

    def _choose_watch(self) -> Callable[[Any], Check] | None:
        if self.pairs and self.images:
            deploy = self.model or self.solver.with_name(DEPLOY)
            return PairsWatch(
                self.pairs, self.images, deploy, self.precision, self.gpu, self._overlaps
            )
        if self._param.test_iter:
            return TestNetWatch(self._param.test_iter[0], self.watch)
        if self.patience or self.watch:
            raise InputError(
                "there is nothing to watch. Give --pairs, or a solver with a test net."
            )
        return None

    def _follow_note(self) -> MomentumSchedule | None:
        """The solver file's note gives what the flags leave open."""
        note = notes.read_solver_note(self.solver)
        if not self.weights and not self.snapshot:
            noted = note.starting_weights(self.solver)
            self.weights = Path(noted) if noted else None
        final = self.final_momentum or note.final_momentum
        return None if final is None else MomentumSchedule(self._param, final, self.solver)

    def _load(self, writer: SnapshotWriter) -> None:
        if self.snapshot:
            self._stepper.resume(self.snapshot)
            writer.resume(self.snapshot, [weights_beside(self.snapshot)])
        elif self.weights:
            self._stepper.start_from(self.weights)
            writer.start_afresh([self.weights])
        else:
            writer.start_afresh()
        self._best = BestWeights(writer, self._stepper.solver.net, self._stepper.loaded_notes)

    def _check_validation(self) -> None:
        """The data layers compare their own sets, but do not know the starting weights."""
        layers = [layer for net in self._stepper.solver.test_nets for layer in net.layers]
        for layer in layers:
            if isinstance(layer, BatchData) and layer.options.unseen_by:
                self._overlaps.found += layer.overlaps.found
                if self.weights:
                    overlaps = replace(
                        self._overlaps, allowed=self.allow_overlap or layer.overlaps.allowed
                    )
                    check_starting_weights(overlaps, self.weights, layer.faces)

    def _first_check(self) -> None:
        """So that a wrong path shows now, and not after an hour."""
        solver = self._stepper.solver
        self._first_iteration = solver.iter
        if not self._look:
            _say(f"Iteration {solver.iter}")
            return
        check = self._look(solver)
        if self.snapshot:
            self._best.resume(check.measure)
        _say(f"Iteration {solver.iter}: {check.text}")
        for line in self._overlaps.lines():
            _say(line)

    def _train(self) -> None:
        param = self._param
        every = self.every or param.test_interval or max(1, min(1000, param.max_iter // 10))
        step = self._first_iteration
        smoothed = math.nan
        with tqdm(total=param.max_iter, initial=step, unit="step", disable=None) as bar:
            while step < param.max_iter and not self._stop.received:
                self._stepper.step()
                step += 1
                loss = loss_of(self._stepper.solver.net)
                if not math.isfinite(loss):
                    raise InputError(f"training diverged at iteration {step}. Lower base_lr.")
                smoothed = loss if math.isnan(smoothed) else 0.95 * smoothed + 0.05 * loss
                bar.set_postfix_str(f"loss {smoothed:.4g}", refresh=False)
                bar.update()
                if step % every and step < param.max_iter:
                    continue
                self._check(smoothed)
                if self.patience and self._best.checks_since >= self.patience:
                    _say(f"No better in {self.patience} checks, so stopping early")
                    return

    def _check(self, loss: float) -> None:
        solver = self._stepper.solver
        progress = f"Iteration {solver.iter}, loss {loss:.4g}"
        for name, value in single_outputs(solver.net).items():
            if name.endswith("_weight"):
                progress += f", {name} {value:.3f}"
        if not self._look:
            _say(progress)
            return
        try:
            with self._stop.at_once():  # A job that is told to stop may have only seconds left.
                check = self._look(solver)
        except KeyboardInterrupt:
            return
        _say(f"{progress}: {check.text}")
        self._best.consider(check, solver.net, solver.iter)

    def _finish(self) -> None:
        solver = self._stepper.solver
        best = self._best.record
        has_trained = solver.iter > self._first_iteration
        if self._stop.received and not has_trained:
            return
        saved = f"Snapshot: {self._param.snapshot_prefix}_iter_{solver.iter}"
        if best and self.patience and has_trained and not self._stop.received:
            copy_weights(solver.net, self._best.file)
            self._stepper.snapshot(changed=True)
            _say(f"{saved}, with the best weights restored")
        else:
            self._stepper.snapshot()
            _say(saved)
        if not best:
            return
        _say(f"Best: {self._best.file}, from iteration {best.iteration}")
        if self.pairs:
            _say("Being chosen on these pairs, its score on them is optimistic")
        if best.measure == BALANCED and best.score < 0:
            _say("At every check the net gave all images one class, so it has learned nothing yet")


def _say(line: str) -> None:
    with suppress(OSError):  # A closed terminal or pipe must not cost the last snapshot.
        tqdm.write(line)
