"""Writing a solver's weights and state to disk, and reading them back."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING

import torch

from caffe import glog
from caffe.core.blob import Blob
from caffe.core.storage import to_array
from caffe.errors import CaffeError, as_caffe_errors
from caffe.formats import solver_state
from caffe.formats.arrays import StoredArray
from caffe.formats.files import FileName
from caffe.proto.caffe_pb2 import SolverParameter
from facecaffe_files.snapshot_names import Prefix
from facecaffe_files.snapshot_sizes import require_binary_fit
from facecaffe_files.snapshot_writer import SnapshotWriter, writer_of

if TYPE_CHECKING:
    from caffe.solvers.solver import Solver


def prefix_of(param: SolverParameter) -> Prefix:
    """Return a solver's snapshot_prefix, which may be in any encoding."""
    return Prefix(os.fsdecode(param.snapshot_prefix))


class Snapshots:
    """The snapshots of one solver.

    Each method is handed the solver. Keeping it here would make a cycle, and the prefix would then
    stay locked after a script has dropped its solver.
    """

    def __init__(self) -> None:
        self.last: str | None = None  # This is the solver state last written or restored.
        self._last_written: str | None = None
        self._writer: SnapshotWriter | None = None

    def prepare(self, solver: Solver) -> SnapshotWriter:
        """Take hold of the prefix, and check that the net fits the snapshot format.

        This is called before training too, so that a snapshot that must fail costs no finished run.
        """
        prefix = prefix_of(solver.param)
        writer = self._writer
        if writer is None or not writer.close.alive or writer.prefix != prefix:
            with as_caffe_errors():
                if not _is_h5(solver.param):
                    require_binary_fit(_values_in_larger_file(solver), solver.path)
                writer = writer_of(prefix, glog.notice)
            self._writer = writer
        return writer

    def release(self) -> None:
        """Let go of the prefix, so that another process may write to it."""
        self._writer = None

    def save(self, solver: Solver) -> None:
        """Write the weights and then the solver state, under the names for this iteration."""
        param = solver.param
        weights, state = _names(solver)
        writer = self.prepare(solver)
        if state != self._last_written:
            with as_caffe_errors():
                writer.make_room([weights, state])
        kind = "HDF5" if _is_h5(param) else "binary proto"
        save_weights = solver.net.save_hdf5 if _is_h5(param) else solver.net.save
        glog.info(f"Snapshotting to {kind} file {weights}")
        save_weights(weights, param.snapshot_diff)
        glog.info(f"Snapshotting solver state to {kind} file {state}")
        history = [StoredArray(to_array(blob.data_tensor)) for blob in solver.updater.history]
        solver_state.write(
            state,
            solver_state.SolverState(solver.iter, solver.rates.current_step, weights, history),
        )
        self.last = state
        self._last_written = state

    def restore(self, solver: Solver, path: FileName) -> str:
        """Load a solver state and the weights that it names. Return the name of those weights."""
        state = solver_state.read(path)
        history = solver.updater.history
        if not _history_fits(state.history, history):
            raise CaffeError(
                f"{path} does not fit: it comes from another net or solver type. "
                f"To take only its weights, give {state.weights} as the weights to start from"
            )
        solver.net.copy_from(state.weights)
        for stored, blob in zip(state.history, history, strict=True):
            blob.data_tensor = torch.from_numpy(stored.values)
        solver.seek(state.iteration, state.current_step)
        self.last = str(path)
        return state.weights

    def is_saved(self, solver: Solver) -> bool:
        """Return whether the last snapshot, written or restored, is that of this iteration."""
        _, state = _names(solver)
        return self.last is not None and os.path.realpath(self.last) == os.path.realpath(state)


def _history_fits(stored: Sequence[StoredArray], blobs: Sequence[Blob]) -> bool:
    if len(stored) != len(blobs):
        return False
    return all(array.fits(blob.shape) for array, blob in zip(stored, blobs, strict=True))


def _is_h5(param: SolverParameter) -> bool:
    return param.snapshot_format == SolverParameter.HDF5


def _names(solver: Solver) -> tuple[str, str]:
    return prefix_of(solver.param).snapshot(solver.iter, _is_h5(solver.param))


def _values_in_larger_file(solver: Solver) -> int:
    weights = sum(blob.count for layer in solver.net.layers for blob in layer.blobs)
    if solver.param.snapshot_diff:
        weights *= 2
    return max(weights, sum(blob.count for blob in solver.updater.history))
