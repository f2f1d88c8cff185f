"""Closed-set identification of probes against a gallery, broken down by pose or any other label."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Sequence

import numpy as np
from tabulate import tabulate

from data_prep.importers.multi_pie import Shot, parse_name
from data_prep.lists.people import merge
from face_eval.leaks import feature_fingerprints
from face_eval.metrics.ranking import by_person, cmc, mate_ranks
from face_eval.metrics.roc import percent
from face_eval.scorers.base import Scorer
from face_io.errors import InputError, first_few
from face_io.features import Features
from face_io.labels.tasks import class_name
from face_io.lists.label_table import PERSON_COLUMNS, LabelTable
from face_io.lists.list_files import images_and_listing
from face_io.lists.listing import Listing
from face_io.lists.lookup import locate
from face_io.people import NOBODY, folder_people, named_people, require_told_apart
from face_io.provenance.overlap import Overlap, named_by_folders
from face_io.text.cells import BLANKS
from face_io.writing.copy_names import jittered_twins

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
    stored: Features, gallery: Path, probes: Path | None, labels: Path | None, by: str | None
) -> Protocol:
    """Without a list of probes, every other image is one.

    Who is who comes from the first of these that says: the table of labels, the labels in both
    lists, the feature file, and the folders.
    """
    paths = stored.paths
    enrolled, gallery_listing = _read_side(gallery, stored)
    asked = np.setdiff1d(np.arange(len(paths)), enrolled)
    probe_listing = None
    if probes:
        asked, probe_listing = _read_side(probes, stored)
    if shared := [paths[row] for row in np.intersect1d(enrolled, asked)]:
        raise InputError(f"some probes are in the gallery too: {first_few(shared)}")
    used = np.concatenate([enrolled, asked])
    used_paths = [paths[row] for row in used]

    table = LabelTable(labels) if labels else None
    if table and table.person_column:
        people = _cells_for(used_paths, table.people(), table, stored.name)
        _require_no_class(table, people, used_paths)
    elif gallery_listing and probe_listing:
        both = merge([gallery_listing, probe_listing])
        person_at = both.people_by_path()
        listed = list(dict.fromkeys(both.paths))
        people = named_people([person_at[path] for path in listed], listed)
    elif stored.listed_people:
        people = [stored.listed_people[path] for path in used_paths]
    else:
        people = folder_people(used_paths, stored.name)
    require_told_apart(people[: len(enrolled)], f"The gallery {gallery}")
    if gallery_listing and not probe_listing and not (table and table.person_column):
        _require_same_groups(gallery, gallery_listing, people[: len(enrolled)])

    groups = None
    if table and by:
        cells = _cells_for(used_paths, table.cells(by), table, stored.name)
        groups = _spread(_group_names(cells), used, len(paths))
    return Protocol(enrolled, asked, _spread(people, used, len(paths)), groups)


def _require_no_class(table: LabelTable, people: Sequence[str], paths: Sequence[str]) -> None:
    """A column such as `label` may hold classes, which would be easy people to identify."""
    is_certain = table.person_column in map(table.column, PERSON_COLUMNS)
    folders = set(named_by_folders(paths))
    if not is_certain and len(set(people)) < len(folders):
        raise InputError(
            f"{table.file}: {table.person_column} has {len(set(people)):,} values for "
            f"{len(folders):,} folders. Name it `person` if it says who is who, and otherwise "
            "something else."
        )


def _require_same_groups(gallery: Path, listing: Listing, people: Sequence[str]) -> None:
    labels = list(listing.people_by_path().values())
    if len(set(zip(labels, people))) > min(len(set(labels)), len(set(people))):
        raise InputError(
            f"the labels in {gallery} disagree with the folders or the feature file's people, "
            "so the probes' people are not known. Give --probes with labels too, or --labels."
        )


def _read_side(listed: Path, stored: Features) -> tuple[np.ndarray, Listing | None]:
    """A list's rows in the feature file, and its people if it labels them."""
    paths, _, listing = images_and_listing(Path(), listed)
    return locate(paths, stored.paths, stored.name, listed), listing


def _cells_for(
    paths: Sequence[str], cells: Sequence[str], table: LabelTable, place: str
) -> list[str]:
    """The cell of each image's row."""
    return [cells[row] for row in locate(paths, table.paths, table.file, place)]


def _group_names(cells: Sequence[str]) -> list[str]:
    """Each class in the first of its spellings."""
    spellings = dict.fromkeys(BLANKS, "missing")
    return [spellings.setdefault(class_name(cell), cell) for cell in cells]


def _spread(values: Sequence[str], rows: np.ndarray, count: int) -> np.ndarray:
    """`count` texts, which are empty except at `rows`."""
    spread = np.full(count, "", object)
    spread[rows] = values
    return spread.astype(str)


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
    require_told_apart(enrolled, f"The gallery in {place}")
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
    gallery = protocol.gallery[people[protocol.gallery] != NOBODY]
    named_probes = protocol.probes[people[protocol.probes] != NOBODY]
    probes = named_probes[np.isin(people[named_probes], people[gallery])]
    used = len(protocol.gallery) + len(protocol.probes)
    if not len(probes):
        raise InputError("no probe shows a person who is in the gallery")
    parts = []
    for chunk in np.array_split(probes, -(-len(probes) // _PROBES_AT_ONCE)):
        all_scores = scorer.all_scores(features[chunk], features[gallery])
        names, scores = by_person(all_scores, people[gallery])
        parts.append(mate_ranks(scores, people[chunk][:, None] == names)[0])
    ranks, groups = np.concatenate(parts), {}
    if protocol.groups is not None:
        labels = protocol.groups[probes]
        groups = {
            name: ranks[labels == name] for name in sorted(set(labels.tolist()), key=_natural)
        }
    return {
        "gallery_images": len(gallery),
        "gallery_people": len(names),
        "probes_without_mate": len(named_probes) - len(probes),
        "images_without_person": used - len(gallery) - len(named_probes),
        "unused_images": len(features) - used,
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


def enrolled_copies(stored: Features, protocol: Protocol) -> Overlap:
    """The probes that are gallery images under other names. One image gives one feature."""
    probes = stored.take(protocol.probes)
    gallery = stored.take(protocol.gallery)
    is_copy = jittered_twins(probes.paths, gallery.paths)
    if "weights_sha256" in stored.origin:  # Another script's may be codes, equal for a person.
        is_copy |= np.isin(feature_fingerprints(probes), feature_fingerprints(gallery))
    copies = [path for path, copy in zip(probes.paths, is_copy) if copy]
    return Overlap("The set of probes", "the gallery", copies, len(probes.paths))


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
        f"{result['probes_without_mate']:,} probes of other people, "
        f"{result['images_without_person']:,} images without a person, and "
        f"{result['unused_images']:,} images outside the protocol.\n\n"
    ) + tabulate(
        rows,
        ["", "probes", "rank-1 (%)", "rank-5 (%)", "rank-10 (%)"],
        disable_numparse=True,
        stralign="right",
    )
