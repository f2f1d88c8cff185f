"""From the gradients in the parameters' diffs to new parameters."""

from __future__ import annotations

from collections.abc import Sequence

import torch

from caffe import glog
from caffe.core.blob import Blob, Parameter
from caffe.errors import CaffeError
from caffe.network.graph import Learnable
from caffe.proto.caffe_pb2 import SolverParameter
from caffe.runtime import settings
from caffe.solvers.rules import RULES

# A parameter, and the blob that holds its velocity.
_WithVelocity = tuple[Blob, Blob]


def _check_settings(param: SolverParameter) -> None:
    if param.type not in RULES:
        raise CaffeError(f"type is {param.type!r}; use one of {', '.join(RULES)}")
    if param.regularization_type not in ("L1", "L2"):
        raise CaffeError(f"regularization_type is {param.regularization_type!r}; use L1 or L2")
    if param.type in ("AdaGrad", "RMSProp") and param.momentum:
        raise CaffeError(f"{param.type} has no momentum; remove that line")
    if not 0 <= param.rms_decay < 1:
        raise CaffeError(f"rms_decay is {param.rms_decay:g}; it must be from 0 to below 1")


class Updater:
    """Clips the gradients, adds the weight decay, and applies the solver's update rule."""

    def __init__(self, param: SolverParameter, learnables: Sequence[Learnable]) -> None:
        _check_settings(param)
        self.param = param
        self.learnables = learnables
        self.rule = RULES[param.type]
        # The order is a solverstate's: every parameter's first history blob, then every second one.
        self.history = [
            Parameter(*learnable.blob.shape)
            for _ in range(self.rule.history_blobs)
            for learnable in learnables
        ]

    def apply(self, rate: float, iteration: int, show_updates: bool = True) -> None:
        """Update every parameter from the gradient in its diff, summed over iter_size passes.

        With `show_updates`, each diff is left holding its update, as Caffe always leaves it.
        Without, the engine may save itself that copy.
        """
        factor = self._clipping_factor() / self.param.iter_size
        may_fuse = factor == 1 and self._suits_fused_sgd()
        fused_groups: dict[tuple[float, float], list[_WithVelocity]] = {}
        for index, learnable in enumerate(self.learnables):
            blob = learnable.blob
            spec = learnable.spec
            if spec.lr_mult == 0:
                blob.clear_diff()
                continue
            own_rate = rate * spec.lr_mult
            decay = self.param.weight_decay * spec.decay_mult
            if may_fuse and not blob.diff_storage.handed_out:
                fused_groups.setdefault((own_rate, decay), []).append((blob, self.history[index]))
            else:
                self._update_one(index, factor, own_rate, decay, iteration)
        for (own_rate, decay), pairs in fused_groups.items():
            self._fused_sgd(pairs, own_rate, decay, show_updates)

    def _update_one(
        self, index: int, factor: float, rate: float, decay: float, iteration: int
    ) -> None:
        """Update the parameter of that index, after multiplying its gradient by `factor`."""
        blob = self.learnables[index].blob
        weights = blob.data_tensor
        gradient = blob.diff_tensor
        if factor != 1:
            gradient *= factor
        if decay:
            is_l1 = self.param.regularization_type == "L1"
            gradient.add_(weights.sign() if is_l1 else weights, alpha=decay)
        history = [past.data_tensor for past in self.history[index :: len(self.learnables)]]
        self.rule.apply(self.param, rate, iteration, gradient, *history)
        update = gradient  # The rule has turned the one into the other.
        blob.diff_tensor = update
        blob.data_tensor = weights.sub_(update)

    def _suits_fused_sgd(self) -> bool:
        param = self.param
        is_usual = param.type == "SGD" and param.regularization_type == "L2" and param.momentum > 0
        # Small rates need a kernel that keeps `dampening` in float64, as the CPU's does.
        return is_usual and settings.device == "cpu"

    def _fused_sgd(
        self, pairs: list[_WithVelocity], rate: float, decay: float, show_updates: bool
    ) -> None:
        """Update parameters that share a rate and a decay, in one pass over memory instead of five.

        Caffe applies the rate before the momentum, so PyTorch's dampening plays its part.
        """
        weights = [blob.data_tensor for blob, _ in pairs]
        diffs = [blob.diff_tensor for blob, _ in pairs]
        velocities = [velocity.data_tensor for _, velocity in pairs]
        torch._fused_sgd_(
            weights,
            diffs,
            velocities,
            weight_decay=decay,
            momentum=self.param.momentum,
            dampening=1 - rate,
            lr=1.0,
            nesterov=False,
            maximize=False,
            is_first_step=False,
        )
        for (blob, _), values, velocity in zip(pairs, weights, velocities, strict=True):
            blob.data_tensor = values
            if show_updates:
                blob.diff_tensor = velocity

    def _clipping_factor(self) -> float:
        """Return the factor that brings the gradients' joint L2 norm down to clip_gradients."""
        limit = self.param.clip_gradients
        if limit < 0:
            return 1
        diffs = [one.blob.diff_tensor for one in self.learnables if one.spec.lr_mult]
        if not diffs:
            return 1
        norm = float(torch.nn.utils.get_total_norm(diffs))
        if norm <= limit:
            return 1
        glog.info(
            f"Gradient clipping: scaling down gradients (L2 norm {norm:g} > {limit:g}) "
            f"by scale factor {limit / norm:g}"
        )
        return limit / norm
