"""The six update rules, as Caffe defines them. They differ in detail from `torch.optim`'s.

Each turns the gradient `g`, in place, into the amount to subtract from the parameter.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass

from torch import Tensor

from caffe.proto.caffe_pb2 import SolverParameter as Param


def _average_squares(average: Tensor, values: Tensor, decay: float) -> Tensor:
    return average.mul_(decay).addcmul_(values, values, value=1 - decay)


def _sgd(param: Param, rate: float, _: int, g: Tensor, velocity: Tensor) -> None:
    g.copy_(velocity.mul_(param.momentum).add_(g, alpha=rate))


def _nesterov(param: Param, rate: float, _: int, g: Tensor, velocity: Tensor) -> None:
    velocity.mul_(param.momentum).add_(g.mul_(rate))
    g.add_(velocity, alpha=param.momentum)


def _adagrad(param: Param, rate: float, _: int, g: Tensor, squares: Tensor) -> None:
    g.div_(squares.addcmul_(g, g).sqrt().add_(param.delta)).mul_(rate)


def _rmsprop(param: Param, rate: float, _: int, g: Tensor, squares: Tensor) -> None:
    g.div_(_average_squares(squares, g, param.rms_decay).sqrt().add_(param.delta)).mul_(rate)


def _adadelta(param: Param, rate: float, _: int, g: Tensor, squares: Tensor, steps: Tensor) -> None:
    _average_squares(squares, g, param.momentum)
    g.mul_((steps + param.delta).div_(squares + param.delta).sqrt_())
    _average_squares(steps, g, param.momentum)
    g.mul_(rate)


def _adam(
    param: Param, rate: float, iteration: int, g: Tensor, mean: Tensor, squares: Tensor
) -> None:
    beta1, beta2, t = param.momentum, param.momentum2, iteration + 1
    mean.lerp_(g, 1 - beta1)
    spread = _average_squares(squares, g, beta2).sqrt().add_(param.delta)
    g.copy_(mean).div_(spread).mul_(rate * math.sqrt(1 - beta2**t) / (1 - beta1**t))


@dataclass(frozen=True)
class Rule:
    apply: Callable[..., None]  # (param, rate, iteration, g, *history)
    history_blobs: int = 1


RULES = {
    "SGD": Rule(_sgd),
    "Nesterov": Rule(_nesterov),
    "AdaGrad": Rule(_adagrad),
    "RMSProp": Rule(_rmsprop),
    "AdaDelta": Rule(_adadelta, 2),
    "Adam": Rule(_adam, 2),
}
