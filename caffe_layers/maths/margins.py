"""What each method makes of cos t, the cosine between a sample and its own class's weights.

Each function returns the new values, and their slopes against cos t, in the shape of `cos`.
"""

from __future__ import annotations

import math

from array_api_compat import array_namespace

from caffe_layers.maths import Array


def cosface(cos: Array, margin: float) -> tuple[Array, Array]:
    """cos t - m: the large margin cosine loss of Wang et al. 2018, and AM-Softmax."""
    return cos - margin, array_namespace(cos).ones_like(cos)


def arcface(cos: Array, margin: float) -> tuple[Array, Array]:
    """cos(t + m): the additive angular margin of Deng et al. 2019, with m in radians.

    Past t = pi - m that would rise again, so cos t - m sin m serves there.
    """
    xp = array_namespace(cos)
    sin = (abs(1 - cos * cos) + 1e-12) ** 0.5  # The small term keeps the slope finite at t = 0.
    turned = cos * math.cos(margin) - sin * math.sin(margin)
    turned_slope = math.cos(margin) + math.sin(margin) * cos / sin
    lowered = cos - margin * math.sin(margin)
    can_turn = cos > -math.cos(margin)
    return xp.where(can_turn, turned, lowered), xp.where(can_turn, turned_slope, 1.0)


def sphereface(cos: Array, multiple: int, blend: float) -> tuple[Array, Array]:
    """(lambda cos t + psi) / (1 + lambda): the A-Softmax of Liu et al. 2017.

    psi = (-1)^k cos(mt) - 2k, with k = floor(mt / pi). `multiple` is m, and `blend` is lambda.
    """
    xp = array_namespace(cos)
    k = xp.zeros_like(cos)
    for step in range(1, multiple):
        k = k + xp.astype(cos < math.cos(step * math.pi / multiple), cos.dtype)
    sign = 1 - 2 * (k % 2)
    cos_multiple, cos_multiple_slope = _chebyshev(cos, multiple)
    values = (blend * cos + sign * cos_multiple - 2 * k) / (1 + blend)
    slopes = (blend + sign * cos_multiple_slope) / (1 + blend)
    return values, slopes


def _chebyshev(cos: Array, multiple: int) -> tuple[Array, Array]:
    """cos(mt) and its slope against cos t. Unlike arccos, the recurrence is smooth at t = 0."""
    xp = array_namespace(cos)
    values = [xp.ones_like(cos), cos]
    slopes = [xp.zeros_like(cos), xp.ones_like(cos)]
    for n in range(1, multiple):
        values.append(2 * cos * values[n] - values[n - 1])
        slopes.append(2 * values[n] + 2 * cos * slopes[n] - slopes[n - 1])
    return values[multiple], slopes[multiple]
