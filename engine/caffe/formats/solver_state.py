"""What a solver needs to resume, beside the weights: the .solverstate file."""

from __future__ import annotations

import os
from dataclasses import dataclass
from pathlib import Path

from caffe.errors import CaffeError, located
from caffe.formats import arrays, files
from caffe.proto import stored_pb2


@dataclass(frozen=True)
class SolverState:
    iteration: int
    current_step: int
    weights: str
    history: list[arrays.StoredArray]


def read(path: files.FileName) -> SolverState:
    stored = files.read_binary(path, stored_pb2.SolverState(), "solverstate")
    # A caffemodel parses as a solver state too, but without the iteration.
    if not stored.HasField("iter"):
        raise CaffeError(
            f"{path} is not a solver state. Resume from the .solverstate file, "
            "or start afresh from a .caffemodel with -weights."
        )
    with located(str(path)):
        history = [arrays.decode(blob) for blob in stored.history]
    weights = _find_weights(Path(path), os.fsdecode(stored.learned_net))
    return SolverState(stored.iter, stored.current_step, weights, history)


def _find_weights(state: Path, recorded: str) -> str:
    # The two files are written side by side. After a move the recorded path is gone or, worse,
    # belongs to a newer run, so the neighbour comes first.
    beside = state.with_name(recorded.replace("\\", "/").rpartition("/")[2] or "?")
    for candidate in (beside, Path(recorded)):
        if candidate.is_file():
            return str(candidate)
    raise CaffeError(f"{state} needs the weights {recorded!r}. Put that file beside it.")


def write(path: files.FileName, state: SolverState) -> None:
    stored = stored_pb2.SolverState(
        iter=state.iteration,
        learned_net=os.fsencode(state.weights),
        history=[arrays.encode(array.values) for array in state.history],
        current_step=state.current_step,
    )
    files.write_binary(path, stored)
