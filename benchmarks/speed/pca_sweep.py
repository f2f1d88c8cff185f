"""48 PCA sizes x 10 folds at 512 dimensions, beside one scikit-learn fit for each size and fold."""

from __future__ import annotations

import tempfile
import time
from pathlib import Path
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
            scores = Cosine().pair_scores(PCA(size).fit(faces).transform(features), pairs.members)
            (threshold,) = best_thresholds(
                scores[training], pairs.same[training], training[None, training]
            )
            row[~training] = scores[~training] - threshold
    return margins


def measure(race: Race) -> None:
    pairs, random = read_pairs(real_data() / "lfw/pairs.txt"), np.random.default_rng(0)
    spectrum = 1 / np.sqrt(np.arange(10, 522))
    features = random.normal(size=(len(pairs.images), 512)) * (3 * spectrum + 0.05)
    features += 2 * random.normal(size=(len(pairs.images), 512))[pairs.people] * spectrum
    features = features.astype(np.float32).astype(float)

    start = time.perf_counter()
    expected = one_fit_per_size(features, pairs)
    peer, ours, command = time.perf_counter() - start, [], []
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "f.h5")
        write_features(file, [Features(pairs.images, features.astype(np.float32), None)], {}, False)
        for _ in range(3):
            start = time.perf_counter()
            results = cross_validate(System([features]), pairs, SIZES)
            ours.append(time.perf_counter() - start)
            flags = ["--features", file, "--fusion", "original", "--sweep", "8:384:8"]
            command.append(tool("lfw_eval", "--pairs", pairs.file, *flags).seconds)
    difference = np.abs(np.array([one.margins for one in results.values()]) - expected).max()
    print(f"scikit-learn {peer:.1f} s; the scores differ by {difference:.1g} at most")
    for name, seconds in [
        ("the sweep", median(ours)),
        ("the whole lfw_eval command", median(command)),
    ]:
        print(f"{name}: {seconds:.2f} s, {peer / seconds:.1f} times as fast")
