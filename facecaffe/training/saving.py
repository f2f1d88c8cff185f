"""Saving a net's weights and resuming a solver, alike on both Caffes."""

from __future__ import annotations

import os
import shutil
import tempfile
from pathlib import Path
from typing import Any, Sequence

import h5py
import numpy as np

from caffe.proto import caffe_pb2
from face_io.errors import InputError
from face_io.h5 import open_h5
from face_io.models.extras import is_engine
from facecaffe_files import model_notes
from facecaffe_files.snapshot_sizes import fits_protobuf
from facecaffe_files.whole import whole_file


def needs_h5(net: Any) -> bool:
    return not fits_protobuf(sum(blob.count for layer in net.layers for blob in layer.blobs))


def save_weights(net: Any, path: Path, loaded_notes: Sequence[bytes] = ()) -> None:
    """As in Caffe, the name decides the format."""
    save = net.save_hdf5 if path.suffix == ".h5" else net.save
    if is_engine():
        save(str(path))
        return
    with whole_file(path) as partial:
        save(str(partial))
        add_notes(net, partial, loaded_notes)


def add_notes(net: Any, weights: Path, loaded_notes: Sequence[bytes]) -> None:
    """To weights that stock Caffe has just saved. The engine does this itself."""
    if not is_engine():
        ours = [layer for layer in net.layers if hasattr(layer, "notes_for_caffemodel")]
        own = [note for layer in ours for note in layer.notes_for_caffemodel()]
        model_notes.append(weights, dict.fromkeys([*loaded_notes, *own]))


def weights_beside(state: Path) -> Path:
    start, _, ending = state.name.rpartition(".solverstate")
    return state.with_name(f"{start}.caffemodel{ending}")


def restore(solver: Any, state: Path) -> None:
    """With the weights beside the state, if any.

    Stock Caffe would load the path in the state, where a later run's weights may be by now.
    """
    if not state.is_file() or ".solverstate" not in state.name:
        raise InputError(f"{state} is not a .solverstate. A caffemodel goes to --weights.")
    weights = weights_beside(state)
    if is_engine() or not weights.is_file():
        solver.restore(str(state))
        return
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder, state.name)
        if state.suffix == ".h5":
            open_h5(state, "learned_net").close()
        shutil.copyfile(state, copy)
        _point_at(copy, weights)
        solver.restore(str(copy))


def _point_at(state: Path, weights: Path) -> None:
    if state.suffix != ".h5":
        with state.open("ab") as file:  # Of a field that comes twice, protobuf keeps the last.
            file.write(caffe_pb2.SolverState(learned_net=str(weights)).SerializeToString())
        return
    name = os.fsencode(weights)
    with h5py.File(state, "r+") as file:
        del file["learned_net"]
        file["learned_net"] = np.array(name, f"S{len(name) + 1}")  # Caffe reads a C string.
