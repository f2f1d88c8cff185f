"""Saving a net's weights and resuming a solver, alike on both Caffes."""

from __future__ import annotations

import os
import shutil
import tempfile
from pathlib import Path
from typing import Any, NamedTuple, Sequence

import h5py
import numpy as np
from google.protobuf.message import DecodeError

from caffe.proto import caffe_pb2
from face_io.calls import option
from face_io.errors import InputError
from face_io.h5 import open_h5
from face_io.models.extras import is_engine
from face_io.models.weights import is_h5
from facecaffe_files import model_notes
from facecaffe_files.snapshot_sizes import copies_in_a_file, fits_protobuf
from facecaffe_files.whole import whole_file


class SnapshotFiles(NamedTuple):
    """A snapshot's .caffemodel and its .solverstate."""

    weights: Path
    state: Path


def needs_h5(net: Any) -> bool:
    """Return whether the net's weights are too large for Caffe's binary format."""
    values = 0
    for layer in net.layers:
        values += sum(blob.count for blob in layer.blobs)
    return not fits_protobuf(values)


def save_weights(net: Any, path: Path, loaded_notes: Sequence[bytes] = ()) -> None:
    """Write a whole caffemodel with its notes. As in Caffe, the name decides the format."""
    save = net.save_hdf5 if is_h5(path) else net.save
    if is_engine():
        save(str(path))
        return
    with whole_file(path) as partial:
        save(str(partial))
        add_notes(net, partial, loaded_notes)


def add_notes(net: Any, weights: Path, loaded_notes: Sequence[bytes]) -> None:
    """Note what it was trained on in a caffemodel that stock Caffe has just saved.

    `loaded_notes` are those of the caffemodel that the run started from. The engine does all
    this by itself.
    """
    if is_engine():
        return
    notes = list(loaded_notes)
    for layer in net.layers:
        if hasattr(layer, "notes_for_caffemodel"):
            notes += layer.notes_for_caffemodel()
    model_notes.append(weights, dict.fromkeys(notes))


def weights_beside(state: Path) -> Path:
    """Return the name of the caffemodel that goes with this .solverstate."""
    start, _, ending = state.name.rpartition(".solverstate")
    return state.with_name(f"{start}.caffemodel{ending}")


def require_resumable(net: Any, state: Path, solver_type: str) -> None:
    """Raise unless `state` is a solver state that a solver of this net and type can go on from."""
    if not state.is_file() or ".solverstate" not in state.name:
        raise InputError(
            f"{state} is not a .solverstate. A caffemodel goes to {option('weights')}."
        )
    if not is_engine():  # The engine checks by itself, where stock Caffe aborts.
        _require_fitting_history(net, state, solver_type)


def restore(solver: Any, state: Path) -> None:
    """Resume from the solver state, with the weights that lie beside it if there are any."""
    weights = weights_beside(state)
    if is_engine() or not weights.is_file():
        solver.restore(str(state))
        return
    # Stock Caffe would load the path in the state, where a later run's weights may be by now.
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder, state.name)
        shutil.copyfile(state, copy)
        _point_at(copy, weights)
        solver.restore(str(copy))


def _require_fitting_history(net: Any, state: Path, solver_type: str) -> None:
    """A solver keeps one or two arrays for each parameter. Shared parameters count once."""
    blobs = [blob for layer in net.layers for blob in layer.blobs]
    size_at_address = {blob.data.ctypes.data: blob.count for blob in blobs}
    arrays_each = copies_in_a_file(solver_type)
    if _history_sizes(state) != list(size_at_address.values()) * arrays_each:
        raise InputError(
            f"{state} does not fit: it comes from another net or solver type. "
            f"To take only its weights, give {weights_beside(state)} as {option('weights')}."
        )


def _history_sizes(state: Path) -> list[int]:
    if is_h5(state):
        with open_h5(state, "learned_net") as file:
            return [file["history"][str(index)].size for index in range(len(file["history"]))]
    try:
        history = caffe_pb2.SolverState.FromString(state.read_bytes()).history
    except DecodeError:
        raise InputError(f"{state} is cut off or damaged. Resume from an earlier one.") from None
    return [len(blob.data) or len(blob.double_data) for blob in history]


def _point_at(state: Path, weights: Path) -> None:
    """Change the path of the weights that a solver state names."""
    if not is_h5(state):
        with state.open("ab") as file:  # Of a field that comes twice, protobuf keeps the last.
            file.write(caffe_pb2.SolverState(learned_net=str(weights)).SerializeToString())
        return
    name = os.fsencode(weights)
    with h5py.File(state, "r+") as file:
        del file["learned_net"]
        file["learned_net"] = np.array(name, f"S{len(name) + 1}")  # Caffe reads a C string.
