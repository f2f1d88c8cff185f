"""A forward and a backward pass through each configuration of tests/engine/layer_cases.py."""

from __future__ import annotations

from typing import Any

import numpy as np

from tests.engine.layer_cases import CASES
from tests.engine.parity.suite import Suite
from tests.support import pycaffe


def run_layers(*case: Any) -> dict[str, Any]:
    """Return what the passes produce. Where a top is NaN, the places are compared instead."""
    result = pycaffe.forward_and_backward(*case)
    for name, top in result["tops"].items():
        if np.isnan(top).any():
            result[f"NaN in {name}"] = np.isnan(top).astype(np.uint8)
            top[np.isnan(top)] = 0
    return result


LAYERS = Suite("layers", run_layers, CASES)
