"""For each ordered pair of one person's probes, the gallery is the distractors and that mate."""

from __future__ import annotations

import threading
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, Sequence, Union

import numpy as np

from face_eval.embeddings import require_same_columns
from face_eval.fusion import fuse
from face_eval.leaks import check_unseen
from face_eval.megaface import lists
from face_eval.megaface.results import DistractorScores, MegaFaceScores, as_json
from face_eval.megaface.screens import ByteProducts, Screen, fastest_screen
from face_eval.megaface.search import Search, exact_scores
from face_eval.metrics.ranking import cmc
from face_eval.metrics.roc import false_accepts_allowed, tar_at
from face_eval.result_files import ResultFiles
from face_eval.scorers.base import unit_rows
from face_eval.sources import ArrayFile, load_features, open_features, require_names
from face_io.calls import option
from face_io.errors import InputError, first_few
from face_io.features import FeatureFile, Features, require_same_origin
from face_io.lists.listing import indices_by_label
from face_io.lists.lookup import locate
from face_io.parallel import map_chunks
from face_io.provenance.overlap import Overlap, Overlaps

_ROWS_AT_ONCE = 2048
_Distractors = Union[FeatureFile, ArrayFile]


class _GenuinePairs(NamedTuple):
    """Every ordered pair of two probes of one person."""

    probes: np.ndarray  # The row of each pair's first image.
    scores: np.ndarray


@dataclass
class MegaFace:
    """One evaluation. The fields are megaface_eval's options; the first two may be arrays."""

    probes: Any
    distractors: Any
    fusion: str | None
    probe_list: Path | None
    distractor_lists: Sequence[Path]
    probe_noise: Path | None
    distractor_noise: Path | None
    max_rank: int
    fars: Sequence[float]
    allow_mixed: bool
    seed: int
    overlaps: Overlaps
    byte_products: ByteProducts | None = None  # They speed up a large search, and change nothing.

    def run(self, files: ResultFiles | None = None) -> MegaFaceScores:
        """Search, and write the `files`."""
        self._notes: list[str] = []
        require_same_columns(probes=self.probes, distractors=self.distractors)
        distractors = open_features(self.distractors, "distractors")
        probes = load_features(self.probes, "probes")
        self._check_made_alike(probes, distractors)
        has_mirrors = probes.mirror_features is not None and distractors.has_mirrors
        fusion = self.fusion or ("concat" if has_mirrors else "original")

        vectors, people = self._probe_vectors(probes, fusion)
        genuine = _genuine_pairs(vectors, people)
        if not len(genuine.scores):
            raise InputError(
                f"{probes.name} has nobody with two images. Each person needs a folder, or a label."
            )
        self._notes.append(
            f"{len(people):,} probes of {len(set(people)):,} people give "
            f"{len(genuine.scores):,} genuine pairs; fusion {fusion}"
        )

        subsets = self._subsets(distractors)
        self._check_distractors_unseen(distractors, np.any(subsets, axis=0))
        screen = fastest_screen(vectors, len(distractors.paths), self.byte_products)
        searches = self._new_searches(vectors, genuine, subsets, screen)
        _search_all(distractors, fusion, subsets, searches, screen.most_threads)

        by_size = [self._scores_of(search, genuine) for search in searches]
        largest = by_size[-1]
        result = MegaFaceScores(
            rank1=largest.cmc[0],
            distractors=largest.distractors,
            tar_at_far=largest.tar_at_far,
            cmc=largest.cmc,
            by_size=by_size,
            notes=[*self._notes, *self.overlaps.lines()],
        )
        if files:
            files.write(self.overlaps.marked(as_json(by_size, self._notes)), result.rows())
        return result

    def _check_made_alike(self, probes: Features, distractors: _Distractors) -> None:
        remedy = (
            "Mixing them inflates the score. "
            f"Extract both alike, or give {option('allow_mixed', True)}."
        )
        try:
            require_same_origin(probes, distractors, remedy)
        except InputError:
            if not self.allow_mixed:
                raise
            self._notes.append(
                "Warning: probes and distractors were not made alike, which inflates the score"
            )
            return
        if not probes.origin.get("aligner"):
            self._notes.append(
                "No aligner is recorded, so it is unchecked that both sets had the same"
            )

    def _probe_vectors(self, probes: Features, fusion: str) -> tuple[np.ndarray, np.ndarray]:
        """The unit vectors of the probes that take part, and their people."""
        listed_people = None
        if self.probe_list:
            require_names(probes, self.probe_list)
            paths, listed_people = lists.read_list(self.probe_list)
            probes = probes.take(locate(paths, probes.paths, probes.name, self.probe_list))
        vectors = unit_rows(fuse(probes, fusion))
        people = np.array(listed_people or probes.people())
        check_unseen(self.overlaps, probes, probes.name, people.tolist())

        if self.probe_noise:  # This is insightface's way, so that cleaned scores can be compared.
            require_names(probes, self.probe_noise)
            is_noise = lists.noisy(self.probe_noise, probes.paths, depth=1)
            for row in np.flatnonzero(is_noise):
                clean = vectors[(people == people[row]) & ~is_noise]
                vectors[row] = unit_rows(clean.sum(axis=0, keepdims=True))[0]
            self._notes.append(
                f"Cleaned: {is_noise.sum():,} noisy probes replaced by their person's mean"
            )
        return vectors, people

    def _subsets(self, distractors: _Distractors) -> list[np.ndarray]:
        """A mask for each set of distractors, from the smallest."""
        if self.distractor_lists:
            subsets = [_listed_subset(distractors, file) for file in self.distractor_lists]
        else:
            subsets = _nested_subsets(len(distractors.paths), self.seed)
        if self.distractor_noise:
            require_names(distractors, self.distractor_noise)
            is_noise = lists.noisy(self.distractor_noise, distractors.paths, depth=3)
            subsets = [subset & ~is_noise for subset in subsets]
            self._notes.append(f"Cleaned: {is_noise.sum():,} noisy distractors left out")
        if not self.probe_noise and not self.distractor_noise:
            self._notes.append("No noise lists were applied")
        return sorted(subsets, key=np.count_nonzero)

    def _check_distractors_unseen(self, distractors: _Distractors, used: np.ndarray) -> None:
        """A model has learned to keep the faces that it was trained on away from all others."""
        if distractors.trained_rows is None:
            return
        seen = [distractors.paths[row] for row in np.flatnonzero(distractors.trained_rows & used)]
        trained = f"what {distractors.origin.get('weights')} was trained on"
        self.overlaps.add(Overlap(distractors.name, trained, seen, int(used.sum())))

    def _new_searches(
        self,
        vectors: np.ndarray,
        genuine: _GenuinePairs,
        subsets: Sequence[np.ndarray],
        screen: Screen,
    ) -> list[Search]:
        # A distractor below all of a probe's mates moves no rank.
        floors = np.full(len(vectors), np.inf, np.float32)
        np.minimum.at(floors, genuine.probes, genuine.scores)
        searches = []
        for subset in subsets:
            impostor_pairs = len(vectors) * int(subset.sum())
            scores_needed = 1 + false_accepts_allowed(max(self.fars), impostor_pairs)
            searches.append(Search(vectors, floors, self.max_rank, scores_needed, screen))
        return searches

    def _scores_of(self, search: Search, genuine: _GenuinePairs) -> DistractorScores:
        ranks = _ranks(search, genuine)
        impostor_pairs = len(search.probes) * search.count
        tars = {
            far: tar_at(far, genuine.scores, search.highest, impostor_pairs) for far in self.fars
        }
        return DistractorScores(search.count, cmc(ranks, self.max_rank).tolist(), tars, ranks)


def _genuine_pairs(vectors: np.ndarray, people: np.ndarray) -> _GenuinePairs:
    _, labels = np.unique(people, return_inverse=True)
    rows_by_person = indices_by_label(labels)
    probes = np.concatenate([np.repeat(own, len(own)) for own in rows_by_person])
    mates = np.concatenate([np.tile(own, len(own)) for own in rows_by_person])
    are_two = probes != mates
    scores = exact_scores(vectors, probes[are_two], vectors, mates[are_two])
    return _GenuinePairs(probes[are_two], scores)


def _listed_subset(distractors: _Distractors, file: Path) -> np.ndarray:
    require_names(distractors, file)
    paths, _ = lists.read_list(file)
    subset = np.zeros(len(distractors.paths), bool)
    subset[locate(paths, distractors.paths, distractors.name, file)] = True
    return subset


def _nested_subsets(count: int, seed: int) -> list[np.ndarray]:
    """Random sets of 10, 100 and so on, each within the next, and then all."""
    places = np.random.default_rng(seed).permutation(count)
    sizes = [10**power for power in range(1, 10) if 10**power < count]
    return [places < size for size in [*sizes, count]]


def _search_all(
    distractors: _Distractors,
    fusion: str,
    subsets: Sequence[np.ndarray],
    searches: Sequence[Search],
    most_threads: int,
) -> None:
    """Read the distractors once, and give each search those of its subset."""
    width = searches[0].probes.shape[1]
    starts = range(0, len(distractors.paths), _ROWS_AT_ONCE)
    parts = distractors.parts(_ROWS_AT_ONCE, mirrors=fusion != "original")
    unread = zip(starts, parts)
    reading = threading.Lock()
    searching = threading.Semaphore(most_threads)

    def search_next_part(_chunk: object) -> None:
        """A thread reads its own part, so that none lies in memory while it waits for one."""
        with searching:
            with reading:
                start, part = next(unread, (0, None))
            if part is None:  # Reading failed in another thread, which raises the error.
                return
            block = _unit_block(part, fusion, width)
            for subset, search in zip(subsets, searches):
                members = subset[start : start + len(block)]
                search.add(block if members.all() else block[members])

    for _ in map_chunks(search_next_part, starts, 1, "Searching", "block"):
        pass
    for search in searches:
        search.finish()


def _unit_block(part: Features, fusion: str, width: int) -> np.ndarray:
    block = unit_rows(fuse(part, fusion))
    if block.shape[1] != width:
        raise InputError(f"the probes have {width} dimensions, the distractors {block.shape[1]}")
    blank = np.flatnonzero(~block.any(axis=1))
    if len(blank):  # They would outrank nobody.
        names = first_few([part.paths[row] for row in blank])
        raise InputError(f"{part.name} has features of all zeros for {names}. Extract again.")
    return block


def _ranks(search: Search, genuine: _GenuinePairs) -> np.ndarray:
    """Ties count against the mate. A rank past the longest asked for comes out as one more."""
    ranks = np.empty(len(genuine.scores), int)
    for own_pairs in indices_by_label(genuine.probes):
        probe = genuine.probes[own_pairs[0]]
        rivals = search.best[probe]
        beaten = np.searchsorted(rivals, genuine.scores[own_pairs])
        ranks[own_pairs] = 1 + len(rivals) - beaten
    return ranks
