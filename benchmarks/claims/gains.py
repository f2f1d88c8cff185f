"""Whether one way does better than another, on the same pairs and over several seeds."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np
from scipy.special import stdtr


class Gain(NamedTuple):
    """A difference in accuracy as a share, its standard error, and its two-sided p-value."""

    mean: float
    stderr: float
    p_value: float


def gain_of(differences: np.ndarray) -> Gain:
    """Test the mean of seeds x folds differences in accuracy against 0.

    All seeds meet the same pairs, so their pairs may not be counted as one long list: that would
    take a lucky draw of pairs, or of weights, for many draws. The seeds' means show the luck of
    training, and the folds' means that of the people. The two variances add up, as in Clark's
    min F' (1973), which errs towards a larger p. One seed shows nothing of training's luck.
    """
    mean = float(differences.mean())
    samples = [differences.mean(axis=0)]
    if len(differences) > 1:
        samples.append(differences.mean(axis=1))
    variances = np.array([sample.var(ddof=1) / len(sample) for sample in samples])
    freedoms = np.array([len(sample) - 1 for sample in samples])
    stderr = math.sqrt(variances.sum())
    if not stderr:
        return Gain(mean, 0, 0 if mean else 1)
    freedom = stderr**4 / np.sum(variances**2 / freedoms)  # Welch and Satterthwaite's rule.
    return Gain(mean, stderr, 2 * float(stdtr(freedom, -abs(mean) / stderr)))
