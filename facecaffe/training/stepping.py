"""A solver of either Caffe that keeps to the rule for snapshots, and to a momentum schedule."""

from __future__ import annotations

import copy
import os
from pathlib import Path
from typing import Any

import caffe
from caffe.proto import caffe_pb2
from face_io.errors import InputError
from face_io.models import weights as weight_files
from face_io.models.extras import is_engine
from face_io.models.loading import copy_weights
from facecaffe.nets.snapshot_checks import check_snapshots
from facecaffe.training import saving
from facecaffe.training.momentum import rebuilt, solver_from
from facecaffe_files import model_notes
from facecaffe_files.snapshot_writer import SnapshotWriter
from facecaffe_files.solver_note import MomentumSchedule


class Stepper:
    def __init__(
        self,
        path: Path,
        param: caffe_pb2.SolverParameter,
        writer: SnapshotWriter,
        schedule: MomentumSchedule | None,
    ) -> None:
        self._param = copy.copy(param)
        self._writer = writer
        self._schedule = schedule
        self._momentum = param.momentum
        self._state: Path | None = None  # A solver state of this very iteration, if there is one.
        self.loaded_notes: list[bytes] = []  # Of the weights that it started from.
        if is_engine():
            self.solver: Any = caffe.get_solver(str(path))
            _drop_unseen_tests(self.solver.param)
        else:
            _drop_unseen_tests(self._param)
            self.solver = solver_from(self._param)
        check_snapshots(path, param, self.solver.net)

    def start_from(self, weights: Path) -> None:
        stored = weight_files.read_shapes(weights)
        needed = weight_files.needed_shapes(self.solver.net)
        shared = [name for name in needed if stored.get(name)]
        if not shared or not all(weight_files.fit(needed[name], stored[name]) for name in shared):
            raise InputError(f"{weights} does not fit this net. check_net.py --weights says why.")
        copy_weights(self.solver.net, weights)
        self.loaded_notes = model_notes.inherited(weights)
        print(f"{len(shared)} of {len(needed)} layers start from {weights}")

    def resume(self, state: Path) -> None:
        saving.restore(self.solver, state)
        self._state = state
        if (weights := saving.weights_beside(state)).is_file():
            self.loaded_notes = model_notes.inherited(weights)

    def step(self) -> None:
        self._follow_schedule()
        following = self.solver.iter + 1
        will_snapshot = self._param.snapshot > 0 and following % self._param.snapshot == 0
        if will_snapshot and not is_engine():  # The engine makes room itself.
            self._writer.make_room(self._files(following))
        self.solver.step(1)
        self._state = None
        if will_snapshot:
            weights, self._state = self._files(following)
            saving.add_notes(self.solver.net, weights, self.loaded_notes)

    def snapshot(self, changed: bool = False) -> None:
        """`changed` says that the weights were replaced since the last step."""
        files = self._files(self.solver.iter)
        is_saved = self._state is not None and self._state.resolve() == files[1].resolve()
        if is_saved and not changed:
            return
        if not is_saved:
            self._writer.make_room(files)
        self.solver.snapshot()
        saving.add_notes(self.solver.net, files[0], self.loaded_notes)
        self._state = files[1]

    def _files(self, iteration: int) -> list[Path]:
        as_h5 = self._param.snapshot_format == self._param.HDF5
        return list(map(Path, self._writer.prefix.snapshot(iteration, as_h5)))

    def _follow_schedule(self) -> None:
        if not self._schedule:
            return
        momentum = self._schedule.at(self.solver.iter)
        if momentum == self._momentum:
            return
        self._momentum = momentum
        if is_engine():
            self.solver.param.momentum = momentum
        elif self._state:
            self.solver = rebuilt(self.solver, self._param, momentum, self._state)
        else:
            self._rebuild_through_snapshot(momentum)

    def _rebuild_through_snapshot(self, momentum: float) -> None:
        files = self._files(self.solver.iter)
        self._writer.make_room(files)
        # Only the weights that this run started from can still be there.
        hidden = {file: file.with_name(f".{file.name}") for file in files if file.exists()}
        for file, hiding_place in hidden.items():
            file.rename(hiding_place)
        self.solver.snapshot()
        self.solver = rebuilt(self.solver, self._param, momentum, files[1])
        for file in files:
            file.unlink()
        for file, hiding_place in hidden.items():
            hiding_place.rename(file)


def _drop_unseen_tests(param: caffe_pb2.SolverParameter) -> None:
    """The solver's own tests go only to Caffe's log, and no signal can cut one short."""
    if os.environ.get("GLOG_minloglevel", "0") != "0":  # noqa: SIM112
        param.test_initialization = False
        param.test_interval = 2**31 - 1
