"""What would make a solver fail at its first snapshot, perhaps hours in."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from caffe.proto import caffe_pb2
from face_io.errors import InputError
from face_io.models.extras import as_input_errors, is_engine
from facecaffe_files.snapshot_sizes import copies_in_a_file, require_binary_fit


def check_snapshots(path: Path, param: caffe_pb2.SolverParameter, net: Any) -> None:
    """`net` is the training net of the solver file at `path`."""
    if param.snapshot_format != param.HDF5:
        values = sum(blob.count for layer in net.layers for blob in layer.blobs)
        with as_input_errors():
            require_binary_fit(
                values * copies_in_a_file(_type_of(param), param.snapshot_diff), path
            )
        return
    slashed = [name for name in net._layer_names if "/" in name]
    if slashed and not is_engine():
        raise InputError(
            f"{path}: stock Caffe cannot keep the layer {slashed[0]!r} in an HDF5 snapshot. Take "
            "the slashes out of the names of layers and blobs, or train on facecaffe's engine."
        )


def _type_of(param: caffe_pb2.SolverParameter) -> str:
    """Old files give it as solver_type."""
    old_types = {param.ADAM: "Adam", param.ADADELTA: "AdaDelta"}
    return old_types.get(param.solver_type, param.type)
