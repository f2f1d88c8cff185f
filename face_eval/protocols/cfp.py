"""Celebrities in Frontal-Profile (Sengupta et al. 2016): ten folds of 700 pairs, twice."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Dict, Iterator, Mapping, NamedTuple

from face_eval.verification.pairs import Pairs, pairs_of
from face_io.errors import InputError
from face_io.text.lines import is_title, read_lines
from face_io.text.paths import clean_path, is_image_name
from face_io.text.separators import GAP

# Each letter is the view of one of a pair's images: F for frontal and P for profile.
PROTOCOLS = ("FF", "FP")
_RECORD = re.compile(rf'"?(\d{{1,9}})"?{GAP}"?(.+?)"?')

_ImagesByNumber = Dict[int, str]


class _Record(NamedTuple):
    """A line of any of CFP's files, all of which start with an image's number."""

    line: int
    number: int
    second_field: str


def read_cfp(folder: Path) -> dict[str, Pairs]:
    """The pairs of "FF" and "FP". Images are named as PERSON/VIEW/FILE."""
    if (folder / "Protocol").is_dir():
        folder = folder / "Protocol"
    images = {view: _read_images(folder / f"Pair_list_{view}.txt") for view in "FP"}
    return {protocol: _read_folds(folder, protocol, images) for protocol in PROTOCOLS}


def _read_images(file: Path) -> _ImagesByNumber:
    images: _ImagesByNumber = {}
    for line, number, path in _records(file):
        if not is_image_name(path):
            raise InputError(f"{file}, line {line}: {path!r} is not an image's path")
        image = "/".join(clean_path(path).split("/")[-3:])
        if images.setdefault(number, image) != image:
            raise InputError(f"{file}, line {line}: an earlier line has the number {number} too")
    if not images:
        raise InputError(f"{file} lists no images")
    return images


def _read_folds(folder: Path, protocol: str, images: Mapping[str, _ImagesByNumber]) -> Pairs:
    splits = [path for path in folder.glob(f"Split/{protocol}/*") if path.name.isdecimal()]
    if len(splits) < 2:
        raise InputError(f"{folder} has no folds in Split/{protocol}. Give CFP's Protocol folder.")
    splits.sort(key=lambda path: int(path.name))

    rows = []
    folds = []
    counts = {}
    for fold, split in enumerate(splits):
        for file, same in ((split / "same.txt", True), (split / "diff.txt", False)):
            pairs = list(_read_pairs(file, protocol, images))
            counts[file] = len(pairs)
            for first, second in pairs:
                rows.append((first, second, same))
                folds.append(fold)
    _require_equal_counts(counts)
    return pairs_of(folder / "Split" / protocol, rows, folds)


def _require_equal_counts(counts: Mapping[Path, int]) -> None:
    shortest = min(counts, key=lambda file: counts[file])
    most = max(counts.values())
    if counts[shortest] == 0 or counts[shortest] < most:
        raise InputError(
            f"{shortest} has {counts[shortest]:,} pairs, and others have {most:,}. "
            "Is the file cut off?"
        )


def _read_pairs(
    file: Path, protocol: str, images: Mapping[str, _ImagesByNumber]
) -> Iterator[tuple[str, str]]:
    for line, first, second_field in _records(file):
        if not re.fullmatch(r"\d{1,9}", second_field):
            raise InputError(f"{file}, line {line}: {second_field!r} is not an image's number")
        paths = []
        for view, number in zip(protocol, (first, int(second_field))):
            if number not in images[view]:
                raise InputError(f"{file}, line {line}: Pair_list_{view}.txt has no image {number}")
            paths.append(images[view][number])
        yield paths[0], paths[1]


def _records(file: Path) -> Iterator[_Record]:
    """The file's records. Titles may come before the first."""
    has_started = False
    for line, text in read_lines(file):
        match = _RECORD.fullmatch(text)
        if match:
            has_started = True
            yield _Record(line, int(match[1]), match[2])
        elif has_started or not is_title(text):
            raise InputError(f"{file}, line {line}: {text!r} is not a number and a second field")
