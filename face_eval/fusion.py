"""Ways to combine the features of an image (f) and of its mirror image (m)."""

from __future__ import annotations

from typing import Callable

import numpy as np

FUSIONS: dict[str, Callable[[np.ndarray, np.ndarray], np.ndarray]] = {
    "original": lambda f, m: f,
    "mirror": lambda f, m: m,
    "concat": lambda f, m: np.hstack([f, m]),
    "add": lambda f, m: f + m,
    "average": lambda f, m: (f + m) / 2,
    "max": np.maximum,
    "min": np.minimum,
    "avg+min": lambda f, m: (f + m) / 2 + np.minimum(f, m),
}
