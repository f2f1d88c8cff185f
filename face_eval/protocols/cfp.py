"""Celebrities in Frontal-Profile (Sengupta et al. 2016): ten folds of 700 pairs, twice."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Iterator

from face_eval.verification.pairs import Pairs, pairs_of
from face_io.errors import InputError
from face_io.text.lines import read_lines
from face_io.text.listing import clean_path


def read_cfp(folder: Path) -> dict[str, Pairs]:
    """Frontal-frontal and frontal-profile. Images are named as PERSON/VIEW/FILE."""
    folder = folder / "Protocol" if (folder / "Protocol").is_dir() else folder
    lists = {view: dict(_two_fields(folder / f"Pair_list_{view}.txt")) for view in "FP"}
    protocols = {}
    for name in ("FF", "FP"):
        rows, folds = [], []
        for fold, split in enumerate(sorted(folder.glob(f"Split/{name}/[0-9]*"))):
            for file in (split / "same.txt", split / "diff.txt"):
                for numbers in _two_fields(file):
                    try:
                        first, second = (lists[view][number] for view, number in zip(name, numbers))
                    except KeyError as error:
                        raise InputError(
                            f"{file} names image {error}, which is not in its list"
                        ) from None
                    rows.append((_short(first), _short(second), file.stem == "same"))
                    folds.append(fold)
        if len(set(folds)) < 2:
            raise InputError(f"{folder} has no folds in Split/{name}. Give CFP's Protocol folder.")
        protocols[name] = pairs_of(folder / "Split" / name, rows, folds)
    return protocols


def _two_fields(file: Path) -> Iterator[tuple[str, str]]:
    for number, line in read_lines(file):
        match = re.fullmatch(r"(\d+)[\s,;]+(.+)", line)
        if not match:
            raise InputError(f"{file}, line {number}: {line!r} is not a number and a second field")
        yield match[1], match[2]


def _short(path: str) -> str:
    return "/".join(clean_path(path).split("/")[-3:])
