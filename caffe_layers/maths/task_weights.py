"""Learned weights between the losses of several tasks (Yin and Liu, TIP 2018)."""

from __future__ import annotations

from typing import NamedTuple

from array_api_compat import array_namespace

from caffe_layers.maths import Array


class Weighted(NamedTuple):
    loss: Array
    weights: Array
    logit_gradient: Array
    loss_gradient: Array


def weigh_losses(logits: Array, losses: Array, barrier: float) -> Weighted:
    """sum_k mu_k L_k + barrier * sum_k L_k * KL(equal shares || mu), for K losses.

    mu is the mean over the batch of the softmax of `logits` (M x K). The first term alone is
    the published rule, whose minimum gives all weight to the smallest loss. With the second,
    every weight at the minimum is at least barrier / (1 + barrier) of an equal share.
    """
    xp, (count, tasks) = array_namespace(logits), logits.shape
    shares = xp.exp(logits - xp.max(logits, axis=1, keepdims=True))
    shares = shares / shares.sum(1)[:, None]
    weights, total = shares.mean(0), barrier * losses.sum()
    floored = tasks * weights + 1e-30
    divergence = -xp.log(floored).mean()
    pull = losses - total / floored
    return Weighted(
        (weights * losses).sum() + total * divergence,
        weights,
        shares * (pull - (shares * pull).sum(1)[:, None]) / count,
        weights + barrier * divergence,
    )
