"""Changing the momentum of stock Caffe's solver, whose settings are read-only."""

from __future__ import annotations

import copy
import tempfile
from pathlib import Path
from typing import Any

from google.protobuf import text_format

import caffe
from caffe.proto import caffe_pb2
from caffe_layers.data.base import BatchData
from facecaffe.training.saving import restore


def rebuilt(solver: Any, param: caffe_pb2.SolverParameter, momentum: float, state: Path) -> Any:
    """A new solver, which goes on from `state`, a snapshot of where `solver` is."""
    for net in [solver.net, *solver.test_nets]:
        for layer in net.layers:
            if isinstance(layer, BatchData):
                layer.close()  # Stock Caffe never frees a Python layer.

    changed = copy.copy(param)
    changed.momentum = momentum
    if param.random_seed >= 0:  # Or every stage would draw the same dropout masks.
        changed.random_seed += solver.iter
    solver = solver_from(changed)
    restore(solver, state)
    return solver


def solver_from(param: caffe_pb2.SolverParameter) -> Any:
    with tempfile.NamedTemporaryFile("w", encoding="utf-8") as file:
        file.write(text_format.MessageToString(param))
        file.flush()
        return caffe.get_solver(file.name)
