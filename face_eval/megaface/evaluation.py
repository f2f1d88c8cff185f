"""For each ordered pair of one person's probes, the gallery is the distractors and that mate."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Sequence

import numpy as np
from tabulate import tabulate

from face_eval.fusion import fuse
from face_eval.leaks import check_unseen
from face_eval.megaface import lists
from face_eval.megaface.search import Search, exact_scores
from face_eval.metrics.ranking import cmc
from face_eval.metrics.roc import false_accepts_allowed, percent, tar_at
from face_eval.scorers.base import unit_rows
from face_io.errors import InputError, first_few
from face_io.features import FeatureFile, read_features, require_same_origin
from face_io.lists.listing import indices_by_label
from face_io.lists.lookup import locate
from face_io.models.extras import fastest_screen
from face_io.parallel import progress
from face_io.provenance.overlap import Overlap, Overlaps

_ROWS_AT_ONCE = 8192


@dataclass
class MegaFace:
    probes: Path
    distractors: Path
    fusion: str | None = None
    probe_list: Path | None = None
    distractor_lists: Sequence[Path] = ()
    probe_noise: Path | None = None
    distractor_noise: Path | None = None
    max_rank: int = 100
    fars: Sequence[float] = (1e-6,)
    allow_mixed: bool = False
    seed: int = 0
    notes: list[str] = field(default_factory=list)
    overlaps: Overlaps = field(default_factory=Overlaps)

    def run(self) -> list[dict[str, Any]]:
        """One result for each number of distractors, rising."""
        file = FeatureFile(self.distractors)
        vectors, people = self._probes(file)
        rows, mates = _genuine_pairs(people)
        if not len(rows):
            raise InputError(
                f"{self.probes} has nobody with two images. Each person needs a folder."
            )
        self.notes.append(
            f"{len(people):,} probes of {len(set(people)):,} people give {len(rows):,} genuine "
            f"pairs; fusion {self.fusion}"
        )
        genuine, floors = (
            exact_scores(vectors, rows, vectors, mates),
            np.full(len(vectors), np.inf, np.float32),
        )
        np.minimum.at(
            floors, rows, genuine
        )  # A distractor below all of a probe's mates moves no rank.

        subsets = self._subsets(file.paths)
        self._check_distractors(file, np.any(subsets, 0))
        screen = fastest_screen(len(vectors) * len(file.paths) * vectors.shape[1])
        searches = [
            Search(
                vectors,
                floors,
                self.max_rank,
                1 + false_accepts_allowed(max(self.fars), len(vectors) * int(s.sum())),
                screen,
            )
            for s in subsets
        ]
        starts = range(0, len(file.paths), _ROWS_AT_ONCE)
        for start, part in zip(
            progress(starts, "Searching", "block"),
            file.parts(_ROWS_AT_ONCE, self.fusion != "original"),
        ):
            block = unit_rows(fuse(part, self.fusion))
            if block.shape[1] != vectors.shape[1]:
                raise InputError(
                    f"the probes have {vectors.shape[1]} dimensions, the distractors "
                    f"{block.shape[1]}"
                )
            if len(blank := np.flatnonzero(~block.any(1))):  # They would outrank nobody.
                names = first_few([part.paths[row] for row in blank])
                raise InputError(
                    f"{file.name} has features of all zeros for {names}. Extract again."
                )
            for subset, search in zip(subsets, searches):
                members = subset[start : start + len(block)]
                search.add(block if members.all() else block[members])
        self.ranks = [_ranks(search, rows, genuine) for search in searches]
        return [self._result(search, ranks, genuine) for search, ranks in zip(searches, self.ranks)]

    def _probes(self, distractors: FeatureFile) -> tuple[np.ndarray, np.ndarray]:
        stored = read_features(self.probes)
        try:
            remedy = "Mixing them inflates the score. Extract both alike, or give --allow-mixed."
            require_same_origin(stored, distractors, remedy)
        except InputError:
            if not self.allow_mixed:
                raise
            self.notes.append(
                "Warning: probes and distractors were not made alike, which inflates the score"
            )
        else:
            if not stored.origin.get("aligner"):
                self.notes.append(
                    "No aligner is recorded, so it is unchecked that both sets had the same"
                )
        has_mirrors = stored.mirror_features is not None and distractors.has_mirrors
        self.fusion = self.fusion or ("concat" if has_mirrors else "original")

        names = None
        if self.probe_list:
            paths, names = lists.read_list(self.probe_list)
            stored = stored.take(locate(paths, stored.paths, stored.name, self.probe_list))
        vectors, people = (
            unit_rows(fuse(stored, self.fusion)),
            np.array(names or stored.people()),
        )
        check_unseen(self.overlaps, stored, self.probes, people.tolist())
        if self.probe_noise:  # As insightface does, so that cleaned scores can be compared.
            wrong = lists.noisy(self.probe_noise, stored.paths, depth=1)
            for row in np.flatnonzero(wrong):
                clean = (people == people[row]) & ~wrong
                vectors[row] = unit_rows(vectors[clean].sum(0, keepdims=True))[0]
            self.notes.append(
                f"Cleaned: {wrong.sum():,} noisy probes replaced by their person's mean"
            )
        return vectors, people

    def _check_distractors(self, file: FeatureFile, used: np.ndarray) -> None:
        """A model has learned to keep the faces that it was trained on away from all others."""
        if file.trained_rows is not None:
            seen = [file.paths[row] for row in np.flatnonzero(file.trained_rows & used)]
            trained = f"what {file.origin.get('weights')} was trained on"
            self.overlaps.add(Overlap(file.name, trained, seen, int(used.sum())))

    def _subsets(self, paths: list[str]) -> list[np.ndarray]:
        """Those of the devkit's lists, or nested random ones of 10, 100 and so on."""
        if self.distractor_lists:
            subsets = [np.zeros(len(paths), bool) for _ in self.distractor_lists]
            for subset, file in zip(subsets, self.distractor_lists):
                subset[locate(lists.read_list(file)[0], paths, self.distractors, file)] = True
        else:
            places = np.random.default_rng(self.seed).permutation(len(paths))
            sizes = [10**n for n in range(1, 10) if 10**n < len(paths)]
            subsets = [places < size for size in [*sizes, len(paths)]]
        if self.distractor_noise:
            wrong = lists.noisy(self.distractor_noise, paths, depth=3)
            subsets = [subset & ~wrong for subset in subsets]
            self.notes.append(f"Cleaned: {wrong.sum():,} noisy distractors left out")
        if not self.probe_noise and not self.distractor_noise:
            self.notes.append("No noise lists were applied")
        return sorted(subsets, key=np.sum)

    def _result(self, search: Search, ranks: np.ndarray, genuine: np.ndarray) -> dict[str, Any]:
        curve, impostors = cmc(ranks, self.max_rank).tolist(), len(search.probes) * search.count
        return {
            "distractors": search.count,
            **{
                f"rank{k}": curve[k - 1]
                for k in sorted({1, 10, self.max_rank})
                if k <= self.max_rank
            },
            **{
                f"tar_at_far_{far:g}": tar_at(far, genuine, search.highest, impostors)
                for far in self.fars
            },
            "cmc": curve,
        }


def _genuine_pairs(people: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    groups = indices_by_label(np.unique(people, return_inverse=True)[1])
    rows = np.concatenate([np.repeat(own, len(own)) for own in groups])
    mates = np.concatenate([np.tile(own, len(own)) for own in groups])
    return rows[rows != mates], mates[rows != mates]


def _ranks(search: Search, rows: np.ndarray, genuine: np.ndarray) -> np.ndarray:
    """Ties count against the mate. A rank past the longest asked for comes out as one more."""
    ranks = np.empty(len(rows), int)
    for own in indices_by_label(rows):
        best = search.best[rows[own[0]]]
        ranks[own] = 1 + len(best) - np.searchsorted(best, genuine[own])
    return ranks


def without_curves(results: list[dict[str, Any]]) -> list[dict[str, Any]]:
    return [{key: value for key, value in one.items() if key != "cmc"} for one in results]


def as_text(results: list[dict[str, Any]]) -> str:
    records = without_curves(results)
    titles = [
        key.replace("rank", "rank-").replace("tar_at_far_", "TAR at FAR ") for key in records[0]
    ]
    rows = [[f"{one.pop('distractors'):,}", *map(percent, one.values())] for one in records]
    return tabulate(
        rows,
        [titles[0], *(f"{title} (%)" for title in titles[1:])],
        disable_numparse=True,
        stralign="right",
    )
