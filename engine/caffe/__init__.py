"""Caffe's Python interface, on PyTorch. PyTorch is imported only once a net or solver is used.

For example::

    import caffe

    net = caffe.Net("deploy.prototxt", caffe.TEST, weights="face.caffemodel")
    features = net.forward(data=images)["fc5"]
"""

from __future__ import annotations

import importlib
from typing import TYPE_CHECKING, Any

from caffe import glog, io, proto, runtime
from caffe.detector import Detector
from caffe.errors import CaffeError
from caffe.glog import info as log
from caffe.glog import init_log
from caffe.layer import Layer
from caffe.nccl import NCCL, has_nccl
from caffe.net_spec import NetSpec, layers, params, to_proto
from caffe.proto.caffe_pb2 import TEST, TRAIN
from caffe.runtime import (
    reuse_freed_memory,
    set_device,
    set_mode_cpu,
    set_mode_gpu,
    set_multiprocess,
    set_precision,
    set_random_seed,
    set_solver_count,
    set_solver_rank,
    solver_count,
    solver_rank,
)
from caffe.timer import Timer

if TYPE_CHECKING:
    from caffe.classifier import Classifier
    from caffe.native import layer_type_list
    from caffe.network.net import Net
    from caffe.solvers import (
        AdaDeltaSolver,
        AdaGradSolver,
        AdamSolver,
        NesterovSolver,
        RMSPropSolver,
        SGDSolver,
        get_solver,
    )

__version__ = "1.0.0"  # This is the version of the Caffe whose interface we have. Scripts test it.

# These names need PyTorch, so each is imported from its module when it is first used.
_LAZY = {
    "Net": "caffe.network.net",
    "layer_type_list": "caffe.native",
    "Classifier": "caffe.classifier",
    "SGDSolver": "caffe.solvers",
    "NesterovSolver": "caffe.solvers",
    "AdaGradSolver": "caffe.solvers",
    "RMSPropSolver": "caffe.solvers",
    "AdaDeltaSolver": "caffe.solvers",
    "AdamSolver": "caffe.solvers",
    "get_solver": "caffe.solvers",
}

# Scripts reach these modules as attributes, without importing them.
_LAZY_MODULES = ("_caffe", "classifier", "coord_map", "draw", "pycaffe")

__all__ = [
    "NCCL",
    "TEST",
    "TRAIN",
    "AdaDeltaSolver",
    "AdaGradSolver",
    "AdamSolver",
    "CaffeError",
    "Classifier",
    "Detector",
    "Layer",
    "NesterovSolver",
    "Net",
    "NetSpec",
    "RMSPropSolver",
    "SGDSolver",
    "Timer",
    "get_solver",
    "glog",
    "has_nccl",
    "init_log",
    "io",
    "layer_type_list",
    "layers",
    "log",
    "params",
    "proto",
    "reuse_freed_memory",
    "runtime",
    "set_device",
    "set_mode_cpu",
    "set_mode_gpu",
    "set_multiprocess",
    "set_precision",
    "set_random_seed",
    "set_solver_count",
    "set_solver_rank",
    "solver_count",
    "solver_rank",
    "to_proto",
]


def __getattr__(name: str) -> Any:
    if name in _LAZY_MODULES:
        return importlib.import_module(f"caffe.{name}")
    if name not in _LAZY:
        raise AttributeError(f"module 'caffe' has no attribute {name!r}")
    return getattr(importlib.import_module(_LAZY[name]), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *_LAZY, *_LAZY_MODULES})
