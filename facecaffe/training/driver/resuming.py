"""Finding the snapshot from which a run can go on."""

from __future__ import annotations

from pathlib import Path

from google.protobuf.message import DecodeError

from caffe.proto import caffe_pb2
from face_io.errors import InputError
from face_io.h5 import open_h5
from face_io.log import log
from face_io.models.weights import is_h5, read_shapes
from facecaffe.training.driver.saving import weights_beside
from facecaffe_files.snapshot_names import Prefix, is_solver_state


def last_whole_state(prefix: Prefix) -> Path | None:
    """Return the latest solver state that is whole and has whole weights, or None.

    Stock Caffe writes a snapshot under its final name, so a kill can leave a part of one.
    """
    iterations = prefix.snapshot_files()
    states = filter(is_solver_state, iterations)
    for state in sorted(states, key=iterations.__getitem__, reverse=True):
        if _is_whole_state(state) and _are_whole_weights(weights_beside(state)):
            return state
        log.info(f"Passing over {state}, since it or its caffemodel is cut off or missing")
    return None


def _is_whole_state(state: Path) -> bool:
    try:
        if is_h5(state):
            with open_h5(state, "iter", "learned_net") as file:
                return "history" in file
        # This field comes last, and a file that is cut between two fields still parses.
        return caffe_pb2.SolverState.FromString(state.read_bytes()).HasField("current_step")
    except (InputError, DecodeError):
        return False


def _are_whole_weights(weights: Path) -> bool:
    try:
        return weights.is_file() and bool(read_shapes(weights))
    except InputError:
        return False
