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


class Updater:
    def __init__(self, param: SolverParameter, learnables: Sequence[Learnable]) -> None:
        if param.type not in RULES:
            raise CaffeError(f"type is {param.type!r}; use one of {', '.join(RULES)}")
        if param.regularization_type not in ("L1", "L2"):
            raise CaffeError(f"regularization_type is {param.regularization_type!r}; use L1 or L2")
        if param.type in ("AdaGrad", "RMSProp") and param.momentum:
            raise CaffeError(f"{param.type} has no momentum; remove that line")
        if not 0 <= param.rms_decay < 1:
            raise CaffeError(f"rms_decay is {param.rms_decay:g}; it must be from 0 to below 1")
        self.param, self.learnables, self.rule = param, learnables, RULES[param.type]
        # In a solverstate's order: every parameter's first history blob, then every second one.
        self.history = [
            Parameter(*learnable.blob.shape)
            for _ in range(self.rule.history_blobs)
            for learnable in learnables
        ]

    def apply(self, rate: float, iteration: int, show: bool = True) -> None:
        """With `show`, each diff is left holding its update, as Caffe always leaves it."""
        param = self.param
        factor = self._clipping_factor() / param.iter_size
        fused: dict[tuple[float, float], list[tuple[Blob, Blob]]] = {}
        for index, learnable in enumerate(self.learnables):
            blob, spec = learnable.blob, learnable.spec
            if spec.lr_mult == 0:
                if not blob.diff_storage.untouched:
                    blob.diff_tensor = blob.diff_tensor.zero_()
                continue
            if self._fuses and factor == 1 and not blob.diff_storage.handed_out:
                pair = blob, self.history[index]
                fused.setdefault((rate * spec.lr_mult, spec.decay_mult), []).append(pair)
                continue
            weights, gradient = blob.data_tensor, blob.diff_tensor
            if factor != 1:
                gradient *= factor
            if decay := param.weight_decay * spec.decay_mult:
                is_l1 = param.regularization_type == "L1"
                gradient.add_(weights.sign() if is_l1 else weights, alpha=decay)
            history = [past.data_tensor for past in self.history[index :: len(self.learnables)]]
            self.rule.apply(param, rate * spec.lr_mult, iteration, gradient, *history)
            blob.diff_tensor = gradient
            blob.data_tensor = weights.sub_(gradient)
        for (own_rate, decay_mult), pairs in fused.items():
            self._fused_sgd(pairs, own_rate, param.weight_decay * decay_mult, show)

    @property
    def _fuses(self) -> bool:
        """Small rates need a kernel that keeps `dampening` in float64, as the CPU's does."""
        param = self.param
        is_usual = param.type == "SGD" and param.regularization_type == "L2" and param.momentum > 0
        return is_usual and settings.device == "cpu"

    def _fused_sgd(
        self, pairs: list[tuple[Blob, Blob]], rate: float, decay: float, show: bool
    ) -> None:
        """One pass over memory in place of five. PyTorch's dampening plays the part of the rate."""
        weights = [blob.data_tensor for blob, _ in pairs]
        diffs = [blob.diff_tensor for blob, _ in pairs]
        velocities = [past.data_tensor for _, past in pairs]
        torch._fused_sgd_(
            *(weights, diffs, velocities),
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
            if show:
                blob.diff_tensor = velocity

    def _clipping_factor(self) -> float:
        limit = self.param.clip_gradients
        if limit < 0 or not any(learnable.spec.lr_mult for learnable in self.learnables):
            return 1
        diffs = [
            learnable.blob.diff_tensor for learnable in self.learnables if learnable.spec.lr_mult
        ]
        norm = float(torch.nn.utils.get_total_norm(diffs))
        if norm <= limit:
            return 1
        glog.info(
            f"Gradient clipping: scaling down gradients (L2 norm {norm:g} > {limit:g}) "
            f"by scale factor {limit / norm:g}"
        )
        return limit / norm
