"""The six update rules, as Caffe defines them. They differ in detail from `torch.optim`'s.

Each turns the gradient `g`, in place, into the amount to subtract from the parameter. Its further
arguments are the parameter's history, of the same shape, which it also updates in place.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass

from torch import Tensor

from caffe.proto.caffe_pb2 import SolverParameter


def _add_to_mean_square(mean_square: Tensor, values: Tensor, decay: float) -> None:
    """Move a running mean of squares towards the squares of `values`."""
    mean_square.mul_(decay).addcmul_(values, values, value=1 - decay)


def _sgd(param: SolverParameter, rate: float, _: int, g: Tensor, velocity: Tensor) -> None:
    velocity.mul_(param.momentum).add_(g, alpha=rate)
    g.copy_(velocity)


def _nesterov(param: SolverParameter, rate: float, _: int, g: Tensor, velocity: Tensor) -> None:
    g.mul_(rate)
    velocity.mul_(param.momentum).add_(g)
    g.add_(velocity, alpha=param.momentum)


def _adagrad(param: SolverParameter, rate: float, _: int, g: Tensor, sum_square: Tensor) -> None:
    sum_square.addcmul_(g, g)
    spread = sum_square.sqrt().add_(param.delta)
    g.div_(spread).mul_(rate)


def _rmsprop(param: SolverParameter, rate: float, _: int, g: Tensor, mean_square: Tensor) -> None:
    _add_to_mean_square(mean_square, g, param.rms_decay)
    spread = mean_square.sqrt().add_(param.delta)
    g.div_(spread).mul_(rate)


def _adadelta(
    param: SolverParameter,
    rate: float,
    _: int,
    g: Tensor,
    mean_square: Tensor,
    mean_square_update: Tensor,
) -> None:
    _add_to_mean_square(mean_square, g, param.momentum)
    ratio = (mean_square_update + param.delta).div_(mean_square + param.delta)
    g.mul_(ratio.sqrt_())
    _add_to_mean_square(mean_square_update, g, param.momentum)
    g.mul_(rate)


def _adam(
    param: SolverParameter,
    rate: float,
    iteration: int,
    g: Tensor,
    mean: Tensor,
    mean_square: Tensor,
) -> None:
    beta1 = param.momentum
    beta2 = param.momentum2
    mean.lerp_(g, 1 - beta1)
    _add_to_mean_square(mean_square, g, beta2)
    spread = mean_square.sqrt().add_(param.delta)
    # Both means start at zero, and this makes up for that.
    t = iteration + 1
    corrected_rate = rate * math.sqrt(1 - beta2**t) / (1 - beta1**t)
    g.copy_(mean).div_(spread).mul_(corrected_rate)


@dataclass(frozen=True)
class Rule:
    """An update rule, called as `apply(param, rate, iteration, g, *history)`.

    `history_blobs` is how many arrays it keeps for each parameter.
    """

    apply: Callable[..., None]
    history_blobs: int = 1


RULES = {
    "SGD": Rule(_sgd),
    "Nesterov": Rule(_nesterov),
    "AdaGrad": Rule(_adagrad),
    "RMSProp": Rule(_rmsprop),
    "AdaDelta": Rule(_adadelta, history_blobs=2),
    "Adam": Rule(_adam, history_blobs=2),
}
