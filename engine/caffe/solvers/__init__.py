"""Solvers: the training loop, the update rules and the learning-rate policies."""

from __future__ import annotations

from caffe.formats.files import FileName
from caffe.solvers.solver import Solver


def get_solver(path: FileName) -> Solver:
    """The solver of the type that the file names."""
    return Solver(path)


class SGDSolver(Solver):
    forced_type = "SGD"


class NesterovSolver(Solver):
    forced_type = "Nesterov"


class AdaGradSolver(Solver):
    forced_type = "AdaGrad"


class RMSPropSolver(Solver):
    forced_type = "RMSProp"


class AdaDeltaSolver(Solver):
    forced_type = "AdaDelta"


class AdamSolver(Solver):
    forced_type = "Adam"
