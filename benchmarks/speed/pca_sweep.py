"""48 PCA sizes x 10 folds at 512 dimensions, beside one scikit-learn fit for each size and fold."""

from __future__ import annotations

import time
from statistics import median

import numpy as np
from sklearn.decomposition import PCA

from benchmarks.commands import real_data, tool
from benchmarks.speed.race import Race
from face_eval.metrics.threshold import best_thresholds
from face_eval.scorers.base import Cosine
from face_eval.verification.fold_scores import System
from face_eval.verification.folds import cross_validate
from face_eval.verification.pairs import Pairs, read_pairs
from face_io.features import Features, write_features

SIZES = range(8, 385, 8)


def one_fit_per_size(features: np.ndarray, pairs: Pairs) -> np.ndarray:
    """Each pair's held-out score less the threshold, for each size."""
    margins = np.zeros((len(SIZES), len(pairs.same)))
    for fold in range(10):
        training = pairs.folds != fold
        faces = features[pairs.members[training].ravel()]
        for row, size in zip(margins, SIZES):
            projected = PCA(size).fit(faces).transform(features)
            scores = Cosine().pair_scores(projected, pairs.members)
            (threshold,) = best_thresholds(
                scores[training], pairs.same[training], training[None, training]
            )
            row[~training] = scores[~training] - threshold
    return margins


def _random_features(pairs: Pairs) -> np.ndarray:
    """512-d features whose variance falls off as real ones' does, and which carry the person."""
    random = np.random.default_rng(0)
    shape = (len(pairs.images), 512)
    spectrum = 1 / np.sqrt(np.arange(10, 522))
    noise = random.normal(size=shape) * (3 * spectrum + 0.05)
    identity = 2 * random.normal(size=shape)[pairs.people] * spectrum
    return (noise + identity).astype(np.float32)


def measure(race: Race) -> None:
    pairs = read_pairs(real_data() / "lfw/pairs.txt")
    stored = _random_features(pairs)
    file = race.folder / "f.h5"
    write_features(file, [Features(pairs.images, stored, None)], {}, False)
    features = stored.astype(float)

    start = time.perf_counter()
    expected = one_fit_per_size(features, pairs)
    peer_seconds = time.perf_counter() - start

    timings: dict[str, list[float]] = {"the sweep": [], "the whole lfw_eval command": []}
    for _ in range(3):
        start = time.perf_counter()
        results = cross_validate(System([features]), pairs, SIZES)
        timings["the sweep"].append(time.perf_counter() - start)
        done = tool("lfw_eval", pairs=pairs.file, features=file, fusion="original", sweep="8:384:8")
        timings["the whole lfw_eval command"].append(done.seconds)

    margins = np.array([result.margins for result in results.values()])
    difference = np.abs(margins - expected).max()
    print(f"scikit-learn {peer_seconds:.1f} s; the scores differ by {difference:.1g} at most")
    for name, runs in timings.items():
        print(f"{name}: {median(runs):.2f} s, {peer_seconds / median(runs):.1f} times as fast")
