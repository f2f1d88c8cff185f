"""The learning rate at each iteration."""

from __future__ import annotations

import math

from caffe import glog
from caffe.errors import CaffeError
from caffe.proto.caffe_pb2 import SolverParameter

_POLICIES = ("fixed", "step", "multistep", "exp", "inv", "poly", "sigmoid")


class RateSchedule:
    """A solver's lr_policy.

    `current_step` is how often "step" or "multistep" has applied gamma. Snapshots keep it.
    """

    def __init__(self, param: SolverParameter) -> None:
        self.param = param
        self.current_step = 0

    def check(self) -> None:
        """Raise a CaffeError if the policy is unknown, or lacks a setting that it needs."""
        param = self.param
        if param.lr_policy not in _POLICIES:
            raise CaffeError(f"lr_policy is {param.lr_policy!r}; use one of {', '.join(_POLICIES)}")
        if param.lr_policy == "step" and param.stepsize <= 0:
            raise CaffeError('lr_policy "step" needs a stepsize above 0')
        if param.lr_policy == "poly" and param.max_iter <= 0:
            raise CaffeError('lr_policy "poly" needs a max_iter above 0')

    def rate(self, iteration: int) -> float:
        """Return the learning rate. Call this once for each iteration, in order."""
        return self.param.base_lr * self._factor(iteration)

    def _factor(self, iteration: int) -> float:
        param = self.param
        match param.lr_policy:
            case "step":
                self.current_step = iteration // param.stepsize
                return param.gamma**self.current_step
            case "multistep":
                upcoming = param.stepvalue[self.current_step :]
                if upcoming and iteration >= upcoming[0]:
                    self.current_step += 1
                    glog.info(
                        f"MultiStep Status: Iteration {iteration}, step = {self.current_step}"
                    )
                return param.gamma**self.current_step
            case "exp":
                return param.gamma**iteration
            case "inv":
                return (1 + param.gamma * iteration) ** -param.power
            case "poly":
                return max(1 - iteration / param.max_iter, 0) ** param.power
            case "sigmoid":  # This is 1 / (1 + exp(-z)), in a form that cannot overflow.
                z = param.gamma * (iteration - param.stepsize)
                return (1 + math.tanh(z / 2)) / 2
        return 1
