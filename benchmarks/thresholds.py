"""Measures the thresholds that come with the usual model, and checks them on other people.

    facecaffe extract_features --images celeba/faces --out celeba.h5
    facecaffe extract_features --images lfw/aligned --out lfw.h5
    python -m benchmarks.thresholds celeba.h5 --check lfw.h5

It prints the table of face_eval/usual_thresholds.py.
"""

from __future__ import annotations

import argparse
from pathlib import Path
from typing import NamedTuple

import numpy as np

from face_eval.fusion import fuse
from face_eval.matcher_fitting import FARS_IN_A_DECADE
from face_eval.scorers.base import row_products, unit_rows
from face_eval.usual_thresholds import FUSION, RATES
from face_io.features import read_features

FARS = 10 ** -np.arange(1, 7.01, 1 / FARS_IN_A_DECADE)
# Half of a mixed set's pairs are of a man and a woman, who hardly ever match. So that a rate also
# holds among people of one sex, its threshold is the one that gives half of it.
MARGIN = 2
# CelebA files some people under two numbers. Two whose photos have a higher mean score than this
# are taken for one person, and their pairs count as neither kind.
ONE_PERSON = 0.5
# It also files some photos under the wrong person. One with a lower mean score than this with its
# person's other photos may be anybody's, and is in no impostor pair.
STRAY = 0.25
STEPS = 1000  # Thresholds are multiples of one over this.
_ROWS_AT_ONCE = 512


class Shares(NamedTuple):
    """For each threshold from 0 to 1, the share of the pairs that score above it."""

    impostors: np.ndarray
    genuine: np.ndarray
    description: str


def measure(file: Path, doubts_labels: bool) -> Shares:
    stored = read_features(file)
    vectors = unit_rows(fuse(stored, FUSION))
    _, people = np.unique(stored.people(), return_inverse=True)
    sums = np.zeros((people.max() + 1, vectors.shape[1]), vectors.dtype)
    np.add.at(sums, people, vectors)
    are_one = np.eye(len(sums), dtype=bool)
    is_stray = np.zeros(len(vectors), bool)
    if doubts_labels:
        are_one |= _are_one_person(sums, people)
        is_stray = _are_strays(vectors, sums, people)

    impostors = np.zeros(STEPS + 2, int)
    genuine = np.zeros(STEPS + 2, int)
    for start in range(0, len(vectors), _ROWS_AT_ONCE):
        rows = slice(start, start + _ROWS_AT_ONCE)
        scores = vectors[rows] @ vectors[start:].T
        steps = np.ceil(scores * STEPS).clip(0, STEPS + 1).astype(np.int16)
        is_later = np.triu(np.ones(scores.shape, bool), 1)
        is_genuine = people[rows, None] == people[start:]
        is_impostor = ~are_one[people[rows]][:, people[start:]]
        is_impostor[is_stray[rows]] = False
        is_impostor[:, is_stray[start:]] = False
        genuine += np.bincount(steps[is_later & is_genuine], minlength=len(genuine))
        impostors += np.bincount(steps[is_later & is_impostor], minlength=len(impostors))

    doubles = (are_one.sum() - len(are_one)) // 2
    description = (
        f"{file}: {len(vectors):,} faces of {len(are_one):,} people, {impostors.sum():,} impostor "
        f"and {genuine.sum():,} true pairs; {doubles} pairs of people taken for one, and "
        f"{is_stray.sum():,} strays"
    )
    return Shares(_shares_above(impostors), _shares_above(genuine), description)


def _are_one_person(sums: np.ndarray, people: np.ndarray) -> np.ndarray:
    """People x people. The product of two people's mean vectors is their photos' mean score."""
    means = sums / np.bincount(people)[:, None]
    return means @ means.T > ONE_PERSON


def _are_strays(vectors: np.ndarray, sums: np.ndarray, people: np.ndarray) -> np.ndarray:
    others = np.bincount(people)[people] - 1
    total_score = row_products(vectors, sums[people] - vectors)
    return (others > 0) & (total_score < STRAY * others)


def _shares_above(counts: np.ndarray) -> np.ndarray:
    return 1 - np.cumsum(counts) / counts.sum()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("features", type=Path)
    parser.add_argument("--check", type=Path, help="other people's features")
    arguments = parser.parse_args()

    shares = measure(arguments.features, doubts_labels=True)
    print(shares.description)
    for far in FARS:
        step = int(np.argmax(shares.impostors <= far / MARGIN))
        print(f"    ({np.log10(far):.2f}, {step / STEPS:.3f}, {shares.genuine[step]:.4f}),")

    if arguments.check:
        for doubts_labels in (False, True):
            other = measure(arguments.check, doubts_labels)
            print(other.description)
            for far, threshold, _ in RATES[::FARS_IN_A_DECADE]:
                step = round(threshold * STEPS)
                print(f"{far:g}: FAR {other.impostors[step]:.2g}, TAR {other.genuine[step]:.4f}")


if __name__ == "__main__":
    main()
