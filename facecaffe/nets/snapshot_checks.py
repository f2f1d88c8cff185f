"""What would make a solver fail at its first snapshot, perhaps hours in."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from caffe.proto import caffe_pb2
from face_io.errors import InputError
from face_io.models.extras import as_input_errors, is_engine
from facecaffe_files.snapshot_sizes import copies_in_a_file, require_binary_fit


def check_snapshots(path: Path, param: caffe_pb2.SolverParameter, net: Any) -> None:
    """Raise if the solver at `path` could not save `net`, its training net."""
    if param.snapshot_format == param.HDF5:
        _check_names_for_hdf5(path, net)
    else:
        _check_size_for_protobuf(path, param, net)


def _check_size_for_protobuf(path: Path, param: caffe_pb2.SolverParameter, net: Any) -> None:
    values = sum(blob.count for layer in net.layers for blob in layer.blobs)
    copies = copies_in_a_file(_solver_type(param), param.snapshot_diff)
    with as_input_errors():
        require_binary_fit(values * copies, path)


def _check_names_for_hdf5(path: Path, net: Any) -> None:
    slashed = [name for name in net._layer_names if "/" in name]
    if slashed and not is_engine():
        raise InputError(
            f"{path}: stock Caffe cannot keep the layer {slashed[0]!r} in an HDF5 snapshot. "
            "Take the slashes out of the names of layers and blobs, or train on facecaffe's engine."
        )


def _solver_type(param: caffe_pb2.SolverParameter) -> str:
    """Old files give the type in `solver_type`. Only these two of them change a snapshot's size."""
    old_types = {param.ADAM: "Adam", param.ADADELTA: "AdaDelta"}
    return old_types.get(param.solver_type, param.type)
