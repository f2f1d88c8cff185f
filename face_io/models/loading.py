"""Loading a net and its weights, on either Caffe."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import caffe
from face_io.inputs import note_input
from face_io.models import weights as weight_files
from face_io.models.extras import as_input_errors, tune_process


def set_up_caffe(precision: str = "float32", gpu: int | None = None) -> None:
    tune_process(precision)
    if gpu is not None:
        with as_input_errors():
            caffe.set_device(gpu)
            caffe.set_mode_gpu()


def load_net(path: Path, phase: int = caffe.TEST) -> Any:
    with as_input_errors():
        return caffe.Net(str(path), phase)


def load_weights(net: Any, model: Path, weights: Path) -> None:
    """Every layer must get its weights: features from a half-loaded net look fine, and are not."""
    note_input(model)
    note_input(weights)
    remedy = (
        f"Give the weights that were trained with {model}. If its bias_term or group is wrong, "
        "tools/convert_prototxt.py --weights mends that."
    )
    weight_files.check_covers(weights, weight_files.read_shapes(weights), net, remedy)
    copy_weights(net, weights)


def copy_weights(net: Any, weights: Path) -> None:
    with as_input_errors():
        (net.load_hdf5 if weights.suffix == ".h5" else net.copy_from)(str(weights))
