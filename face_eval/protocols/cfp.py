"""Celebrities in Frontal-Profile (Sengupta et al. 2016): ten folds of 700 pairs, twice."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Iterator, Mapping

from face_eval.verification.pairs import Pairs, pairs_of
from face_io.errors import InputError
from face_io.text.lines import is_title, read_lines
from face_io.text.paths import clean_path, is_image_name


def read_cfp(folder: Path) -> dict[str, Pairs]:
    """Frontal-frontal and frontal-profile. Images are named as PERSON/VIEW/FILE."""
    if (folder / "Protocol").is_dir():
        folder = folder / "Protocol"
    lists = {view: _read_images(folder / f"Pair_list_{view}.txt") for view in "FP"}
    return {name: _read_folds(folder, name, lists) for name in ("FF", "FP")}


def _read_images(file: Path) -> dict[int, str]:
    images: dict[int, str] = {}
    for line, number, path in _records(file):
        if not is_image_name(path):
            raise InputError(f"{file}, line {line}: {path!r} is not an image's path")
        image = "/".join(clean_path(path).split("/")[-3:])
        if images.setdefault(number, image) != image:
            raise InputError(f"{file}, line {line}: an earlier line has the number {number} too")
    if not images:
        raise InputError(f"{file} lists no images")
    return images


def _read_folds(folder: Path, name: str, lists: Mapping[str, Mapping[int, str]]) -> Pairs:
    splits = [path for path in folder.glob(f"Split/{name}/*") if path.name.isdecimal()]
    if len(splits) < 2:
        raise InputError(f"{folder} has no folds in Split/{name}. Give CFP's Protocol folder.")
    rows, folds = [], []
    counts = {}
    for fold, split in enumerate(sorted(splits, key=lambda path: int(path.name))):
        for file, same in ((split / "same.txt", True), (split / "diff.txt", False)):
            pairs = list(_read_pairs(file, name, lists))
            counts[file] = len(pairs)
            rows += [(first, second, same) for first, second in pairs]
            folds += [fold] * len(pairs)
    shortest = min(counts, key=counts.__getitem__)
    if not counts[shortest] or counts[shortest] < max(counts.values()):
        raise InputError(
            f"{shortest} has {counts[shortest]:,} pairs, and others have {max(counts.values()):,}. "
            "Is the file cut off?"
        )
    return pairs_of(folder / "Split" / name, rows, folds)


def _read_pairs(
    file: Path, views: str, lists: Mapping[str, Mapping[int, str]]
) -> Iterator[tuple[str, str]]:
    for line, first, rest in _records(file):
        if not re.fullmatch(r"\d{1,9}", rest):
            raise InputError(f"{file}, line {line}: {rest!r} is not an image's number")
        second = int(rest)
        for view, number in zip(views, (first, second)):
            if number not in lists[view]:
                raise InputError(f"{file}, line {line}: Pair_list_{view}.txt has no image {number}")
        yield lists[views[0]][first], lists[views[1]][second]


def _records(file: Path) -> Iterator[tuple[int, int, str]]:
    """Each line's place in the file, the number that it starts with, and its second field."""
    started = False
    for line, text in read_lines(file):
        match = re.fullmatch(r'"?(\d{1,9})"?[\s,;]+"?(.+?)"?', text)
        if match:
            started = True
            yield line, int(match[1]), match[2]
        elif started or not is_title(text):
            raise InputError(f"{file}, line {line}: {text!r} is not a number and a second field")
