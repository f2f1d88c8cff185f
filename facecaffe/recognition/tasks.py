"""FaceNet's three uses. Each returns what to tell the user, and a record for each photo."""

from __future__ import annotations

import argparse
from pathlib import Path
from typing import Any, Callable, Dict, List, Sequence, Tuple

import numpy as np
from scipy.cluster import hierarchy
from tabulate import tabulate

from face_eval.metrics.agreement import cluster_scores
from face_eval.metrics.ranking import by_person
from face_eval.metrics.roc import percent
from face_eval.result_files import ResultFiles
from face_io.errors import InputError, first_few
from face_io.lists.list_files import image_files, images_under
from face_io.people import NOBODY, folder_people, is_no_name, people_of
from face_io.provenance.fingerprints import file_fingerprint
from face_io.provenance.overlap import Overlaps
from face_io.provenance.training_record import folder_code
from face_io.text.tables import path_cell
from facecaffe.recognition.model_training import check_untrained
from facecaffe.recognition.photos import Recognizer

Outcome = Tuple[str, List[Dict[str, Any]]]
MOST_CLUSTERED = 20_000  # Their distances take 3.2 GB.
_FEWEST_IN_A_BATCH = 3  # Fewer folders within a gallery's only folder are one person's albums.


def report(flags: argparse.Namespace, task: Callable[..., Outcome], *places: object) -> None:
    files = ResultFiles(flags.json, flags.csv, flags.force)
    text, records = task(Recognizer(flags), *places, flags.far)
    print(text)
    files.write(records, records)


def verify(recognizer: Recognizer, first: Path, second: Path, far: float) -> Outcome:
    _, features = recognizer.features([first, second])
    if recognizer.reader.problems:
        raise InputError("; ".join(recognizer.reader.problems))
    score = float(recognizer.matcher.scorer.pair_scores(features, np.array([[0, 1]]))[0])
    threshold, note = recognizer.matcher.threshold(far)
    same = bool(score > threshold)
    record = {
        "first": str(first),
        "second": str(second),
        "same": same,
        "score": score,
        "threshold": threshold,
    }
    return f"{'same person' if same else 'different people'} (score {score:.3f})\n{note}", [record]


def identify(recognizer: Recognizer, gallery: Path, photos: Sequence[Path], far: float) -> Outcome:
    """The gallery has a folder per person, or photos that are named after them."""
    paths, _ = images_under(gallery)
    files = image_files(photos)
    everyone = enrolled_people(paths, gallery)
    kept, enrolled = recognizer.features([gallery / path for path in paths])
    people = np.array(everyone)[kept]
    kept, features = recognizer.features(files)
    # A stranger has a chance of a false match with each enrolled face.
    threshold, note = recognizer.matcher.threshold(far / len(enrolled))
    records = []
    for start in range(0, len(kept), 1024):
        names, scores = by_person(
            recognizer.matcher.scorer.all_scores(features[start : start + 1024], enrolled), people
        )
        records += [
            {
                "photo": str(files[index]),
                "person": str(name) if score > threshold else "unknown",
                "score": float(score),
                "nearest": str(name),
            }
            for index, name, score in zip(kept[start:], names[scores.argmax(1)], scores.max(1))
        ]
    table = tabulate(records, "keys", floatfmt=".3f", disable_numparse=[0, 1, 3])
    return "\n".join([table, "", note, *recognizer.reader.problem_lines()]), records


def enrolled_people(paths: Sequence[str], gallery: Path) -> list[str]:
    """A gallery may hold one person, and a photo outside the folders is named after its own."""
    people = folder_people(paths, gallery)
    tops = [path.partition("/")[0] if "/" in path else NOBODY for path in paths]
    folders = sorted(set(tops) - {NOBODY})
    is_one_batch = len(folders) == 1 and len(set(people) - {NOBODY}) >= _FEWEST_IN_A_BATCH
    if is_one_batch or (folders and all(map(is_no_name, folders))):
        raise InputError(
            f"{gallery}: the first folder should name the person, but {first_few(folders)} may "
            "hold several. Start from inside."
        )
    return [top or Path(path).stem for top, path in zip(tops, paths)]


def cluster(recognizer: Recognizer, root: Path, overlaps: Overlaps, far: float) -> Outcome:
    """Agglomerative: two clusters merge while their mean score is above the threshold."""
    paths, _ = images_under(root)
    if len(paths) > MOST_CLUSTERED:
        raise InputError(
            f"{root} has {len(paths):,} images, but {MOST_CLUSTERED:,} is the most. Split it."
        )
    kept, features = recognizer.features([root / path for path in paths])
    threshold, note = recognizer.matcher.threshold(far)
    vectors, offsets = recognizer.matcher.scorer.embed(features)
    labels = np.zeros(len(kept), int)
    if len(kept) > 1:
        rows = (
            vectors[n + 1 :] @ vectors[n] + offsets[n + 1 :] + offsets[n] for n in range(len(kept))
        )
        distances = np.concatenate(list(rows))
        top = (
            distances.max()
        )  # Average linkage is the same after a shift, which makes them positive.
        np.subtract(top, distances, out=distances)
        labels = hierarchy.fcluster(
            hierarchy.linkage(distances, "average"), top - threshold, "distance"
        )
    _, inverse, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    numbers = 1 + np.argsort(np.argsort(-sizes, kind="stable"))[inverse]  # The largest is 1.

    lines = [
        f"{len(kept):,} faces in {len(sizes):,} clusters; the largest has {sizes.max():,}, and "
        f"{np.sum(sizes == 1):,} have one",
        note,
    ]
    lines += _agreement_with_folders(recognizer, numbers, [paths[n] for n in kept], root, overlaps)
    order = np.argsort(numbers, kind="stable")
    records = [{"path": path_cell(paths[kept[n]]), "cluster": int(numbers[n])} for n in order]
    return "\n".join(lines + recognizer.reader.problem_lines()), records


def _agreement_with_folders(
    recognizer: Recognizer,
    numbers: np.ndarray,
    paths: Sequence[str],
    root: Path,
    overlaps: Overlaps,
) -> list[str]:
    try:
        people = people_of(paths, root)
    except InputError:  # Photos to be clustered need not be sorted by person.
        return []
    images = {path: file_fingerprint(root / path) for path in paths}
    try:
        weights = recognizer.model.choice.weights
        check_untrained(overlaps, weights, root, images, people, folder_code(root, paths))
    except InputError as error:  # The clusters themselves are as good as any.
        return [f"They are not scored against the folders: {error}"]
    scores = cluster_scores(numbers, np.array(people))
    figures = [[name, *map(percent, values)] for name, values in scores.items()]
    titles = [
        f"if the {len(set(people)):,} folders are people",
        "precision (%)",
        "recall (%)",
        "F (%)",
    ]
    return ["", tabulate(figures, titles, disable_numparse=True), *overlaps.lines()]
