"""How well cluster groups real faces, and how much memory it takes for very many."""

from __future__ import annotations

import argparse
import os
import resource
import tempfile
import time
from pathlib import Path
from unittest import mock

import numpy as np
from scipy.cluster import hierarchy
from scipy.spatial.distance import pdist
from tabulate import tabulate

import facecaffe
from face_eval.clustering.linkage import Thresholds, average_linkage, scores_within, sure_far
from face_eval.fusion import fuse
from face_eval.metrics.agreement import cluster_scores
from face_eval.scorers.base import Cosine, unit_rows
from face_eval.usual_thresholds import usual_matcher
from face_io.features import read_features
from face_io.models.store import MODELS_VARIABLE, models_folder
from face_io.pixels.images import encode_image
from facecaffe.recognition.albums.store import store_path
from facecaffe.recognition.photos.face import Box, Face
from facecaffe.recognition.photos.recognizer import Recognizer

FAR = 1e-3
FACES_IN_A_PHOTO = 2


def accuracy(features_file: Path) -> None:
    """Against SciPy's average linkage over all pairs, at the same false accept rate."""
    stored = read_features(features_file)
    matcher = usual_matcher(stored.origin)
    if matcher is None:
        raise SystemExit(f"{features_file} does not hold the features of mobilefacenet")
    features = fuse(stored, matcher.fusion)
    usual = matcher.threshold(FAR).threshold
    sure = matcher.threshold(sure_far(FAR, len(features))).threshold

    vectors, _ = matcher.scorer.embed(features)
    tree = hierarchy.linkage(pdist(vectors, "cosine"), "average")
    labels_by = {
        "average linkage over all pairs": hierarchy.fcluster(tree, 1 - usual, "distance"),
        "the same on the graph": average_linkage(
            matcher.scorer, features, Thresholds(usual, usual)
        ),
        "cluster": average_linkage(matcher.scorer, features, Thresholds(usual, sure)),
    }
    people = np.array(stored.people())
    rows = []
    for name, labels in labels_by.items():
        scores = cluster_scores(labels, people).values()
        rows.append([name, labels.max(), *(100 * score.f_score for score in scores)])
    print(f"{len(people):,} faces of {len(set(people)):,} people; {usual=:.3f}, {sure=:.3f}")
    print(tabulate(rows, ["", "clusters", "pairwise F (%)", "BCubed F (%)"], floatfmt=".2f"))


def made_up_album(faces: int, width: int, seed: int = 0) -> tuple[np.ndarray, np.ndarray]:
    """Features and their people: a tenth are one person's, and four tenths are of strangers.

    Faces differ in quality, and one in twenty is an exact copy, in runs of 50.
    """
    random = np.random.default_rng(seed)
    friends = random.integers(1, faces // 40, faces // 2)
    strangers = np.arange(faces * 4 // 10) + faces // 40
    people = np.concatenate([np.zeros(faces - len(friends) - len(strangers), int), friends])
    people = random.permutation(np.concatenate([people, strangers]))
    features = random.standard_normal((faces, width), np.float32)
    features *= random.uniform(0.5, 1.1, (faces, 1))
    features += random.standard_normal((people.max() + 1, width), np.float32)[people]
    for start in range(0, faces, 1000):
        features[start : start + 50] = features[start]
        people[start : start + 50] = people[start]
    return unit_rows(features), people


def scale(faces: int, width: int) -> None:
    features, people = made_up_album(faces, width)
    spread = width**-0.5  # Of the cosine of two random directions.
    start = time.process_time()
    labels = average_linkage(Cosine(), features, Thresholds(3.1 * spread, 5 * spread))
    scores_within(Cosine(), features, labels)
    seconds = time.process_time() - start
    megabytes = _peak_megabytes()
    print(f"{faces:,} faces of {width} numbers: {seconds:.0f} processor s, {megabytes:.0f} MB")
    for name, score in cluster_scores(labels, people).items():
        print(f"{name} F: {100 * score.f_score:.2f}%")


def whole_command(faces: int) -> None:
    """cluster with the default models loaded, its store, and its outputs. Only the faces that it
    finds in each photo are made up."""
    features, _ = made_up_album(faces, 128)
    pixels = np.random.default_rng(0).integers(0, 255, (32, 32, 3), np.uint8)
    content = encode_image(pixels, lossless=False)

    def made_up_faces(_: Recognizer, photo: Path) -> list[Face]:
        start = int(photo.stem)
        random = np.random.default_rng(start)
        return [
            Face(Box(*random.uniform(1, 16, 4).tolist()), random.uniform(0, 32, (5, 2)), 0.9, row)
            for row in features[start : start + FACES_IN_A_PHOTO].copy()
        ]

    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / "album").mkdir()
        for start in range(0, faces, FACES_IN_A_PHOTO):
            (folder / f"album/{start}.jpg").write_bytes(content + str(start).encode())
        os.environ[MODELS_VARIABLE] = str(models_folder())
        os.environ["XDG_CACHE_HOME"] = scratch
        with mock.patch.object(Recognizer, "faces", made_up_faces):
            grouped = facecaffe.cluster(
                folder / "album",
                json=folder / "faces.json",
                csv=folder / "faces.csv",
                report=folder / "page.html",
            )
        print(f"{grouped.faces:,} faces in {grouped.photos:,} photos: {_peak_megabytes():.0f} MB")
        for file in store_path(), folder / "page.html":
            print(f"{file.name}: {file.stat().st_size / 2**20:.0f} MB")


def _peak_megabytes() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parts = parser.add_subparsers(dest="part", required=True)
    real = parts.add_parser("accuracy", help="on features of up to 20,000 labelled faces")
    real.add_argument("features", type=Path, help="mobilefacenet's, from extract_features")
    made_up = parts.add_parser("scale", help="the algorithm alone, on made-up features")
    made_up.add_argument("--faces", type=int, default=200_000)
    made_up.add_argument("--width", type=int, default=128)
    whole = parts.add_parser("command", help="the memory of all of cluster, on made-up faces")
    whole.add_argument("--faces", type=int, default=200_000)
    flags = parser.parse_args()
    if flags.part == "accuracy":
        accuracy(flags.features)
    elif flags.part == "scale":
        scale(flags.faces, flags.width)
    else:
        whole_command(flags.faces)


if __name__ == "__main__":
    main()
