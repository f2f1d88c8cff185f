"""Scores the clusters against the album's folders, where those can be people."""

from __future__ import annotations

from pathlib import Path
from typing import Mapping, NamedTuple, Sequence

import numpy as np

from caffe_layers.data.training import training_of
from face_eval.clustering.linkage import scores_within
from face_eval.matcher import OperatingPoint
from face_eval.metrics.agreement import ClusterScore, cluster_scores
from face_io.errors import InputError
from face_io.people import is_occasion, people_of
from face_io.provenance.fingerprints import file_fingerprint
from face_io.provenance.overlap import Overlaps
from face_io.provenance.training_record import folder_code
from facecaffe.recognition.model_training import check_untrained
from facecaffe.recognition.photos.recognizer import Recognizer


class FolderAgreement(NamedTuple):
    """How well the clusters of the main faces match the folders, if each folder is one person.

    `scores` has the precision, recall and F, as shares, under "pairwise" and under "BCubed".
    """

    folders: int
    scores: Mapping[str, ClusterScore]


class MainFaces(NamedTuple):
    """The main face of each of N photos."""

    paths: list[str]  # Within the album.
    features: np.ndarray  # N x D
    labels: np.ndarray  # Their clusters.


def agreement_with_folders(
    faces: MainFaces, root: Path, recognizer: Recognizer, point: OperatingPoint, overlaps: Overlaps
) -> tuple[FolderAgreement | None, list[str]]:
    """The agreement, if it can fairly be scored, and notes on that."""
    try:
        people = people_of(faces.paths, root)
    except InputError:  # Photos to be clustered need not be sorted by person.
        return None, []
    _, folders = np.unique(people, return_inverse=True)
    within = scores_within(recognizer.matcher.scorer, faces.features, folders)
    if _are_occasions(people) or not _are_alike(within, point):
        return None, []

    weights = recognizer.model.choice.weights
    fingerprints = {}
    if training_of(weights).record:  # Only then is it worth reading every photo again.
        fingerprints = {path: file_fingerprint(root / path) for path in faces.paths}
    try:
        code = folder_code(root, faces.paths)
        check_untrained(overlaps, weights, root, fingerprints, people, code)
    except InputError as error:  # Only the score would flatter. The clusters are as good as any.
        return None, [f"They are not scored against the folders: {error}"]
    agreement = FolderAgreement(len(set(people)), cluster_scores(faces.labels, folders))
    return agreement, overlaps.lines()


def _are_occasions(people: Sequence[str]) -> bool:
    folders = set(people)
    return 2 * sum(map(is_occasion, folders)) > len(folders)


def _are_alike(within: np.ndarray, point: OperatingPoint) -> bool:
    """Whether faces match their own folder at least half as often as two of one person match."""
    accepted = within[~np.isnan(within)] > point.threshold
    return bool(accepted.sum() >= len(accepted) * point.tar / 2)
