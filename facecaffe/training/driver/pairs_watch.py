"""Judging a run by verification accuracy on pairs of faces."""

from __future__ import annotations

import math
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import Any

from face_eval.leaks import check_unseen
from face_eval.verification.pairs import read_pairs
from face_eval.verification.rows import Choices, Evaluation
from face_io.digests import digest
from face_io.features import Features
from face_io.provenance.overlap import Overlaps
from facecaffe.recognition.choice import ModelChoice
from facecaffe.recognition.extraction import extract_with, locate_pairs
from facecaffe.recognition.runner import FeatureModel
from facecaffe.recognition.runtimes.seam import PYCAFFE
from facecaffe.training.driver.options import TrainOptions
from facecaffe.training.driver.results import TrainingCheck
from facecaffe.training.driver.saving import needs_h5, save_weights

# Each check has new weights, and compiling them pays only if there are this many images to run.
_FEWEST_TO_COMPILE = 2000


class PairsWatch:
    """Judges by verification accuracy on pairs of faces, with cosines and no PCA."""

    def __init__(
        self, pairs: Path, images: Path, deploy: Path, options: TrainOptions, overlaps: Overlaps
    ) -> None:
        self._pairs = read_pairs(pairs)
        self._measure = f"accuracy on the pairs {digest(pairs)}"
        self._images = images
        self._paths = locate_pairs(images, [self._pairs])
        self._deploy = deploy
        self._options = options
        self._overlaps = overlaps

    def __call__(self, solver: Any) -> TrainingCheck:
        features = self._features_by(solver.net)
        check_unseen(self._overlaps, features, self._pairs.file, self._pairs.names)
        if solver.iter == 0:
            return TrainingCheck(0, "accuracy", math.nan, {}, math.nan, self._measure)
        evaluation = Evaluation(self._pairs, Choices(pca=["none"]), overlaps=self._overlaps)
        result = evaluation.run([features]).rows[0].result
        accuracy = float(result.accuracy)
        figures = {"accuracy": accuracy, "stderr": float(result.stderr)}
        return TrainingCheck(solver.iter, "accuracy", accuracy, figures, accuracy, self._measure)

    def describe(self, check: TrainingCheck) -> str:
        if check.step == 0:
            return f"watching {len(self._pairs.same):,} pairs"
        stderr = check.figures["stderr"]
        return f"verification accuracy {100 * check.value:.2f}% ± {100 * stderr:.2f}"

    def _features_by(self, net: Any) -> Features:
        """The weights go through a file, so that they are judged exactly as lfw_eval would."""
        with tempfile.TemporaryDirectory() as folder:
            weights = Path(folder, "current.h5" if needs_h5(net) else "current.caffemodel")
            save_weights(net, weights)
            choice = ModelChoice(
                self._deploy,
                weights,
                precision=self._options.precision,
                gpu=self._options.gpu,
                runtime=PYCAFFE if len(self._paths) < _FEWEST_TO_COMPILE else None,
            )
            model = FeatureModel(choice, is_cached=False)
            features, _ = extract_with(model, self._images, self._paths, workers=1)
        return replace(features, origin={**features.origin, "weights": "this net"})
