"""Follows one person through a video, by the look of the faces.

Where a face is says little: sampled frames lie far apart, and after a cut somebody else may be in
the very same place.
"""

from __future__ import annotations

from typing import Sequence

import numpy as np

# The cosine of MobileFaceNet's features from which two faces count as one person's.
# benchmarks/following.py shows how often that is wrong.
SAME_PERSON = 0.45
_MOST_CANDIDATES = 256


def follow(features: Sequence[np.ndarray], weights: Sequence[float]) -> list[int | None]:
    """For each frame, which of its faces is that of the video's subject, or None.

    Each frame's `features` are N x D, of length 1, with its foremost face first. The subject is
    the person who is foremost in the frames of the greatest total weight.
    """
    foremost = np.array([faces[0] for faces in features])
    candidates = foremost[:: 1 + len(foremost) // _MOST_CANDIDATES]
    are_alike = candidates @ foremost.T >= SAME_PERSON
    support = are_alike @ np.asarray(weights, np.float32)
    # The mean of many views is nearer to each of them than they are to one another.
    subject = foremost[are_alike[support.argmax()]].mean(0)
    subject /= np.linalg.norm(subject)

    chosen = []
    for faces in features:
        cosines = faces @ subject
        chosen.append(int(cosines.argmax()) if cosines.max() >= SAME_PERSON else None)
    return chosen
