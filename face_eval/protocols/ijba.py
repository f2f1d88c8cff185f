"""IJB-A (Klare et al. 2015): templates of several images, compared 1:1 and searched 1:N."""

from __future__ import annotations

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Iterator, Sequence

import numpy as np
from tabulate import tabulate

from face_eval.metrics.ranking import cmc, mate_ranks
from face_eval.metrics.roc import percent, tar_at
from face_eval.scorers.base import Scorer, unit_rows
from face_io.errors import InputError, first_few
from face_io.lists.lookup import locate, matches
from face_io.text.lines import is_title, read_lines
from face_io.text.tables import read_table

RATES = {"1:1": (1e-2, 1e-3), "1:N": (1e-1, 1e-2)}


@dataclass(frozen=True)
class Templates:
    """Each array has an entry for each row of the file: one face in one image."""

    file: Path
    template: np.ndarray
    subject: np.ndarray
    image: np.ndarray
    media: np.ndarray

    @classmethod
    def read(cls, file: Path) -> Templates:
        rows = []
        subjects: dict[str, str] = {}
        for row in read_table(file, "TEMPLATE_ID", "SUBJECT_ID", "FILE", "MEDIA_ID"):
            template = _identifier(row.text("TEMPLATE_ID"))
            subject = _identifier(row.text("SUBJECT_ID"))
            if subjects.setdefault(template, subject) != subject:
                raise row.error(
                    f"template {template} shows subject {subject} here, "
                    f"but {subjects[template]} on an earlier line"
                )
            rows.append((template, subject, row.path("FILE"), row.text("MEDIA_ID")))
        if not rows:
            raise InputError(f"{file} has no rows")
        return cls(file, *map(np.array, zip(*rows)))

    def pool(
        self, paths: Sequence[str], features: np.ndarray, place: str
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The templates' ids, subjects and features: the mean of each medium's mean, so that a
        video counts as much as a photo."""
        faces = features[self.locate(paths, place)].astype(float)
        lengths = np.linalg.norm(faces, axis=1)
        ids, first, template = np.unique(self.template, return_index=True, return_inverse=True)
        medium = np.unique(
            np.char.add(np.char.add(self.template, " "), self.media), return_inverse=True
        )[1]
        shares = 1 / np.bincount(medium)[medium]
        directions = np.zeros((len(ids), faces.shape[1]))
        np.add.at(directions, template, unit_rows(faces) * shares[:, None])
        # The usual length is put back, since a fitted scorer's mean expects it.
        length = np.bincount(template, lengths * shares) / np.bincount(template, shares)
        return ids, self.subject[first], unit_rows(directions) * length[:, None]

    def locate(self, paths: Sequence[str], place: str) -> np.ndarray:
        """As SUBJECT_ID/FILE, or as FILE alone if that shows one subject only."""
        own = [f"{subject}/{image}" for subject, image in zip(self.subject, self.image)]
        subjects: dict[str, set[str]] = {}
        for subject, image in zip(self.subject, self.image):
            subjects.setdefault(image, set()).add(subject)
        found = matches(own, paths)
        # Where faces are filed by subject, FILE alone would find another subject's face in it.
        filed: set[str] = set()
        if any(found):
            by_folder = (path.partition("/") for path in paths)
            filed = {image for folder, _, image in by_folder if folder.isdecimal()}
        names = [
            name if hit or len(subjects[image]) > 1 or image in filed else image
            for name, image, hit in zip(own, self.image, found)
        ]
        return locate(names, paths, place, self.file)


def _identifier(cell: str) -> str:
    """A table that went through a data frame may have 12.0 for 12."""
    return re.sub(r"\.0+$", "", cell)


def read_comparisons(file: Path) -> np.ndarray:
    pairs = []
    for number, line in read_lines(file):
        cells = list(map(_identifier, re.findall(r'[^\s,;"]+', line)))
        if len(cells) == 2 and all(map(str.isdecimal, cells)):
            pairs.append(cells)
        elif pairs or not is_title(line):
            raise InputError(f"{file}, line {number}: {line!r} is not two template ids")
    if not pairs:
        raise InputError(f"{file} has no line with two template ids")
    return np.array(pairs)


def evaluate_ijba(
    folder: Path, paths: Sequence[str], features: np.ndarray, place: str, scorer: Scorer
) -> Iterator[dict[str, Any]]:
    """One record for each protocol of each split that is there."""

    def pooled(file: Path) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        return Templates.read(file).pool(paths, features, place)

    for split, file in _splits(folder, "verify_metadata"):
        ids, subjects, vectors = pooled(file)
        listed = file.with_name(f"verify_comparisons_{split}.csv")
        pairs = read_comparisons(listed)
        unknown = np.setdiff1d(pairs, ids).tolist()
        if unknown:
            raise InputError(
                f"{listed} must name templates of {file}, but has {first_few(unknown)}"
            )
        members = np.searchsorted(ids, pairs)
        scores = scorer.pair_scores(vectors, members)
        same = subjects[members[:, 0]] == subjects[members[:, 1]]
        counts = {"templates": len(ids), "comparisons": len(same), "genuine": int(same.sum())}
        rates = {
            f"tar_at_far_{far:g}": tar_at(far, scores[same], scores[~same]) for far in RATES["1:1"]
        }
        yield {"protocol": "1:1", "split": split, "counts": counts, "rates": rates}

    for split, file in _splits(folder, "search_gallery"):
        _, enrolled, gallery = pooled(file)
        _, subjects, probes = pooled(file.with_name(f"search_probe_{split}.csv"))
        scores, is_mate = scorer.all_scores(probes, gallery), subjects[:, None] == enrolled
        mated = is_mate.any(1)
        ranks, own = mate_ranks(scores[mated], is_mate[mated])
        rates = {f"rank{k}": float(cmc(ranks, k)[-1]) for k in (1, 5)}
        for rate in RATES["1:N"]:  # A search succeeds if the mate comes first, above the threshold.
            found = tar_at(rate, np.where(ranks == 1, own, -np.inf), scores[~mated].max(1))
            rates[f"fnir_at_fpir_{rate:g}"] = None if found is None else 1 - found
        counts = {"gallery": len(gallery), "probes": len(probes), "mated": int(mated.sum())}
        yield {"protocol": "1:N", "split": split, "counts": counts, "rates": rates}


def scored_rows(folder: Path, paths: Sequence[str], place: str) -> np.ndarray:
    """The faces that any split scores, which leaves out those of its training sets."""
    rows = [np.zeros(0, int)]
    for stem in ("verify_metadata", "search_gallery", "search_probe"):
        rows += [Templates.read(file).locate(paths, place) for _, file in _splits(folder, stem)]
    return np.unique(np.concatenate(rows))


def _splits(folder: Path, stem: str) -> list[tuple[int, Path]]:
    splits: dict[int, Path] = {}
    for file in sorted(folder.rglob(f"{stem}_*.csv")):
        number = file.stem.rpartition("_")[2]
        if number.isdecimal() and splits.setdefault(int(number), file) != file:
            raise InputError(
                f"split {number} would count twice: {splits[int(number)]} and {file}. "
                "Give a folder that has one of them."
            )
    return sorted(splits.items())


def summary(splits: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Each rate's mean and standard deviation over the splits."""
    values: dict[tuple[str, str], list[float | None]] = {}
    for split in splits:
        for name, value in split["rates"].items():
            values.setdefault((split["protocol"], name), []).append(value)
    return [
        {
            "protocol": protocol,
            "figure": name,
            "mean": None if None in found else float(np.mean(np.array(found))),
            "deviation": None
            if None in found or len(found) < 2
            else float(np.std(np.array(found), ddof=1)),
            "splits": len(found),
        }
        for (protocol, name), found in values.items()
    ]


def as_text(splits: list[dict[str, Any]]) -> str:
    lines = [
        f"{one['protocol']}, split {one['split']}: "
        + ", ".join(f"{n:,} {what}" for what, n in one["counts"].items())
        for one in splits
    ]
    rows = [
        [
            one["protocol"],
            one["figure"]
            .replace("_", " ")
            .upper()
            .replace(" AT ", " at ")
            .replace("RANK", "rank-"),
            percent(one["mean"]),
            "" if one["deviation"] is None else percent(one["deviation"]),
        ]
        for one in summary(splits)
    ]
    return "\n".join(
        [*lines, "", tabulate(rows, ["", "", "mean (%)", "deviation"], disable_numparse=True)]
    )
