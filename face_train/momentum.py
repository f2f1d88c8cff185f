"""Changing a solver's momentum as it runs, which a solver file cannot ask for."""

from __future__ import annotations

import copy
import tempfile
from pathlib import Path
from typing import Any

from google.protobuf import text_format

import caffe
from caffe.proto import caffe_pb2
from face_io.models.extras import is_engine


def with_momentum(solver: Any, param: caffe_pb2.SolverParameter, momentum: float) -> Any:
    """Stock Caffe's is read-only, so there a new solver goes on from a snapshot of this one."""
    if is_engine():
        solver.param.momentum = momentum
        return solver
    stem = f"{param.snapshot_prefix}_iter_{solver.iter}"
    ending = ".h5" if param.snapshot_format == param.HDF5 else ""
    files = [Path(f"{stem}.{kind}{ending}") for kind in ("caffemodel", "solverstate")]
    unwanted = [file for file in files if not file.exists()]
    solver.snapshot()
    for net in [solver.net, *solver.test_nets]:
        for layer in net.layers:
            getattr(layer, "close", bool)()  # Stock Caffe never frees a Python layer.

    changed = copy.copy(param)
    changed.momentum = momentum
    if param.random_seed >= 0:  # Or every stage would draw the same dropout masks.
        changed.random_seed += solver.iter
    with tempfile.NamedTemporaryFile("w", encoding="utf-8") as file:
        file.write(text_format.MessageToString(changed))
        file.flush()
        solver = caffe.get_solver(file.name)
    solver.restore(str(files[1]))
    for path in unwanted:
        path.unlink()
    return solver
