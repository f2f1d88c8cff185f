"""Solvers: the training loop, the update rules and the learning-rate policies."""

from __future__ import annotations

from caffe.formats import prototxt
from caffe.formats.files import FileName
from caffe.solvers.solver import Solver


def get_solver(path: FileName) -> Solver:
    """Return the solver that a prototxt describes, with its nets built. For example::

    solver = caffe.get_solver("solver.prototxt")
    solver.step(100)
    solver.net.save("face.caffemodel")
    """
    param = prototxt.read_solver(path)
    return _BY_TYPE.get(param.type, Solver)(path, param)  # Solver names an unknown type.


class SGDSolver(Solver):
    """A solver that uses stochastic gradient descent with momentum, whatever its file says."""

    forced_type = "SGD"


class NesterovSolver(Solver):
    """A solver that uses Nesterov's accelerated gradient, whatever its file says."""

    forced_type = "Nesterov"


class AdaGradSolver(Solver):
    """A solver that uses AdaGrad, whatever its file says."""

    forced_type = "AdaGrad"


class RMSPropSolver(Solver):
    """A solver that uses RMSProp, whatever its file says."""

    forced_type = "RMSProp"


class AdaDeltaSolver(Solver):
    """A solver that uses AdaDelta, whatever its file says."""

    forced_type = "AdaDelta"


class AdamSolver(Solver):
    """A solver that uses Adam, whatever its file says."""

    forced_type = "Adam"


_BY_TYPE = {kind.forced_type: kind for kind in Solver.__subclasses__()}
