"""The files of IJB-A's protocols: its templates, and the comparisons between them."""

from __future__ import annotations

import re
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Sequence

import numpy as np

from face_eval.scorers.base import unit_rows
from face_io.errors import InputError
from face_io.lists.lookup import locate, matches
from face_io.text.lines import is_title, read_lines
from face_io.text.separators import words
from face_io.text.tables import read_table


class PooledTemplates(NamedTuple):
    """T templates, in the order of their sorted ids."""

    ids: np.ndarray
    subjects: np.ndarray
    vectors: np.ndarray  # T x D.


@dataclass(frozen=True)
class Templates:
    """A file of templates. Each array has an entry for each of its rows: one face in one image."""

    file: Path
    template: np.ndarray
    subject: np.ndarray
    image: np.ndarray
    media: np.ndarray

    @classmethod
    def read(cls, file: Path) -> Templates:
        templates = []
        images = []
        media = []
        subject_of: dict[str, str] = {}
        for row in read_table(file, "TEMPLATE_ID", "SUBJECT_ID", "FILE", "MEDIA_ID"):
            template = _identifier(row.text("TEMPLATE_ID"))
            subject = _identifier(row.text("SUBJECT_ID"))
            if subject_of.setdefault(template, subject) != subject:
                raise row.error(
                    f"template {template} shows subject {subject} here, "
                    f"but {subject_of[template]} on an earlier line"
                )
            templates.append(template)
            images.append(row.path("FILE"))
            media.append(row.text("MEDIA_ID"))
        if not templates:
            raise InputError(f"{file} has no rows")
        subjects = [subject_of[template] for template in templates]
        return cls(file, np.array(templates), np.array(subjects), np.array(images), np.array(media))

    def locate(self, paths: Sequence[str], place: str) -> np.ndarray:
        """Each face's index in `paths`: as SUBJECT_ID/FILE, or as FILE if that shows one subject.

        Errors call the paths by `place`.
        """
        full_names = [f"{subject}/{image}" for subject, image in zip(self.subject, self.image)]
        found = matches(full_names, paths)
        needs_subject = self._images_of_several_subjects()
        if any(found):
            # Where faces are filed by subject, FILE alone would find another subject's face in it.
            needs_subject |= _images_filed_by_subject(paths)

        names = []
        for full_name, image, is_found in zip(full_names, self.image, found):
            names.append(full_name if is_found or image in needs_subject else image)
        return locate(names, paths, place, self.file)

    def _images_of_several_subjects(self) -> set[str]:
        subjects_in: dict[str, set[str]] = {}
        for subject, image in zip(self.subject, self.image):
            subjects_in.setdefault(image, set()).add(subject)
        return {image for image, subjects in subjects_in.items() if len(subjects) > 1}

    def pool(self, faces: np.ndarray) -> PooledTemplates:
        """From a feature for each row of the file, one for each template.

        It is the mean of each medium's mean, so that a video counts as much as a photo.
        """
        faces = faces.astype(float)
        ids, first_rows, template = np.unique(self.template, return_index=True, return_inverse=True)
        media_keys = [f"{own} {media}" for own, media in zip(self.template, self.media)]
        _, medium, frames = np.unique(media_keys, return_inverse=True, return_counts=True)
        weights = 1 / frames[medium]

        directions = np.zeros((len(ids), faces.shape[1]))
        np.add.at(directions, template, unit_rows(faces) * weights[:, None])
        # The usual length is put back, since a fitted scorer's mean expects it.
        lengths = np.linalg.norm(faces, axis=1)
        mean_lengths = np.bincount(template, lengths * weights) / np.bincount(template, weights)
        vectors = unit_rows(directions) * mean_lengths[:, None]
        return PooledTemplates(ids, self.subject[first_rows], vectors)


def _images_filed_by_subject(paths: Sequence[str]) -> set[str]:
    images = set()
    for path in paths:
        folder, _, image = path.partition("/")
        if folder.isdecimal():
            images.add(image)
    return images


def _identifier(cell: str) -> str:
    """A table that went through a data frame may have 12.0 for 12."""
    return re.sub(r"\.0+$", "", cell)


def read_comparisons(file: Path) -> np.ndarray:
    """K x 2 ids of the templates to compare, as text."""
    pairs = []
    for number, line in read_lines(file):
        cells = [_identifier(cell) for cell in words(line)]
        if len(cells) == 2 and all(cell.isdecimal() for cell in cells):
            pairs.append(cells)
        elif pairs or not is_title(line):
            raise InputError(f"{file}, line {number}: {line!r} is not two template ids")
    if not pairs:
        raise InputError(f"{file} has no line with two template ids")
    return np.array(pairs)


def split_files(folder: Path, stem: str) -> dict[int, Path]:
    """The files STEM_1.csv, STEM_2.csv and so on, anywhere under `folder`, by rising split."""
    files: dict[int, Path] = {}
    for file in sorted(folder.rglob(f"{stem}_*.csv")):
        number = file.stem.rpartition("_")[2]
        if not number.isdecimal():
            continue
        earlier = files.setdefault(int(number), file)
        if earlier != file:
            raise InputError(
                f"split {number} would count twice: {earlier} and {file}. "
                "Give a folder that has one of them."
            )
    return dict(sorted(files.items()))
