"""Learned weights between the losses of several tasks (Yin and Liu, TIP 2018)."""

from __future__ import annotations

from typing import Callable, NamedTuple

from array_api_compat import array_namespace

from caffe_layers.maths import Array


class WeightedLoss(NamedTuple):
    """The total of K losses, with its gradients."""

    loss: Array
    weights: Array  # K shares, which sum to 1.
    logit_gradient: Array  # M x K
    loss_gradient: Array  # K


def _of_this_rank(values: Array) -> Array:
    return values[None]


def weigh_losses(
    logits: Array,
    losses: Array,
    barrier: float,
    of_each_rank: Callable[[Array], Array] = _of_this_rank,
) -> WeightedLoss:
    """sum_k mu_k L_k + barrier * sum_k L_k * KL(equal shares || mu), for K `losses`.

    mu is the mean over the batch of the softmax of `logits` (M x K). The first term alone is
    the paper's dynamic weighting, whose minimum gives all weight to the smallest loss. With the
    second, every weight at the minimum is at least barrier / (1 + barrier) of an equal share.
    Both mu and the losses are means over the ranks, whose gradients are averaged afterwards.
    """
    xp = array_namespace(logits)
    count, tasks = logits.shape
    exponentials = xp.exp(logits - xp.max(logits, axis=1, keepdims=True))
    shares = exponentials / exponentials.sum(1)[:, None]
    weights = of_each_rank(shares.mean(0)).mean(0)
    losses = of_each_rank(losses).mean(0)

    barrier_strength = barrier * losses.sum()
    relative_weights = tasks * weights + 1e-30  # The small term keeps the logarithm finite.
    divergence = -xp.log(relative_weights).mean()
    loss = (weights * losses).sum() + barrier_strength * divergence

    d_weights = losses - barrier_strength / relative_weights
    # This takes it back through the mean over the batch, and through the softmax.
    d_logits = shares * (d_weights - (shares * d_weights).sum(1)[:, None]) / count
    d_losses = weights + barrier * divergence
    return WeightedLoss(loss, weights, d_logits, d_losses)
