"""Which image files there are, and whose face each shows: from a folder tree or a list file."""

from __future__ import annotations

import array
import os
import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Iterable, Iterator, Sequence

import numpy as np

from face_io.errors import InputError
from face_io.image_folder import IMAGE_ENDINGS, check_whole, is_inside
from face_io.parallel import progress
from face_io.text.lines import read_lines, read_names, write_lines

LIST = "list.txt"  # What tools call the list that they put in an output folder.
LARGEST_LABEL = 2**24  # Caffe keeps labels as float32, which counts exactly up to here.

_LABELLED = re.compile(
    r'"?(?P<path>.*?[^\s,;"])"?[\s,;]+"?(?P<label>[-+]?\d+(\.\d*)?([eE][-+]?\d\d?)?)"?'
)
_LABEL_FIRST = re.compile(r'"?(?P<label>\d+)"?[\s,;]+"?(?P<path>.+?)"?')
_ENDING_INSIDE = re.compile(rf'({"|".join(map(re.escape, IMAGE_ENDINGS))})"?[\s,;]', re.I)


@dataclass(frozen=True)
class Listing:
    """Paths relative to `root`, with forward slashes. Label i stands for `names[i]`."""

    root: Path
    paths: list[str]
    labels: np.ndarray
    names: list[str]
    numbers: list[int] | None = None  # What a list file wrote for each label.
    named: bool = True  # False where the names are only those numbers.
    passed_over: int = 0  # Files in the tree that are not images in a person's folder.

    def __str__(self) -> str:
        return (
            f"{len(self.paths):,} images of {np.count_nonzero(np.bincount(self.labels)):,} people"
        )

    def written_labels(self) -> np.ndarray:
        return np.array(self.numbers or range(len(self.names)))

    def people(self) -> list[str]:
        """Each label's name or, failing that, the folder of its first image."""
        if self.named:
            return self.names
        firsts = dict(zip(*np.unique(self.labels, return_index=True)))
        paths = [
            self.paths[firsts[label]] if label in firsts else "" for label in range(len(self.names))
        ]
        for place in (0, -2):  # The top folder or, if that is common to all, the image's own.
            names = [
                path.split("/")[place] if "/" in path else name
                for path, name in zip(paths, self.names)
            ]
            if len(set(names)) == len(names):
                return names
        return self.names

    def people_by_path(self) -> dict[str, str]:
        names = self.people()
        return {path: names[label] for path, label in zip(self.paths, self.labels.tolist())}

    def select(self, indices: np.ndarray) -> Listing:
        """Those images, with their labels as they are."""
        paths, labels = [self.paths[i] for i in indices], self.labels[indices]
        return replace(self, paths=paths, labels=labels, names=self.people(), named=True)

    def relabelled(self) -> Listing:
        """With labels from 0 and no gaps."""
        used, labels = np.unique(self.labels, return_inverse=True)
        people = self.people()
        return Listing(self.root, self.paths, labels, [people[label] for label in used])

    def from_root(self, root: Path) -> Listing:
        prefix = Path(os.path.relpath(self.root, root)).as_posix()
        paths = self.paths if prefix == "." else [f"{prefix}/{path}" for path in self.paths]
        return replace(self, root=root, paths=paths)


def clean_path(path: str) -> str:
    path = path.replace("\\", "/")
    while path.startswith("./"):
        path = path[2:]
    return path


def is_image_name(name: str) -> bool:
    return name.lower().endswith(IMAGE_ENDINGS)


def person_of(path: str) -> str:
    return path.partition("/")[0]


def folders_of(path: str) -> list[str]:
    return path.split("/")[:-1]


def batch_depth(paths: Sequence[str]) -> int:
    """How many levels of folders look like batches of people, as in actors/Name/1.jpg."""
    depth = 0
    while paths and all(path.count("/") > depth + 1 for path in paths):
        outer, inner = ({tuple(path.split("/")[: depth + n]) for path in paths} for n in (1, 2))
        if len(outer) > 4 or len(inner) < 3 * len(outer):
            break
        depth += 1
    return depth


def people_of(paths: Sequence[str], place: object) -> list[str]:
    """Each path's first folder, unless that may not be a person."""
    people = list(map(person_of, paths))
    if batch_depth(paths):
        raise InputError(
            f"{place}: the first folder should name the person, but all the images lie in "
            f"folders within {', '.join(sorted(set(people)))}. Start from inside, or give labels: "
            "`make_list ROOT/*` merges such folders into one list, for --list."
        )
    return people


def images_and_listing(root: Path, listed: Path | None) -> tuple[list[str], int, Listing | None]:
    """As `images_under`, with the list too if it has labels that tell people apart."""
    if not listed or next(_list_lines(listed, root))[2] is None:
        return (*images_under(root, listed), None)
    listing = read_list(listed, root)
    return list(dict.fromkeys(listing.paths)), 0, listing if len(listing.names) > 1 else None


def scan_images(root: Path) -> tuple[list[str], int]:
    """The image files below `root`, sorted, and the number of other files."""
    images, others = [], 0
    for path in walk_files(root):
        if is_image_name(path):
            images.append(path)
        else:
            others += 1
    return sorted(images), others


def walk_files(root: Path) -> Iterable[str]:
    if not root.is_dir():
        raise InputError(f"{root} is not a folder")
    check_whole(root)
    return progress(_walk(str(root), "", (os.path.realpath(root),)), "Scanning", "file")


def _walk(folder: str, prefix: str, ancestors: tuple[str, ...]) -> Iterator[str]:
    with os.scandir(folder) as found:
        entries = list(found)
    for entry in entries:
        if entry.name.startswith(".") or entry.name in ("__MACOSX", "@eaDir"):
            continue  # Thumbnails and resource forks, which often carry an image's ending.
        if not entry.is_dir():
            yield prefix + entry.name
        elif (real := os.path.realpath(entry.path)) not in ancestors:  # Links can form loops.
            yield from _walk(entry.path, f"{prefix}{entry.name}/", (*ancestors, real))


def list_folder(root: Path) -> Listing:
    """One folder per person, at any depth below it."""
    images, others = scan_images(root)
    paths = [path for path in images if "/" in path]
    if not paths:
        raise InputError(f"{root} has no images in folders. Put each person's in a folder.")
    listing = listing_of(root, paths, people_of(paths, root))
    return replace(listing, passed_over=others + len(images) - len(paths))


def images_under(root: Path, listed: Path | None = None) -> tuple[list[str], int]:
    """For tools that need no labels: each image once, and the number of other files."""
    if listed:
        return list(dict.fromkeys(path for _, path, _ in _list_lines(listed, root))), 0
    paths, others = scan_images(root)
    if not paths:
        raise InputError(f"there are no images under {root}")
    return paths, others


def image_files(places: Sequence[Path]) -> list[Path]:
    """These files, and the images under these folders."""
    return [
        file
        for one in places
        for file in ([one / path for path in images_under(one)[0]] if one.is_dir() else [one])
    ]


def listing_of(root: Path, paths: list[str], people: Sequence[Any]) -> Listing:
    """People are labelled in sorted order."""
    labels = {person: label for label, person in enumerate(sorted(set(people)))}
    return Listing(
        root, paths, np.fromiter(map(labels.get, people), np.int32), list(map(str, labels))
    )


def names_file(list_file: Path) -> Path:
    return list_file.with_name(f"{list_file.name}.names.txt")


def read_list(file: Path, root: Path) -> Listing:
    """Lines of `path label`, or of `path` alone, where the first folder names the person."""
    paths: list[str] = []
    labels = array.array("q")
    for number, path, label in _list_lines(file, root):
        if paths and (label is None) == bool(labels):
            raise InputError(f"{file}, line {number}: give a label on every line or on none")
        if label is not None:
            labels.append(label)
        elif "/" not in path or not is_inside(path):
            raise InputError(
                f"{file}, line {number}: {path!r} needs a label, or to start with a person's folder"
            )
        paths.append(path)
    if not labels:
        return listing_of(root, paths, people_of(paths, file))
    used, dense = np.unique(labels, return_inverse=True)
    numbers, known = used.tolist(), read_names(names_file(file)) or []
    named = numbers[-1] < len(known)
    return Listing(
        root, paths, dense, [known[n] if named else str(n) for n in numbers], numbers, named
    )


def _list_lines(file: Path, root: Path) -> Iterator[tuple[int, str, int | None]]:
    check_whole(root)
    last = None  # The path before this one.
    for number, line in progress(read_lines(file), str(file), "line"):
        path, _, digits = line.rpartition(" ")
        if (
            len(digits) < 10
            and digits.isdecimal()
            and path.endswith(IMAGE_ENDINGS)
            and path[0] != '"'
        ):
            label: int | None = int(digits)  # The usual form, which needs no patterns.
        else:
            try:
                path, label = _parse_line(line, root, last)
            except InputError as error:
                raise InputError(f"{file}, line {number}: {error}") from None
        if path:
            last = clean_path(path)
            yield number, last, label
    if last is None:
        raise InputError(f"{file} lists no images")


def _parse_line(line: str, root: Path, last: str | None) -> tuple[str, int | None]:
    """The path is "" for a title or a row of column names."""
    if is_image_name(line.rstrip('"')):
        first = _LABEL_FIRST.fullmatch(line)
        is_one_path = not first or os.path.isfile(root / clean_path(line.strip('"')))
        return (
            (line.strip('"'), None)
            if is_one_path or not first
            else (first["path"], int(first["label"]))
        )
    match = _LABELLED.fullmatch(line)
    path = match["path"] if match else line
    has_more = bool(_ENDING_INSIDE.search(path)) and not is_image_name(path)
    is_image = is_image_name(path) or os.path.isfile(root / clean_path(path))
    if last is None and not has_more and not is_image:
        return "", None
    label = float(match["label"]) if match else 0.5
    if has_more or not (is_image or "/" in clean_path(path)) or label % 1 or label >= 2**53:
        raise InputError(f"{line!r} is not a path and one whole-number label")
    if label < 0:
        raise InputError(f"the label {label:g} is negative")
    return path, int(label)


def write_list(file: Path, listing: Listing) -> None:
    """With one space before the label, as stock Caffe needs, and the names beside it."""
    numbers = listing.written_labels()
    labels = list(map(str, numbers))
    # A line that starts with # would be read as a comment.
    lines = (
        f"{'./' * (path[0] == '#')}{path} {labels[n]}"
        for path, n in zip(listing.paths, listing.labels.tolist())
    )
    write_lines(file, lines)
    known = dict(zip(numbers.tolist(), listing.people()))
    count = int(numbers.max()) + 1 if numbers.max() <= LARGEST_LABEL else 0
    write_lines(names_file(file), (known.get(number, str(number)) for number in range(count)))


def indices_by_label(labels: np.ndarray) -> list[np.ndarray]:
    """For each label that occurs, in rising order, where it does."""
    order = np.argsort(labels, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(labels[order])) + 1)
