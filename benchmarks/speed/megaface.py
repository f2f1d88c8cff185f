"""3,530 probes against a million 512-d distractors, beside FAISS's exact IndexFlatIP."""

from __future__ import annotations

import json
import tempfile
import time
from pathlib import Path

import faiss
import numpy as np

from benchmarks.commands import tool
from benchmarks.speed.race import Race
from face_eval.megaface.evaluation import MegaFace
from face_eval.metrics.ranking import cmc
from face_eval.scorers.base import unit_rows
from face_io.features import FeatureFile, Features, write_features

_LONGEST_RANK = 100


def measure(race: Race) -> None:
    count, random = 1_000_000, np.random.default_rng(0)

    def directions(rows: int) -> np.ndarray:
        return unit_rows(random.standard_normal((rows, 512), np.float32))

    # Faces of varying quality, so that ranks run from first to beyond the hundredth.
    people = np.arange(3530) * 80 // 3530
    noise = random.uniform(0.7, 2.2, (3530, 1)).astype(np.float32) * directions(3530)
    probes = unit_rows(directions(80)[people] + noise)
    with tempfile.TemporaryDirectory() as name:
        files, out = [Path(name, "probes.h5"), Path(name, "distractors.h5")], Path(name, "out")
        write_features(
            files[0],
            [Features([f"{p:02}/{n}" for n, p in enumerate(people)], probes, None)],
            {},
            False,
        )
        starts = range(0, count, 10_000)
        parts = (
            Features([f"a/b/{n}.jpg" for n in range(s, s + 10_000)], directions(10_000), None)
            for s in starts
        )
        write_features(files[1], parts, {}, False)
        flags = ["--probes", files[0], "--distractors", files[1], "--json", out, "--force"]
        runs = sorted(
            (tool("megaface_eval", *flags) for _ in range(3)), key=lambda run: run.seconds
        )
        curve, evaluation = json.loads(out.read_text())["cmc"], MegaFace(files[0], files[1])
        evaluation.run()

        index = faiss.IndexFlatIP(512)
        for part in FeatureFile(files[1]).parts(100_000):
            index.add(part.features)
    start = time.perf_counter()
    best, _ = index.search(probes, _LONGEST_RANK)
    peer = time.perf_counter() - start

    rows, mates = np.nonzero((people[:, None] == people) & ~np.eye(len(people), dtype=bool))
    ranks = 1 + np.sum(best[rows] >= (probes @ probes.T)[rows, mates][:, None], axis=1)
    ours = runs[1]
    print(ours.output)
    print(f"FAISS, the search alone: {peer:.1f} s")
    print(
        f"megaface_eval, the whole command: {ours.seconds:.1f} s and {ours.megabytes:.0f} MB, "
        f"{peer / ours.seconds:.1f} times as fast"
    )
    print(
        f"{np.sum(ranks != evaluation.ranks[-1])} of {len(ranks):,} ranks differ; the CMCs by "
        f"{np.abs(cmc(ranks, _LONGEST_RANK) - curve).max():.1g}"
    )
    gaps = np.abs(best[rows] - (probes @ probes.T)[rows, mates][:, None]).min(1)
    print(
        "There, a distractor's score is this near the mate's:", gaps[ranks != evaluation.ranks[-1]]
    )
