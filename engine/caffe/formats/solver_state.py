"""What a solver needs to resume, beside the weights: .solverstate and .solverstate.h5 files."""

from __future__ import annotations

import os
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from caffe.errors import CaffeError, located
from caffe.formats import arrays, files
from caffe.proto import stored_pb2


@dataclass(frozen=True)
class SolverState:
    """A solver's progress.

    `current_step` is how often the learning rate has been multiplied by gamma, `weights` is the
    name of the snapshot's model, and `history` holds the update rule's arrays, such as momentum.
    """

    iteration: int
    current_step: int
    weights: str
    history: list[arrays.StoredArray]


def read(path: files.FileName) -> SolverState:
    """Read a binary or HDF5 solver state. Its `weights` then name a file that exists."""
    state = _read_h5(path) if files.is_h5(path) else _read_binary(path)
    if state is None:
        raise CaffeError(
            f"{path} is not a solver state. Resume from the .solverstate file, "
            "or start afresh from a .caffemodel with -weights."
        )
    return replace(state, weights=_find_weights(Path(path), state.weights))


def _read_binary(path: files.FileName) -> SolverState | None:
    """Return the state, or None if the file holds something else."""
    stored = files.read_binary(path, stored_pb2.SolverState(), "solverstate")
    if not stored.HasField("iter"):  # A caffemodel parses as a solver state too, without this.
        return None
    with located(str(path)):
        history = [arrays.decode(blob) for blob in stored.history]
    return SolverState(stored.iter, stored.current_step, os.fsdecode(stored.learned_net), history)


def _read_h5(path: files.FileName) -> SolverState | None:
    """Return the state, or None if the file holds something else."""
    with files.open_h5(path) as file:
        if not {"iter", "current_step", "learned_net", "history"} <= set(file):
            return None
        blobs = [file["history"][name][()] for name in sorted(file["history"], key=int)]
        return SolverState(
            iteration=file["iter"][()].item(),
            current_step=file["current_step"][()].item(),
            weights=os.fsdecode(file["learned_net"][()]),
            history=[arrays.StoredArray(np.array(blob, np.float32)) for blob in blobs],
        )


def _find_weights(state: Path, recorded: str) -> str:
    """Return where the weights are now, given the path that the state has recorded for them.

    The two files are written side by side. After a move the recorded path is gone or, worse,
    belongs to a newer run, so the neighbour comes first.
    """
    name = recorded.replace("\\", "/").rpartition("/")[2]  # It may have been written on Windows.
    beside = state.parent / name
    for candidate in (beside, Path(recorded)):
        if candidate.is_file():
            return str(candidate)
    raise CaffeError(f"{state} needs the weights {recorded!r}. Put that file beside it.")


def write(path: files.FileName, state: SolverState) -> None:
    """Write a solver state: as HDF5 if the name ends in .h5, and otherwise binary."""
    if files.is_h5(path):
        _write_h5(path, state)
    else:
        _write_binary(path, state)


def _write_h5(path: files.FileName, state: SolverState) -> None:
    with files.completed(path) as partial, files.open_h5(partial, "w") as file:
        file["iter"] = np.array([state.iteration], np.int32)
        file["current_step"] = np.array([state.current_step], np.int32)
        name = os.fsencode(state.weights)
        file["learned_net"] = np.array(name, f"S{len(name) + 1}")  # Caffe reads a C string.
        history = file.create_group("history")
        for index, array in enumerate(state.history):
            history[str(index)] = array.values


def _write_binary(path: files.FileName, state: SolverState) -> None:
    stored = stored_pb2.SolverState(
        iter=state.iteration,
        learned_net=os.fsencode(state.weights),
        history=[arrays.encode(array.values) for array in state.history],
        current_step=state.current_step,
    )
    files.write_binary(path, stored)
