"""Judging a run by verification accuracy on pairs of faces."""

from __future__ import annotations

import math
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import Any, Sequence

import numpy as np

from caffe_layers.data.faces import FaceOptions
from face_eval.leaks import check_unseen
from face_eval.verification.pairs import read_pairs
from face_eval.verification.rows import Choices, Evaluation
from face_io.calls import option
from face_io.errors import MissingFile
from face_io.features import Features
from face_io.provenance.overlap import Overlaps
from face_io.provenance.training_record import TrainingRecord
from facecaffe.recognition.choice import ModelChoice
from facecaffe.recognition.runner import FeatureModel
from facecaffe.recognition.runtimes.seam import PYCAFFE
from facecaffe.training.data_layers import our_data_layers
from facecaffe.training.driver.options import TrainOptions
from facecaffe.training.driver.pair_sets import MOST_FACES, FilePairs, PairSet, draw_pairs, open_set
from facecaffe.training.driver.results import TrainingCheck
from facecaffe.training.driver.saving import needs_h5, save_weights
from facecaffe.training.driver.stepping import Stepper
from facecaffe.training.recipes.prototxts import DEPLOY
from facecaffe_files import model_notes

HELD_OUT = "held-out people"

# Each check has new weights, and compiling them pays only if there are this many images to run.
_FEWEST_TO_COMPILE = MOST_FACES + 1


def pairs_watches(stepper: Stepper, options: TrainOptions, overlaps: Overlaps) -> list[PairsWatch]:
    """Return a watch for the people whom the net holds out, and for each set in the options."""
    deploy = options.model or stepper.path.with_name(DEPLOY)
    if not deploy.is_file():
        raise MissingFile(
            f"verifying needs a deploy net, and there is no {deploy}. Give it as {option('model')}."
        )
    layers = our_data_layers([stepper.solver.net])
    records = [layer.options.training_record(layer.faces) for layer in layers]
    sets: list[PairSet] = []
    for layer in layers:
        held_out = (
            layer.options.held_out_faces() if isinstance(layer.options, FaceOptions) else None
        )
        if held_out is not None:
            name = f"{HELD_OUT} of {layer.options.source}" if sets else HELD_OUT
            sets.append(draw_pairs(held_out, name, TrainingRecord.union(records)))
    if options.pairs and options.images:
        sets.append(FilePairs(read_pairs(options.pairs), options.pairs, options.images))
    sets += map(open_set, dict.fromkeys(options.verify_on))

    notes = [*stepper.loaded_notes, *(record.as_note() for record in records)]
    return [PairsWatch(one, deploy, notes, options, overlaps, len(sets) == 1) for one in sets]


class PairsWatch:
    """Judges by verification accuracy on pairs of faces, with cosines and no PCA."""

    def __init__(
        self,
        pair_set: PairSet,
        deploy: Path,
        training_notes: Sequence[bytes],
        options: TrainOptions,
        overlaps: Overlaps,
        is_alone: bool,
    ) -> None:
        """`training_notes` are those that the caffemodel will have once it is trained."""
        self._set = pair_set
        self._deploy = deploy
        self._training_notes = training_notes
        self._options = options
        self._overlaps = overlaps
        self._title = "verification accuracy" if is_alone else pair_set.name

    @property
    def notes(self) -> list[str]:
        return [f"{self._set.name}: {note}" for note in self._set.notes]

    @property
    def introduction(self) -> str:
        pairs = self._set.pairs
        return (
            f"Watching {self._set.name}: {len(pairs.same):,} pairs of {len(pairs.images):,} faces"
        )

    def __call__(self, solver: Any) -> TrainingCheck:
        features = self._features_by(solver.net)
        check_unseen(self._overlaps, features, self._set.name, self._set.people or ())
        if not self._set.people and features.trained_people is not None:
            self._overlaps.doubt(f"{self._set.name} names nobody, so only its images are compared")
        figures = {}
        # BatchNorm starts without statistics, which can make a new net's features overflow.
        if solver.iter > 0 or _are_finite(features):
            checked = replace(features, trained_rows=None, origin={})
            evaluation = Evaluation(self._set.pairs, Choices(pca=["none"]))
            result = evaluation.run([checked]).rows[0].result
            figures = {"accuracy": float(result.accuracy), "stderr": float(result.stderr)}
        accuracy = figures.get("accuracy", math.nan)
        measure = self._set.measure
        return TrainingCheck(
            solver.iter, "accuracy", accuracy, figures, accuracy, measure, self._set.name
        )

    def describe(self, check: TrainingCheck) -> str:
        if not check.figures:
            return f"{self._title} has no value yet"
        return f"{self._title} {100 * check.value:.2f}% ± {100 * check.figures['stderr']:.2f}"

    def _features_by(self, net: Any) -> Features:
        """The weights go through a file, so that they are judged exactly as lfw_eval would."""
        is_small = len(self._set.pairs.images) < _FEWEST_TO_COMPILE
        with tempfile.TemporaryDirectory() as folder:
            weights = Path(folder, "current.h5" if needs_h5(net) else "current.caffemodel")
            save_weights(net, weights)
            # With these, an overlap shows before the first step, and not only once it is too late.
            noted = set(model_notes.read(weights))
            model_notes.append(weights, [one for one in self._training_notes if one not in noted])
            choice = ModelChoice(
                self._deploy,
                weights,
                precision=self._options.precision,
                gpu=self._options.gpu,
                runtime=PYCAFFE if is_small else None,
            )
            features = self._set.features(FeatureModel(choice, is_cached=False))
        return replace(features, name="this net", origin={**features.origin, "weights": "this net"})


def _are_finite(features: Features) -> bool:
    sides = [features.features, features.mirror_features]
    with np.errstate(all="ignore"):
        return all(np.isfinite(np.square(side).sum()) for side in sides if side is not None)
