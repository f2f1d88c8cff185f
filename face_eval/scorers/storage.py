"""Fitted estimators in an h5 group: plain numbers and arrays, with no pickle."""

from __future__ import annotations

from typing import Any

import h5py
import numpy as np

from face_eval.scorers.base import Cosine, Estimator, Euclidean, Scorer
from face_eval.scorers.joint_bayesian import JointBayesian
from face_eval.scorers.pca import Pca
from face_eval.scorers.routing import StochasticRouting
from face_eval.scorers.svm_fusion import SvmFusion
from face_io.features import Features

SCORERS: dict[str, type[Scorer]] = {
    "cosine": Cosine,
    "euclidean": Euclidean,
    "joint-bayesian": JointBayesian,
    "routing": StochasticRouting,
}
_KINDS: dict[str, type[Estimator]] = {**SCORERS, "pca": Pca, "svm": SvmFusion}
_NAME_OF_KIND = {kind: name for name, kind in _KINDS.items()}


def new_scorer(name: str, stored: Features, fusion: str) -> Scorer:
    """An unfitted scorer by its name. Routing takes its classifiers from the features' file."""
    if name == "routing":
        return StochasticRouting.of(stored, fusion)
    return SCORERS[name]()


def save_estimator(estimator: Estimator, group: h5py.Group) -> None:
    """Store its settings and what it has learned. An estimator within it gets a sub-group."""
    group.attrs["kind"] = _NAME_OF_KIND[type(estimator)]
    for name, value in vars(estimator).items():
        if isinstance(value, Estimator):
            save_estimator(value, group.create_group(name))
        elif value is not None:
            group[name] = value


def load_estimator(group: h5py.Group) -> Any:
    """What `save_estimator` stored. Raises KeyError if the group holds no estimator."""
    estimator = _KINDS[group.attrs["kind"]]()
    for name, item in group.items():
        value = load_estimator(item) if isinstance(item, h5py.Group) else item[()]
        if isinstance(value, np.generic):
            value = value.item()
        vars(estimator)[name] = value
    return estimator
