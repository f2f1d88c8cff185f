"""A solver of either Caffe that keeps to the rule for snapshots, and to a momentum schedule."""

from __future__ import annotations

import copy
import os
import tempfile
from pathlib import Path
from typing import Any

from google.protobuf import text_format

import caffe
from caffe.proto import caffe_pb2
from face_io import calls
from face_io.errors import InputError
from face_io.log import log
from face_io.models import weights as weight_files
from face_io.models.extras import is_engine
from face_io.models.loading import copy_weights
from facecaffe.training.data_layers import close_data_layers
from facecaffe.training.driver import saving
from facecaffe.training.driver.saving import SnapshotFiles
from facecaffe.training.driver.watching import single_outputs
from facecaffe_files import model_notes
from facecaffe_files.snapshot_writer import SnapshotWriter
from facecaffe_files.solver_note import MomentumSchedule

_NEVER = 2**31 - 1  # This is the longest interval that a solver can have.


class Stepper:
    """Owns a solver, which on stock Caffe it replaces whenever the momentum changes.

    Close it afterwards, to end the data layers' processes and close their files.
    """

    def __init__(
        self,
        path: Path,
        param: caffe_pb2.SolverParameter,
        writer: SnapshotWriter,
        schedule: MomentumSchedule | None,
    ) -> None:
        """`param` is the content of the solver file at `path`."""
        self.path = path
        self.param = param
        self._writer = writer
        self._schedule = schedule
        self._momentum = param.momentum
        self._state: Path | None = None  # A solver state of this very iteration, if there is one.
        self.loaded_notes: list[bytes] = []  # The notes of the caffemodel that it started from.
        if is_engine():
            self.solver: Any = caffe.get_solver(str(path))
            self.solver.shows_diffs = False
            _drop_unseen_tests(self.solver.param)
        else:
            self.solver = _stock_solver(param)

    @property
    def iteration(self) -> int:
        """The number of steps done."""
        return int(self.solver.iter)

    @property
    def next_momentum(self) -> float:
        """The momentum of the step to come."""
        return self._schedule.at(self.iteration) if self._schedule else self._momentum

    def outputs(self) -> dict[str, float]:
        """Return those outputs of the last step that are one number, by name."""
        return single_outputs(self.solver.net)

    def start_from(self, weights: Path) -> None:
        """Load the layers that the caffemodel has. Raise if it has none, or one does not fit."""
        layers = weight_files.compare(self.solver.net, weight_files.read_shapes(weights))
        if layers.misfitting or not layers.fitting:
            raise InputError(
                f"{weights} does not fit this net. "
                f"check_net with {calls.option('weights')} says why."
            )
        copy_weights(self.solver.net, weights)
        self.loaded_notes = model_notes.inherited(weights)
        # A data layer's one blob only counts batches.
        net = self.solver.net
        counters = {name for name in layers.missing if not net.bottom_names[name]}
        needed = len(layers.needed) - len(counters)
        log.info(f"{len(layers.fitting)} of {needed} layers start from {weights}")

    def resume(self, state: Path) -> None:
        """Go on from a .solverstate."""
        saving.require_resumable(self.solver.net, state, self.param.type)
        saving.restore(self.solver, state)
        self._state = state
        weights = saving.weights_beside(state)
        if weights.is_file():
            self.loaded_notes = model_notes.inherited(weights)

    def step(self) -> None:
        """Train on one batch. The solver snapshots by itself if its file asks for that."""
        self._follow_schedule()
        following = self.iteration + 1
        interval = self.param.snapshot
        if interval <= 0 or following % interval != 0:
            self.solver.step(1)
            self._state = None
            return
        files = self.snapshot_files(following)
        if not is_engine():  # The engine makes room itself.
            self._writer.make_room(files)
        self.solver.step(1)
        self._finish_snapshot(files)

    def snapshot(self, weights_changed: bool = False) -> None:
        """Snapshot, unless that has been done at this iteration and the weights are the same."""
        files = self.snapshot_files(self.iteration)
        is_saved = self._state is not None and self._state.resolve() == files.state.resolve()
        if is_saved and not weights_changed:
            return
        if not is_saved:
            self._writer.make_room(files)
        self.solver.snapshot()
        self._finish_snapshot(files)

    def snapshot_files(self, iteration: int) -> SnapshotFiles:
        """Return the names that the snapshot of this iteration has, or would have."""
        as_h5 = self.param.snapshot_format == self.param.HDF5
        weights, state = self._writer.prefix.snapshot(iteration, as_h5)
        return SnapshotFiles(Path(weights), Path(state))

    def close(self) -> None:
        """Let go of the solver and its data, though a traceback may keep this object alive."""
        if self.solver is not None:
            close_data_layers([self.solver.net, *self.solver.test_nets])
            self.solver = None

    def _finish_snapshot(self, files: SnapshotFiles) -> None:
        saving.add_notes(self.solver.net, files.weights, self.loaded_notes)
        self._state = files.state

    def _follow_schedule(self) -> None:
        momentum = self.next_momentum
        if momentum == self._momentum:
            return
        self._momentum = momentum
        if is_engine():
            self.solver.param.momentum = momentum
        elif self._state:
            self._rebuild(self._state)
        else:
            self._rebuild_through_snapshot()

    def _rebuild(self, state: Path) -> None:
        """Stock Caffe's settings are read-only, so a new solver goes on from the old's `state`."""
        param = copy.copy(self.param)
        param.momentum = self._momentum
        if param.random_seed >= 0:  # Otherwise every stage would draw the same dropout masks.
            param.random_seed += self.iteration
        self.close()
        self.solver = _stock_solver(param)
        saving.restore(self.solver, state)

    def _rebuild_through_snapshot(self) -> None:
        """Rebuild from a snapshot that nobody asked for, and so is deleted again."""
        files = self.snapshot_files(self.iteration)
        self._writer.make_room(files)
        # Only the weights that this run started from can still be there.
        hiding_places = {file: file.with_name(f".{file.name}") for file in files if file.exists()}
        for file, hiding_place in hiding_places.items():
            file.rename(hiding_place)
        self.solver.snapshot()
        self._rebuild(files.state)
        for file in files:
            file.unlink()
        for file, hiding_place in hiding_places.items():
            hiding_place.rename(file)


def _stock_solver(param: caffe_pb2.SolverParameter) -> Any:
    param = copy.copy(param)
    _drop_unseen_tests(param)
    with tempfile.NamedTemporaryFile("w", encoding="utf-8") as file:
        file.write(text_format.MessageToString(param))
        file.flush()
        return caffe.get_solver(file.name)


def _drop_unseen_tests(param: caffe_pb2.SolverParameter) -> None:
    """Turn off the solver's own tests, unless Caffe's log is shown.

    Their results go nowhere else, and no signal can cut one short.
    """
    is_log_hidden = os.environ.get("GLOG_minloglevel", "0") != "0"  # noqa: SIM112
    if is_log_hidden or calls.current().in_python:
        param.test_initialization = False
        param.test_interval = _NEVER
