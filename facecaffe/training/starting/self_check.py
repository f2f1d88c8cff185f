"""Whether this Caffe, as a package and as a command, can run our Python layers."""

from __future__ import annotations

import subprocess
import sys
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

from face_io.errors import InputError
from face_io.results import Result
from facecaffe.training.caffe_command import logging_environment, require_caffe

_NET = """
layer { name: "x" type: "DummyData" top: "x" dummy_data_param {
        shape { dim: 1 dim: 4 } data_filler { value: 1 } } }
layer { name: "unit" type: "Python" bottom: "x" top: "unit" loss_weight: 1
        python_param { module: "caffe_layers" layer: "L2Normalize" } }
"""
_EXPECTED_LINE = "Initial loss: 2\n"  # The vector (1, 1, 1, 1), at unit length, sums to 2.
_LOG_CHARACTERS_SHOWN = 1500


@dataclass(frozen=True, repr=False)
class CaffeInstallation(Result):
    """The Caffe that check_caffe found, which runs our Python layers.

    Attributes:
        package: The file that `import caffe` loads.
        is_engine: Whether that is facecaffe's engine, and not a compiled Caffe.
        command: The `caffe` command that belongs to this Python, or else the first on PATH.
        command_is_engine: Whether that command is the engine's.
        gpu: The number of the GPU that was compared with the CPU, or None.
        gpu_difference: The largest difference of a value or a gradient there, as a share of the
            largest value of its blob.
    """

    package: Path
    is_engine: bool
    command: Path
    command_is_engine: bool
    gpu: int | None = None
    gpu_difference: float | None = None


def check_caffe(gpu: int | None = None) -> CaffeInstallation:
    """Find the package and the command, and raise unless both can run Python layers."""
    try:
        import caffe
    except ImportError as error:
        raise InputError(
            f"{sys.executable} cannot import caffe ({error}). Run `pip install .`, or put your "
            "Caffe's python folder on PYTHONPATH."
        ) from None
    from face_io.models.extras import is_engine

    package = Path(caffe.__file__)
    if "Python" not in caffe.layer_type_list():
        raise InputError(
            f"the Caffe of {package} was built without Python layers. "
            "Rebuild with WITH_PYTHON_LAYER := 1."
        )
    command = require_caffe()
    _try_a_python_layer(command.path)
    found = CaffeInstallation(package, is_engine(), command.path, command.is_engine)
    if gpu is None:
        return found
    from facecaffe.training.starting.gpu_check import difference_from_cpu

    return replace(found, gpu=gpu, gpu_difference=difference_from_cpu(gpu))


def _try_a_python_layer(command: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        net = Path(folder, "net.prototxt")
        net.write_text(_NET)
        words = [str(command), "time", "-model", str(net), "-iterations", "1"]
        done = subprocess.run(words, env=logging_environment(), capture_output=True, text=True)
    if _EXPECTED_LINE not in done.stderr:
        raise InputError(
            f"the command {command} cannot run a Python layer:\n"
            f"{done.stderr[-_LOG_CHARACTERS_SHOWN:]}\n"
            "It must be built with Python layers, for the first python3 on PATH, "
            "and find this checkout on PYTHONPATH."
        )
