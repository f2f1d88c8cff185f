"""3,530 probes against a million 512-d distractors, beside FAISS's exact IndexFlatIP."""

from __future__ import annotations

import json
import time
from pathlib import Path
from typing import Iterator

import faiss
import numpy as np

import facecaffe
from benchmarks.commands import tool
from benchmarks.speed.race import Race
from face_eval.metrics.ranking import cmc
from face_eval.scorers.base import unit_rows
from face_io.features import FeatureFile, Features, write_features

_PROBES = 3530
_PEOPLE = 80
_DISTRACTORS = 1_000_000
_WIDTH = 512
_PART = 10_000
_LONGEST_RANK = 100
_RUNS = 3


def _directions(random: np.random.Generator, count: int) -> np.ndarray:
    return unit_rows(random.standard_normal((count, _WIDTH), np.float32))


def _probes(random: np.random.Generator, people: np.ndarray) -> np.ndarray:
    """Faces of varying quality, so that ranks run from first to beyond the hundredth."""
    spread = random.uniform(0.7, 2.2, (_PROBES, 1)).astype(np.float32)
    noise = spread * _directions(random, _PROBES)
    return unit_rows(_directions(random, _PEOPLE)[people] + noise)


def _distractors(random: np.random.Generator) -> Iterator[Features]:
    for start in range(0, _DISTRACTORS, _PART):
        paths = [f"a/b/{number}.jpg" for number in range(start, start + _PART)]
        yield Features(paths, _directions(random, _PART), None)


def _faiss_search(probes: np.ndarray, distractors: Path) -> tuple[np.ndarray, float]:
    """Each probe's best scores, and the median seconds that the search alone took."""
    index = faiss.IndexFlatIP(_WIDTH)
    for part in FeatureFile(distractors).parts(100_000):
        index.add(part.features)
    seconds = []
    for _ in range(_RUNS):
        start = time.perf_counter()
        best_scores, _ = index.search(probes, _LONGEST_RANK)
        seconds.append(time.perf_counter() - start)
    return best_scores, float(np.median(seconds))


def _print_agreement(
    probes: np.ndarray, people: np.ndarray, best_scores: np.ndarray, our_ranks: np.ndarray
) -> np.ndarray:
    """Hold our rank of each mate against the one that FAISS's scores give, and return those."""
    are_mates = (people[:, None] == people) & ~np.eye(len(people), dtype=bool)
    rows, mates = np.nonzero(are_mates)
    mate_scores = (probes @ probes.T)[rows, mates][:, None]
    ranks = 1 + np.sum(best_scores[rows] >= mate_scores, axis=1)
    differs = ranks != our_ranks
    gaps = np.abs(best_scores[rows] - mate_scores).min(1)
    print(f"{differs.sum()} of {len(ranks):,} ranks differ")
    print("There, a distractor's score is this near the mate's:", gaps[differs])
    return ranks


def measure(race: Race) -> None:
    random = np.random.default_rng(0)
    people = np.arange(_PROBES) * _PEOPLE // _PROBES
    probes = _probes(random, people)
    paths = [f"{person:02}/{number}" for number, person in enumerate(people)]
    probe_file = race.folder / "probes.h5"
    write_features(probe_file, [Features(paths, probes, None)], {}, False)
    distractor_file = race.folder / "distractors.h5"
    write_features(distractor_file, _distractors(random), {}, False)

    out = race.folder / "out.json"
    flags = ["--probes", probe_file, "--distractors", distractor_file, "--json", out, "--force"]
    runs = [tool("megaface_eval", *flags) for _ in range(_RUNS)]
    ours = sorted(runs, key=lambda run: run.seconds)[_RUNS // 2]
    best_scores, peer_seconds = _faiss_search(probes, distractor_file)
    print(ours.output)
    print(f"FAISS, the search alone: {peer_seconds:.1f} s")
    print(
        f"megaface_eval, the whole command: {ours.seconds:.1f} s and {ours.megabytes:.0f} MB, "
        f"{peer_seconds / ours.seconds:.1f} times as fast"
    )

    scores = facecaffe.megaface_eval(probes=probe_file, distractors=distractor_file)
    ranks = _print_agreement(probes, people, best_scores, scores.by_size[-1].ranks)
    our_curve = json.loads(out.read_text())["cmc"]
    print(f"The CMCs differ by {np.abs(cmc(ranks, _LONGEST_RANK) - our_curve).max():.1g}")
