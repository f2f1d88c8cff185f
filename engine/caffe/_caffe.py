"""The names of stock Caffe's compiled module, from which some scripts import directly."""

# ruff: noqa: F401

from caffe import __version__
from caffe.core.blob import Blob
from caffe.core.vectors import (
    BlobVec,
    BoolVec,
    DtypeVec,
    IntVec,
    LayerVec,
    NetVec,
    RawBlobVec,
    StringVec,
)
from caffe.glog import info as log
from caffe.glog import init_log
from caffe.layer import Layer
from caffe.native import layer_type_list
from caffe.nccl import NCCL, has_nccl
from caffe.network.net import Net
from caffe.proto.caffe_pb2 import LayerParameter, SolverParameter
from caffe.runtime import (
    set_device,
    set_mode_cpu,
    set_mode_gpu,
    set_multiprocess,
    set_random_seed,
    set_solver_count,
    set_solver_rank,
    solver_count,
    solver_rank,
)
from caffe.solvers import (
    AdaDeltaSolver,
    AdaGradSolver,
    AdamSolver,
    NesterovSolver,
    RMSPropSolver,
    SGDSolver,
    get_solver,
)
from caffe.solvers.solver import Solver
from caffe.timer import Timer
