"""The learning rate at each iteration."""

from __future__ import annotations

from caffe import glog
from caffe.errors import CaffeError
from caffe.proto.caffe_pb2 import SolverParameter
from facecaffe_files.rates import rate_factor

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
        self._count_drops(iteration)
        return self.param.base_lr * rate_factor(self.param, iteration, self.current_step)

    def _count_drops(self, iteration: int) -> None:
        param = self.param
        if param.lr_policy == "step":
            self.current_step = iteration // param.stepsize
        if param.lr_policy == "multistep":
            upcoming = param.stepvalue[self.current_step :]
            if upcoming and iteration >= upcoming[0]:
                self.current_step += 1
                glog.info(f"MultiStep Status: Iteration {iteration}, step = {self.current_step}")
