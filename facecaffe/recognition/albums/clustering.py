"""Grouping a folder of photos by person."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Mapping, NamedTuple, Sequence

import numpy as np
from scipy.cluster import hierarchy

from face_eval.matcher import OperatingPoint
from face_eval.metrics.agreement import ClusterScore, cluster_scores
from face_eval.result_files import ResultFiles
from face_eval.scorers.base import Scorer
from face_io.errors import InputError
from face_io.lists.list_files import images_under
from face_io.people import people_of
from face_io.provenance.fingerprints import file_fingerprint
from face_io.provenance.overlap import Overlaps
from face_io.provenance.training_record import folder_code
from face_io.results import Result
from face_io.text.tables import path_cell
from facecaffe.recognition.face_reader import files_left_out
from facecaffe.recognition.model_training import check_untrained
from facecaffe.recognition.photos import Recognizer, RecognizerChoice

MOST_CLUSTERED = 20_000  # Their distances take 3.2 GB.


class FolderAgreement(NamedTuple):
    """How well the clusters match the folders, if each folder is one person.

    `scores` has the precision, recall and F, as shares, under "pairwise" and under "BCubed".
    """

    folders: int
    scores: Mapping[str, ClusterScore]


@dataclass(frozen=True, repr=False)
class PhotoClusters(Result):
    """What cluster found. Its rows are the photos, cluster by cluster.

    Attributes:
        clusters: The number of clusters.
        faces: The number of photos that gave a face, N.
        threshold: Clusters were merged while the mean score between them was above this.
        paths: The N photos, as paths within their folder.
        labels: The cluster of each of `paths`. They count from 1, which is the largest.
        sizes: The number of photos in each cluster, from the largest down.
        agreement: The clusters against the folders, or None if those cannot be taken for people.
        left_out: The photos that gave no face.
        operating_point: The threshold with the rates that were measured for it.
    """

    clusters: int
    faces: int
    threshold: float
    paths: list[str] = field(repr=False)
    labels: np.ndarray = field(repr=False)
    sizes: np.ndarray = field(repr=False)
    agreement: FolderAgreement | None = field(repr=False)
    left_out: list[Path] = field(repr=False)
    operating_point: OperatingPoint = field(repr=False)
    notes: Sequence[str] = ()

    def rows(self) -> list[dict[str, Any]]:
        order = np.argsort(self.labels, kind="stable")
        return [{"path": self.paths[row], "cluster": int(self.labels[row])} for row in order]


def cluster(
    choice: RecognizerChoice, root: Path, far: float, overlaps: Overlaps, outputs: ResultFiles
) -> PhotoClusters:
    """Cluster the photos under `root`, at the threshold for the false accept rate `far`."""
    recognizer = Recognizer(choice)
    all_paths, _ = images_under(root)
    if len(all_paths) > MOST_CLUSTERED:
        raise InputError(
            f"{root} has {len(all_paths):,} images, but {MOST_CLUSTERED:,} is the most. Split it."
        )
    files = [root / path for path in all_paths]
    kept, features = recognizer.features(files)
    paths = [all_paths[index] for index in kept]

    point = recognizer.matcher.threshold(far)
    labels = average_linkage(recognizer.matcher.scorer, features, point.threshold)
    sizes = np.bincount(labels)[1:]
    weights = recognizer.model.choice.weights
    agreement, agreement_notes = _agreement_with_folders(labels, paths, root, weights, overlaps)

    clusters = PhotoClusters(
        clusters=len(sizes),
        faces=len(paths),
        threshold=point.threshold,
        paths=paths,
        labels=labels,
        sizes=sizes,
        agreement=agreement,
        left_out=files_left_out(files, kept),
        operating_point=point,
        notes=point.notes() + agreement_notes + recognizer.reader.notes(),
    )
    records = [{**row, "path": path_cell(row["path"])} for row in clusters.rows()]
    outputs.write(records, records)
    return clusters


def average_linkage(scorer: Scorer, features: np.ndarray, threshold: float) -> np.ndarray:
    """Merge clusters for as long as the mean score between two of them is above `threshold`.

    `features` is N x D. Returns each row's cluster, numbered from 1 by falling size.
    """
    if len(features) == 1:
        return np.ones(1, int)
    scores = _condensed_scores(scorer, features)
    # SciPy takes distances of 0 or more. A shift does not change what average linkage merges.
    best = scores.max()
    distances = np.subtract(best, scores, out=scores)
    tree = hierarchy.linkage(distances, "average")
    return _numbered_by_size(hierarchy.fcluster(tree, best - threshold, "distance"))


def _condensed_scores(scorer: Scorer, features: np.ndarray) -> np.ndarray:
    """Each row's scores with the later rows, as in SciPy's `pdist`: half of the whole matrix."""
    vectors, offsets = scorer.embed(features)
    scores = []
    for row in range(len(features)):
        later = slice(row + 1, None)
        scores.append(vectors[later] @ vectors[row] + offsets[later] + offsets[row])
    return np.concatenate(scores)


def _numbered_by_size(labels: np.ndarray) -> np.ndarray:
    _, cluster_of_row, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    largest_first = np.argsort(-sizes, kind="stable")
    place_of_cluster = np.argsort(largest_first)
    return place_of_cluster[cluster_of_row] + 1


def _agreement_with_folders(
    labels: np.ndarray, paths: Sequence[str], root: Path, weights: Path, overlaps: Overlaps
) -> tuple[FolderAgreement | None, list[str]]:
    """The agreement, if it can fairly be scored, and notes on that."""
    try:
        people = people_of(paths, root)
    except InputError:  # Photos to be clustered need not be sorted by person.
        return None, []
    fingerprints = {path: file_fingerprint(root / path) for path in paths}
    try:
        check_untrained(overlaps, weights, root, fingerprints, people, folder_code(root, paths))
    except InputError as error:  # Only the score would flatter. The clusters are as good as any.
        return None, [f"They are not scored against the folders: {error}"]
    agreement = FolderAgreement(len(set(people)), cluster_scores(labels, np.array(people)))
    return agreement, overlaps.lines()
