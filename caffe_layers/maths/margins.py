"""What each method makes of the cosine to a sample's own class: its new value, and the slope."""

from __future__ import annotations

import math

from array_api_compat import array_namespace

from caffe_layers.maths import Array


def cosface(cos: Array, margin: float) -> tuple[Array, Array]:
    """cos t - m (Wang et al. 2018, and AM-Softmax)."""
    return cos - margin, array_namespace(cos).ones_like(cos)


def arcface(cos: Array, margin: float) -> tuple[Array, Array]:
    """cos(t + m) (Deng et al. 2019). Past t = pi - m that would rise, so cos t - m sin m serves."""
    xp = array_namespace(cos)
    sin = (abs(1 - cos * cos) + 1e-12) ** 0.5
    within = cos > -math.cos(margin)
    turned = cos * math.cos(margin) - sin * math.sin(margin)
    slope = math.cos(margin) + math.sin(margin) * cos / sin
    return xp.where(within, turned, cos - margin * math.sin(margin)), xp.where(within, slope, 1.0)


def sphereface(cos: Array, multiple: int, blend: float) -> tuple[Array, Array]:
    """(lambda cos t + psi) / (1 + lambda), psi = (-1)^k cos(mt) - 2k, k = floor(mt / pi).

    Liu et al. 2017. cos(mt) and its slope come from Chebyshev's recurrence, which unlike arccos
    is smooth at t = 0.
    """
    xp = array_namespace(cos)
    k, one = xp.zeros_like(cos), xp.ones_like(cos)
    before, value, slope_before, slope = one, cos, 0 * one, one
    for step in range(1, multiple):
        k = k + xp.astype(cos < math.cos(step * math.pi / multiple), cos.dtype)
        slope_before, slope = slope, 2 * value + 2 * cos * slope - slope_before
        before, value = value, 2 * cos * value - before
    sign = 1 - 2 * (k % 2)
    return (blend * cos + sign * value - 2 * k) / (1 + blend), (blend + sign * slope) / (1 + blend)
