"""The thresholds that come with the published MobileFaceNet.

benchmarks/thresholds.py measures them on CelebA, and docs/photos.md describes how.
"""

from __future__ import annotations

from typing import Any, Mapping

import numpy as np

from face_eval.matcher import Matcher
from face_eval.scorers.base import Cosine

FUSION = "add"
_MODEL = {
    "weights_sha256": "030b6728447dc22041b5ab274c17dfe6bd249fe3d7f2dfd5c0727a303084c94c",
    "blob": "fc5",
    "mean": [127.5],
    "scale": 1 / 128,
    "rgb": False,
    "patch": "",
}
# The false accept rate as a power of ten, its threshold, and the true accept rate there.
_MEASURED = [
    (-1.00, 0.188, 0.9666),
    (-1.25, 0.219, 0.9603),
    (-1.50, 0.248, 0.9531),
    (-1.75, 0.276, 0.9443),
    (-2.00, 0.302, 0.9342),
    (-2.25, 0.326, 0.9229),
    (-2.50, 0.349, 0.9096),
    (-2.75, 0.371, 0.8942),
    (-3.00, 0.392, 0.8764),
    (-3.25, 0.412, 0.8564),
    (-3.50, 0.430, 0.8359),
    (-3.75, 0.449, 0.8109),
    (-4.00, 0.466, 0.7855),
    (-4.25, 0.482, 0.7594),
    (-4.50, 0.498, 0.7302),
    (-4.75, 0.514, 0.6991),
    (-5.00, 0.529, 0.6668),
    (-5.25, 0.544, 0.6328),
    (-5.50, 0.559, 0.5971),
    (-5.75, 0.576, 0.5543),
    (-6.00, 0.595, 0.5041),
    (-6.25, 0.624, 0.4246),
    (-6.50, 0.665, 0.3117),
    (-6.75, 0.705, 0.2098),
    (-7.00, 0.737, 0.1404),
]
RATES = np.array([(10.0**power, threshold, tar) for power, threshold, tar in _MEASURED])


def usual_matcher(origin: Mapping[str, Any]) -> Matcher | None:
    """The scorer for features of this origin, if they are the published model's, as it is meant."""
    if any(origin.get(key) != value for key, value in _MODEL.items()):
        return None
    return Matcher(Cosine(), FUSION, RATES, dict(_MODEL), "mobilefacenet's own scorer")
