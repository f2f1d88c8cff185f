"""IJB-A (Klare et al. 2015): templates of several images, compared 1:1 and searched 1:N."""

from __future__ import annotations

from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Sequence

import numpy as np

from face_eval.matcher import check_protocol, scoring_for
from face_eval.metrics.ranking import mate_ranks, rank_rate
from face_eval.metrics.roc import tar_at
from face_eval.protocols.ijba_files import PooledTemplates, Templates, read_comparisons, split_files
from face_eval.result_files import ResultFiles
from face_eval.scorers.base import Scorer
from face_eval.sources import load_features, require_names
from face_io.errors import ArgumentError, InputError, first_few
from face_io.provenance.overlap import Overlaps
from face_io.results import Result

FARS = (1e-2, 1e-3)
FPIRS = (1e-1, 1e-2)
RANKS = (1, 5)


@dataclass(frozen=True)
class IjbaSplit:
    """One protocol on one split.

    Attributes:
        protocol: "1:1" or "1:N".
        split: The split's number.
        counts: The numbers of templates, comparisons or probes, by name.
        rates: Each figure by name, as a share, or None if it is unmeasurable.
    """

    protocol: str
    split: int
    counts: dict[str, int]
    rates: dict[str, float | None]


@dataclass(frozen=True, repr=False)
class IjbaScores(Result):
    """IJB-A's figures. Its rows give each one's mean and standard deviation over the splits.

    All are shares. None stands for one that is unmeasurable, or whose protocol is not there.

    Attributes:
        tar: The mean true accept rate of the 1:1 protocol, at a false accept rate of 0.01.
        rank1: The mean share of the mated probes whose mate comes first in the 1:N protocol.
        splits: All the figures of each protocol on each split.
    """

    tar: float | None
    rank1: float | None
    splits: list[IjbaSplit] = field(repr=False)
    notes: Sequence[str] = ()

    def rows(self) -> list[dict[str, Any]]:
        return _summary(self.splits)


def evaluate_ijba(
    folder: Path,
    given_features: Any,
    fitted: Path | None,
    scorer_name: str,
    fusion: str | None,
    overlaps: Overlaps,
    files: ResultFiles,
) -> IjbaScores:
    """Score each protocol of each split under `folder`. The arguments are ijba_eval's."""
    stored = load_features(given_features, "features")
    require_names(stored, "IJB-A")
    verifications = split_files(folder, "verify_metadata")
    galleries = split_files(folder, "search_gallery")
    if not verifications and not galleries:
        raise ArgumentError(f"{folder} has no verify_metadata_N.csv or search_gallery_N.csv")
    probes = {
        split: file.with_name(f"search_probe_{split}.csv") for split, file in galleries.items()
    }

    templates = {}
    rows = {}
    for file in [*verifications.values(), *galleries.values(), *probes.values()]:
        templates[file] = Templates.read(file)
        rows[file] = templates[file].locate(stored.paths, stored.name)
    # The faces of IJB-A's own training sets are not among these, and so may have been trained on.
    scored_rows = np.unique(np.concatenate(list(rows.values())))
    check_protocol(overlaps, stored.take(scored_rows), fitted)
    features, scorer = scoring_for(stored, fitted, fusion, scorer_name)

    def pooled(file: Path) -> PooledTemplates:
        return templates[file].pool(features[rows[file]])

    splits = []
    for split, file in verifications.items():
        splits.append(_verify(split, file, pooled(file), scorer))
    for split, file in galleries.items():
        splits.append(_search(split, pooled(file), pooled(probes[split]), scorer))

    summary = _summary(splits)
    content = {"results": summary, "splits": [asdict(split) for split in splits]}
    files.write(overlaps.marked(content), summary)
    means = {row["figure"]: row["mean"] for row in summary}
    return IjbaScores(means.get("tar_at_far_0.01"), means.get("rank1"), splits, overlaps.lines())


def _verify(split: int, metadata: Path, templates: PooledTemplates, scorer: Scorer) -> IjbaSplit:
    comparisons = metadata.with_name(f"verify_comparisons_{split}.csv")
    pairs = read_comparisons(comparisons)
    unknown = np.setdiff1d(pairs, templates.ids).tolist()
    if unknown:
        raise InputError(
            f"{comparisons} must name templates of {metadata}, but has {first_few(unknown)}"
        )
    members = np.searchsorted(templates.ids, pairs)
    scores = scorer.pair_scores(templates.vectors, members)
    first_subjects, second_subjects = templates.subjects[members].T
    same = first_subjects == second_subjects
    if not same.any():
        raise InputError(f"{comparisons} never compares two templates of one subject")

    counts = {"templates": len(templates.ids), "comparisons": len(same), "genuine": int(same.sum())}
    rates = {f"tar_at_far_{far:g}": tar_at(far, scores[same], scores[~same]) for far in FARS}
    return IjbaSplit("1:1", split, counts, rates)


def _search(
    split: int, gallery: PooledTemplates, probes: PooledTemplates, scorer: Scorer
) -> IjbaSplit:
    scores = scorer.all_scores(probes.vectors, gallery.vectors)
    is_mate = probes.subjects[:, None] == gallery.subjects
    has_mate = is_mate.any(axis=1)
    if not has_mate.any():
        raise InputError(f"no probe of split {split} shows a subject who is in its gallery")
    ranks, mate_scores = mate_ranks(scores[has_mate], is_mate[has_mate])
    rates: dict[str, float | None] = {f"rank{rank}": rank_rate(ranks, rank) for rank in RANKS}

    # A search succeeds if the mate comes first, and scores above the threshold.
    winning_scores = np.where(ranks == 1, mate_scores, -np.inf)
    strangers_best = scores[~has_mate].max(axis=1)
    for fpir in FPIRS:
        found = tar_at(fpir, winning_scores, strangers_best)
        rates[f"fnir_at_fpir_{fpir:g}"] = None if found is None else 1 - found

    counts = {"gallery": len(gallery.ids), "probes": len(probes.ids), "mated": len(ranks)}
    return IjbaSplit("1:N", split, counts, rates)


def _summary(splits: Sequence[IjbaSplit]) -> list[dict[str, Any]]:
    by_figure: dict[tuple[str, str], list[Any]] = {}
    for split in splits:
        for figure, rate in split.rates.items():
            by_figure.setdefault((split.protocol, figure), []).append(rate)

    rows = []
    for (protocol, figure), rates in by_figure.items():
        mean = None
        deviation = None
        if None not in rates:
            mean = float(np.mean(rates))
            if len(rates) > 1:
                deviation = float(np.std(rates, ddof=1))
        rows.append(
            {
                "protocol": protocol,
                "figure": figure,
                "mean": mean,
                "deviation": deviation,
                "splits": len(rates),
            }
        )
    return rows
