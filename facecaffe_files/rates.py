"""The learning rate that a solver's lr_policy gives, which stock Caffe does not tell Python."""

from __future__ import annotations

import math
from typing import Any


def rate_at(param: Any, iteration: int) -> float:
    """Return the rate of the update that follows `iteration` steps of a SolverParameter."""
    if param.lr_policy == "step":
        drops = iteration // param.stepsize
    else:
        drops = sum(iteration >= step for step in param.stepvalue)
    return float(param.base_lr * rate_factor(param, iteration, drops))


def rate_factor(param: Any, iteration: int, drops: int) -> float:
    """Return what base_lr is multiplied by. "step" or "multistep" has had that many `drops`."""
    policy = param.lr_policy
    if policy in ("step", "multistep"):
        return float(param.gamma**drops)
    if policy == "exp":
        return float(param.gamma**iteration)
    if policy == "inv":
        return float((1 + param.gamma * iteration) ** -param.power)
    if policy == "poly":
        return float(max(1 - iteration / param.max_iter, 0) ** param.power)
    if policy == "sigmoid":  # This is 1 / (1 + exp(-z)), in a form that cannot overflow.
        z = param.gamma * (iteration - param.stepsize)
        return (1 + math.tanh(z / 2)) / 2
    return 1
