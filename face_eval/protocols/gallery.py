"""Closed-set identification of probes against a gallery, broken down by pose or any other label."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Sequence

import numpy as np
from tabulate import tabulate

from data_prep.importers.multi_pie import Shot, parse_name
from face_eval.metrics.ranking import by_person, cmc, mate_ranks
from face_eval.metrics.roc import percent
from face_eval.scorers.base import Scorer
from face_io.errors import InputError, first_few
from face_io.lookup import locate
from face_io.text.list_files import images_under
from face_io.text.listing import people_of, person_of
from face_io.text.tables import read_table

_MULTI_PIE_TRAINING_SUBJECTS, _FRONTAL_FLASH = 200, 7
_PROBES_AT_ONCE = 2048


@dataclass(frozen=True)
class Protocol:
    """`gallery` and `probes` are rows of a feature file; `people` and `groups` label every row."""

    gallery: np.ndarray
    probes: np.ndarray
    people: np.ndarray
    groups: np.ndarray | None = None


def from_lists(
    paths: Sequence[str],
    place: str,
    gallery: Path,
    probes: Path | None,
    labels: Path | None,
    by: str | None,
) -> Protocol:
    """Without a list of probes, every other image is one."""

    def rows_of(listed: Path) -> np.ndarray:
        return locate(images_under(Path(), listed)[0], paths, place, listed)

    enrolled = rows_of(gallery)
    asked = rows_of(probes) if probes else np.setdiff1d(np.arange(len(paths)), enrolled)
    if shared := [paths[row] for row in np.intersect1d(enrolled, asked)]:
        raise InputError(f"some probes are in the gallery too: {first_few(shared)}")
    people = list(map(person_of, paths)) if labels else people_of(paths, place)
    groups = [""] * len(paths)
    if labels:
        table = list(read_table(labels, "path", *filter(None, [by])))
        used = np.concatenate([enrolled, asked])
        found = locate(
            [paths[row] for row in used], [row.path("path") for row in table], labels, place
        )
        for row, index in zip(used, found):
            people[row], groups[row] = (
                table[index].get("person") or people[row],
                table[index].get(by or ""),
            )
    return Protocol(enrolled, asked, np.array(people), np.array(groups) if by else None)


def multi_pie(paths: Sequence[str], place: str) -> Protocol:
    """The subjects after the first 200, each enrolled by its earliest frontal, neutral, evenly lit
    image. Poses to the left and to the right are reported together."""
    shots: dict[int, Shot] = {}
    for row, shot in enumerate(map(parse_name, paths)):
        if shot and int(shot.subject) > _MULTI_PIE_TRAINING_SUBJECTS:
            shots[row] = shot
    enrolled: dict[str, int] = {}
    for row, shot in sorted(shots.items(), key=lambda item: item[1].session):
        if (shot.yaw, shot.expression, shot.illumination) == (0, 0, _FRONTAL_FLASH):
            enrolled.setdefault(shot.subject, row)
    if not enrolled:
        raise InputError(f"{place} has no image like 201_01_01_051_07.png, for a subject after 200")
    people = [shots[row].subject if row in shots else "" for row in range(len(paths))]
    groups = [
        f"±{abs(shots[row].yaw)}".replace("±0", "0") if row in shots else ""
        for row in range(len(paths))
    ]
    gallery = np.array(list(enrolled.values()))
    return Protocol(gallery, np.setdiff1d(list(shots), gallery), np.array(people), np.array(groups))


def identify_all(
    protocol: Protocol, features: np.ndarray, scorer: Scorer, longest: int
) -> dict[str, Any]:
    people = protocol.people
    probes = protocol.probes[np.isin(people[protocol.probes], people[protocol.gallery])]
    if not len(probes):
        raise InputError("no probe shows a person who is in the gallery")
    parts = []
    for chunk in np.array_split(probes, -(-len(probes) // _PROBES_AT_ONCE)):
        names, scores = by_person(
            scorer.all_scores(features[chunk], features[protocol.gallery]), people[protocol.gallery]
        )
        parts.append(mate_ranks(scores, people[chunk][:, None] == names)[0])
    ranks, groups = np.concatenate(parts), {}
    if protocol.groups is not None:
        labels = protocol.groups[probes]
        groups = {
            name: ranks[labels == name] for name in sorted(set(labels.tolist()), key=_natural)
        }
    return {
        "gallery_images": len(protocol.gallery),
        "gallery_people": len(names),
        "probes_without_mate": len(protocol.probes) - len(probes),
        "unused_images": len(features) - len(protocol.gallery) - len(protocol.probes),
        "rank1": float(cmc(ranks, 1)[0]),
        "cmc": cmc(ranks, longest).tolist(),
        "groups": [
            {
                "group": name,
                "probes": len(own),
                **{f"rank{k}": float(cmc(own, k)[-1]) for k in (1, 5, 10)},
            }
            for name, own in [("all", ranks), *groups.items()]
        ],
    }


def _natural(label: str) -> tuple[float, str]:
    try:
        return float(label.lstrip("±")), ""
    except ValueError:
        return np.inf, label


def as_text(result: dict[str, Any]) -> str:
    rows = [
        [one["group"], f"{one['probes']:,}", *(percent(one[f"rank{k}"]) for k in (1, 5, 10))]
        for one in result["groups"]
    ]
    return (
        f"Gallery: {result['gallery_images']:,} images of {result['gallery_people']:,} people. "
        "Not scored: "
        f"{result['probes_without_mate']:,} probes of other people, and "
        f"{result['unused_images']:,} images outside the protocol.\n\n"
    ) + tabulate(
        rows,
        ["", "probes", "rank-1 (%)", "rank-5 (%)", "rank-10 (%)"],
        disable_numparse=True,
        stralign="right",
    )
