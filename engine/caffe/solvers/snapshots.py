"""Writing a solver's weights and state to disk, and reading them back."""

from __future__ import annotations

import os
from pathlib import Path
from typing import TYPE_CHECKING

import torch

from caffe import glog
from caffe.core.storage import to_array
from caffe.errors import CaffeError
from caffe.formats import solver_state
from caffe.formats.arrays import StoredArray
from caffe.formats.files import FileName
from caffe.proto.caffe_pb2 import SolverParameter

if TYPE_CHECKING:
    from caffe.solvers.solver import Solver


def make_folder(prefix: str) -> None:
    """Called before training, so that a bad prefix cannot cost a finished run."""
    folder = Path(f"{prefix}_iter").parent
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise CaffeError(f"cannot create the snapshot folder {folder}: {error.strerror}") from None
    if not os.access(folder, os.W_OK):
        raise CaffeError(f"cannot write to the snapshot folder {folder}; change snapshot_prefix")


def save(solver: Solver) -> str:
    """Returns the name of the solver state."""
    param = solver.param
    make_folder(param.snapshot_prefix)
    stem = f"{param.snapshot_prefix}_iter_{solver.iter}"
    as_h5 = param.snapshot_format == SolverParameter.HDF5
    kind, ending = ("HDF5", ".h5") if as_h5 else ("binary proto", "")
    weights, state = f"{stem}.caffemodel{ending}", f"{stem}.solverstate{ending}"
    glog.info(f"Snapshotting to {kind} file {weights}")
    (solver.net.save_hdf5 if as_h5 else solver.net.save)(weights, param.snapshot_diff)
    glog.info(f"Snapshotting solver state to {kind} file {state}")
    history = [StoredArray(to_array(blob.data_tensor)) for blob in solver.updater.history]
    solver_state.write(
        state, solver_state.SolverState(solver.iter, solver.rates.current_step, weights, history)
    )
    return state


def restore(solver: Solver, path: FileName) -> None:
    state = solver_state.read(path)
    history = solver.updater.history
    if len(state.history) != len(history) or not all(
        stored.fits(blob.shape) for stored, blob in zip(state.history, history, strict=True)
    ):
        raise CaffeError(
            f"{path} does not fit: it comes from another net or solver type. "
            f"To take only its weights, use -weights {state.weights}"
        )
    solver.net.copy_from(state.weights)
    for stored, blob in zip(state.history, history, strict=True):
        blob.data_tensor = torch.from_numpy(stored.values)
    solver.seek(state.iteration, state.current_step)
