"""Closed-set identification of probes against a gallery, broken down by pose or any other label."""

from __future__ import annotations

import math
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Sequence

import numpy as np

from face_eval.leaks import feature_fingerprints
from face_eval.matcher import check_protocol, scoring_for
from face_eval.metrics.ranking import by_person, cmc, mate_ranks, rank_rate
from face_eval.protocols.gallery import GalleryProtocol, from_arrays, from_lists
from face_eval.protocols.multi_pie import multi_pie_protocol
from face_eval.result_files import ResultFiles
from face_eval.scorers.base import Scorer
from face_eval.sources import ArrayFeatures, load_features, require_names
from face_io.errors import InputError
from face_io.features import Features
from face_io.people import NOBODY
from face_io.provenance.overlap import Overlap, Overlaps
from face_io.results import Result
from face_io.writing.copy_names import jittered_twins

_PROBES_AT_ONCE = 2048


@dataclass(frozen=True)
class GroupScores:
    """For one group of probes, the shares whose own person comes among the first 1, 5 and 10."""

    group: str
    probes: int
    rank1: float
    rank5: float
    rank10: float


@dataclass(frozen=True, repr=False)
class GalleryScores(Result):
    """How often probes were identified among a gallery's people. Its rows are the groups.

    Attributes:
        rank1: The share of the scored probes whose own person comes first.
        probes: The number of scored probes.
        gallery_images: The number of enrolled images.
        gallery_people: The number of people whom they show.
        probes_without_mate: Probes of people outside the gallery, which are not scored.
        images_without_person: Images on either side whose person is not known.
        unused_images: Features that are on neither side.
        cmc: Entry k - 1 is the share of the probes whose own person has rank k or better.
        groups: The figures for all the probes, and then for each group of them.
    """

    rank1: float
    probes: int
    gallery_images: int
    gallery_people: int
    probes_without_mate: int
    images_without_person: int
    unused_images: int
    cmc: list[float] = field(repr=False)
    groups: list[GroupScores] = field(repr=False)
    notes: Sequence[str] = ()

    def rows(self) -> list[dict[str, Any]]:
        return [asdict(group) for group in self.groups]


@dataclass(frozen=True)
class GalleryEvaluation:
    """The fields are gallery_eval's options. Without `features`, both sides are arrays."""

    features: Any
    gallery: Any
    probes: Any
    multi_pie: bool
    labels: Path | None
    by: Any
    fitted: Path | None
    scorer: str
    fusion: str | None
    max_rank: int

    def run(self, overlaps: Overlaps, files: ResultFiles) -> GalleryScores:
        stored, protocol = self._features_and_protocol()
        gallery = stored.take(protocol.gallery)
        probes = stored.take(protocol.probes)
        # A gallery of one's own may well hold the people who were trained on. Multi-PIE's may not.
        unseen_people = protocol.people[protocol.probes].tolist() if self.multi_pie else []
        check_protocol(overlaps, probes, self.fitted, unseen_people)
        overlaps.add(_enrolled_copies(gallery, probes), "Leave those copies out")
        notes = [*_notes_on_equal_arrays(gallery, probes), *overlaps.lines()]

        features, scorer = scoring_for(stored, self.fitted, self.fusion, self.scorer)
        scores = identify_all(protocol, features, scorer, self.max_rank, notes)
        files.write(overlaps.marked(_as_json(scores)), scores.rows())
        return scores

    def _features_and_protocol(self) -> tuple[Features, GalleryProtocol]:
        if self.features is None:
            return from_arrays(self.gallery, self.probes, self.by)
        stored = load_features(self.features, "features")
        if self.multi_pie:
            require_names(stored, "Multi-PIE")
            return stored, multi_pie_protocol(stored.paths, stored.name)
        require_names(stored, self.gallery)
        return stored, from_lists(stored, self.gallery, self.probes, self.labels, self.by)


def _as_json(scores: GalleryScores) -> dict[str, Any]:
    return {
        "gallery_images": scores.gallery_images,
        "gallery_people": scores.gallery_people,
        "probes_without_mate": scores.probes_without_mate,
        "images_without_person": scores.images_without_person,
        "unused_images": scores.unused_images,
        "rank1": scores.rank1,
        "cmc": scores.cmc,
        "groups": scores.rows(),
    }


def _enrolled_copies(gallery: Features, probes: Features) -> Overlap:
    """The probes that are gallery images under other names."""
    is_copy = jittered_twins(probes.paths, gallery.paths)
    # Our nets give two images two features. Another script's may be codes, equal for a person.
    if "weights_sha256" in probes.origin:
        is_copy |= _equal_to_enrolled(gallery, probes)
    copies = [probes.paths[row] for row in np.flatnonzero(is_copy)]
    return Overlap("The set of probes", "the gallery", copies, len(probes.paths))


def _notes_on_equal_arrays(gallery: Features, probes: Features) -> list[str]:
    """Arrays may have no names to show that an image is on both sides."""
    if not isinstance(probes, ArrayFeatures):
        return []
    count = np.count_nonzero(_equal_to_enrolled(gallery, probes))
    if not count:
        return []
    return [
        f"{count:,} of the {len(probes.paths):,} probes equal a vector in the gallery. "
        "If they are the same images, the score flatters."
    ]


def _equal_to_enrolled(gallery: Features, probes: Features) -> np.ndarray:
    return np.isin(feature_fingerprints(probes), feature_fingerprints(gallery))


def identify_all(
    protocol: GalleryProtocol,
    features: np.ndarray,
    scorer: Scorer,
    longest: int,
    notes: Sequence[str] = (),
) -> GalleryScores:
    """Rank each probe's own person among the gallery's. The CMC runs to the rank `longest`."""
    people = protocol.people
    gallery = protocol.gallery[people[protocol.gallery] != NOBODY]
    named_probes = protocol.probes[people[protocol.probes] != NOBODY]
    probes = named_probes[np.isin(people[named_probes], people[gallery])]
    if not len(probes):
        raise InputError("no probe shows a person who is in the gallery")
    ranks = _ranks(probes, gallery, people, features, scorer)

    groups = [_group_scores("all", ranks)]
    if protocol.groups is not None:
        labels = protocol.groups[probes]
        for name in sorted(set(labels.tolist()), key=_numbers_first):
            groups.append(_group_scores(name, ranks[labels == name]))

    in_protocol = len(protocol.gallery) + len(protocol.probes)
    return GalleryScores(
        rank1=groups[0].rank1,
        probes=len(probes),
        gallery_images=len(gallery),
        gallery_people=len(np.unique(people[gallery])),
        probes_without_mate=len(named_probes) - len(probes),
        images_without_person=in_protocol - len(gallery) - len(named_probes),
        unused_images=len(features) - in_protocol,
        cmc=cmc(ranks, longest).tolist(),
        groups=groups,
        notes=notes,
    )


def _ranks(
    probes: np.ndarray,
    gallery: np.ndarray,
    people: np.ndarray,
    features: np.ndarray,
    scorer: Scorer,
) -> np.ndarray:
    """`probes` and `gallery` are rows of `people` and `features`."""
    parts = []
    for chunk in np.array_split(probes, math.ceil(len(probes) / _PROBES_AT_ONCE)):
        image_scores = scorer.all_scores(features[chunk], features[gallery])
        names, person_scores = by_person(image_scores, people[gallery])
        is_mate = people[chunk][:, None] == names
        ranks, _ = mate_ranks(person_scores, is_mate)
        parts.append(ranks)
    return np.concatenate(parts)


def _group_scores(name: str, ranks: np.ndarray) -> GroupScores:
    return GroupScores(
        name, len(ranks), rank_rate(ranks, 1), rank_rate(ranks, 5), rank_rate(ranks, 10)
    )


def _numbers_first(label: str) -> tuple[float, str]:
    """A key that sorts labels such as 5 and ±15 by their value, and words after them."""
    try:
        return float(label.lstrip("±")), ""
    except ValueError:
        return math.inf, label
