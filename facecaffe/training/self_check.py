"""Whether this Caffe, as a package and as a command, can run our Python layers."""

from __future__ import annotations

import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Iterator

from face_io.errors import InputError
from facecaffe.training.commands import caffe_command, logging_environment

# The vector (1, 1, 1, 1), at unit length, sums to 2.
_NET = """
layer { name: "x" type: "DummyData" top: "x" dummy_data_param {
        shape { dim: 1 dim: 4 } data_filler { value: 1 } } }
layer { name: "unit" type: "Python" bottom: "x" top: "unit" loss_weight: 1
        python_param { module: "caffe_layers" layer: "L2Normalize" } }
"""


def check_caffe() -> Iterator[str]:
    """Yields what to tell the user, as it finds out."""
    try:
        import caffe
    except ImportError as error:
        raise InputError(
            f"{sys.executable} cannot import caffe ({error}). Run `pip install .`, or put your "
            "Caffe's python folder on PYTHONPATH."
        ) from None
    from face_io.models.extras import is_engine, whose_caffe

    yield f"Package: {caffe.__file__} ({whose_caffe(is_engine())})"
    if "Python" not in caffe.layer_type_list():
        raise InputError("it was built without Python layers. Rebuild with WITH_PYTHON_LAYER := 1.")
    yield f"Command: {caffe_command()}"
    with tempfile.TemporaryDirectory() as folder:
        (net := Path(folder, "net.prototxt")).write_text(_NET)
        command = [caffe_command(), "time", "-model", str(net), "-iterations", "1"]
        log = subprocess.run(
            command, env=logging_environment(), capture_output=True, text=True
        ).stderr
    if "Initial loss: 2\n" not in log:
        raise InputError(
            f"the command cannot run a Python layer:\n{log[-1500:]}\nIt must be built with Python "
            "layers, for the first python3 on PATH, and find this checkout on PYTHONPATH."
        )
    yield "It runs our Python layers."
