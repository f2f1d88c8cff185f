"""The devkit's lists of probes and distractors, and insightface's lists of the noisy ones."""

from __future__ import annotations

import json
import re
import unicodedata
from pathlib import Path
from typing import Iterator, Sequence

import numpy as np

from face_io.errors import InputError
from face_io.people import NOBODY, named_people
from face_io.text.lines import is_title, read_lines
from face_io.text.paths import clean_path, is_image_name

_NO_ENDING = re.compile(r"_\d+$")  # A few of FaceScrub's files have none.
# A comma or a semicolon may be part of a name, unless a number or an image's name ends there.
_SEPARATOR = re.compile(r'\t|(?:(?<=[\d"])|(?<=\.\w{3})|(?<=\.\w{4}))[,;]')


def read_list(file: Path) -> tuple[list[str], list[str] | None]:
    """The paths in one of the devkit's JSON lists and, in a list of probes, their people."""
    try:
        content = json.loads(file.read_bytes())
    except ValueError as error:
        raise InputError(f"{file} is not a devkit list, which is JSON: {error}") from None
    paths = content.get("path") if isinstance(content, dict) else None
    if not paths or not isinstance(paths, list) or not all(isinstance(one, str) for one in paths):
        raise InputError(f'{file} is not a devkit list: it needs "path", with a list of paths')
    paths = list(map(clean_path, paths))
    if content.get("id") is None:
        return paths, None
    return paths, _people_of_probes(file, paths, content["id"])


def _people_of_probes(file: Path, paths: Sequence[str], ids: object) -> list[str]:
    if not isinstance(ids, list) or len(ids) != len(paths):
        raise InputError(f'{file} is not a devkit list: it needs an "id" for each of its paths')
    people = named_people(["" if one is None else str(one) for one in ids], paths)
    seen = set()
    for path, person in zip(paths, people):
        if person == NOBODY:
            raise InputError(f'{file}: the "id" of {path} is empty')
        if path in seen:  # It would be its own mate, and always come first.
            raise InputError(f"{file} lists the probe {path} twice. Keep one.")
        seen.add(path)
    return people


def noise_key(path: str, depth: int) -> str:
    """The last `depth` parts of a path, without the spaces and endings in which lists differ."""
    tail = "/".join(clean_path(path).split("/")[-depth:])
    if is_image_name(tail):
        tail = tail.rpartition(".")[0]
    return unicodedata.normalize("NFC", tail).replace(" ", "_")


def noisy(file: Path, paths: Sequence[str], depth: int) -> np.ndarray:
    """For each path, whether the noise list names it.

    Probes are listed by their file names (`depth` 1), and distractors as a/b/file (`depth` 3).
    """
    listed = {noise_key(path, depth): path for path in _noise_paths(file)}
    if not listed:
        raise InputError(f"{file} names no images")
    found = np.fromiter((noise_key(path, depth) in listed for path in paths), bool, len(paths))
    if not found.any():
        example = next(iter(listed.values()))
        raise InputError(
            f"{file} names none of these images, so nothing would be cleaned. "
            f"It has {example!r}, and they are named like {paths[0]!r}. "
            "Give the list for this set, or none."
        )
    return found


def _noise_paths(file: Path) -> Iterator[str]:
    """The path on each line, which may have other cells too. Titles may come first."""
    has_started = False
    for number, line in read_lines(file):
        cells = [cell.strip().strip('"') for cell in _SEPARATOR.split(line)]
        paths = [cell for cell in cells if is_image_name(cell) or _NO_ENDING.search(cell)]
        if len(paths) == 1:
            has_started = True
            yield paths[0]
        elif has_started or not is_title(line):
            raise InputError(f"{file}, line {number}: {line!r} is not one image's path")
