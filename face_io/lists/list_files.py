"""List files: a path on each line, and perhaps a label or a name."""

from __future__ import annotations

import array
from pathlib import Path
from typing import Callable, Iterator, NamedTuple, Sequence

import numpy as np

from face_io.errors import InputError
from face_io.lists.folders import other_files_notes, scan_images, scan_media, without_live_films
from face_io.lists.label_table import PERSON_COLUMNS, LabelTable, is_label_table
from face_io.lists.listing import LARGEST_LABEL, Listing, listing_of
from face_io.parallel import progress
from face_io.people import NOBODY, folder_people, named_people, require_told_apart
from face_io.text.cells import require_storable
from face_io.text.lines import is_title, read_lines, read_names, row_count, write_lines
from face_io.text.list_lines import Label, parse_line
from face_io.text.paths import IMAGE_ENDINGS, clean_path, is_image_name
from face_io.text.tables import PATH_COLUMNS, path_cell, require_promised_count
from face_io.writing.image_folder import check_whole

LIST = "list.txt"  # What tools call the list that they put in an output folder.


class _Columns(NamedTuple):
    """What a list file holds. It has numbers or names for every path, or neither."""

    paths: list[str]
    numbers: Sequence[int]
    names: list[str]

    @property
    def are_labelled(self) -> bool:
        return bool(self.numbers or self.names)


def images_and_listing(root: Path, listed: Path | None) -> tuple[list[str], int, Listing | None]:
    """As `images_under`, with the people too if a list or a table labels them."""
    if not listed:
        paths, others = images_under(root)
        return paths, others, None
    check_whole(root)
    listing = None
    if is_label_table(listed):
        table = LabelTable(listed)
        paths = table.paths
        if table.person_column:
            listing = table.listing(root)
    else:
        columns = _read_columns(listed, root)
        paths = columns.paths
        if columns.are_labelled:
            listing = _labelled(listed, root, columns)
    if listing is None or len(listing.names) < 2:
        return list(dict.fromkeys(paths)), 0, None
    return list(dict.fromkeys(listing.paths)), listing.passed_over, listing


def images_under(root: Path, listed: Path | None = None) -> tuple[list[str], int]:
    """Each image's path once, with no labels, and the number of other files."""
    if listed:
        check_whole(root)
        source = LabelTable(listed) if is_label_table(listed) else _read_columns(listed, root)
        return list(dict.fromkeys(source.paths)), 0
    paths, others = scan_images(root)
    if not paths:
        raise InputError(f"there are no images under {root}")
    return paths, others


def media_under(root: Path) -> tuple[list[str], int]:
    """The path of each image and video, and the number of other files."""
    paths, others = scan_media(root)
    if not paths:
        raise InputError(f"there are no images or videos under {root}")
    return paths, others


def image_files(places: Sequence[Path]) -> tuple[list[Path], list[str]]:
    """These files, and the images under these folders, with a note on any other files."""
    files, others = _files_of(places, images_under)
    return files, other_files_notes(others)


def media_files(places: Sequence[Path]) -> tuple[list[Path], list[str]]:
    """The same with videos too, and each file once. A Live Photo counts as its photo alone."""
    files, others = _files_of(places, media_under)
    names = list(dict.fromkeys(map(str, files)))
    kept = without_live_films(names, Path())
    return [Path(name) for name in kept], media_notes(others + len(names) - len(kept))


def media_notes(others: int) -> list[str]:
    """A sentence on the other files that `media_under` met, if there were any."""
    return other_files_notes(others, "photos or videos, or are Live Photos' films or drawn copies")


def _files_of(
    places: Sequence[Path], under: Callable[[Path], tuple[list[str], int]]
) -> tuple[list[Path], int]:
    files = []
    others = 0
    for place in places:
        if place.is_dir():
            paths, passed_over = under(place)
            files += [place / path for path in paths]
            others += passed_over
        else:
            files.append(place)
    return files, others


def names_file(list_file: Path) -> Path:
    """The file beside a list in which line n names label n."""
    return list_file.with_name(f"{list_file.name}.names.txt")


def read_list(file: Path, root: Path) -> Listing:
    """The images of a list whose paths start at `root`. Without labels, folders name people."""
    check_whole(root)
    columns = _read_columns(file, root)
    if columns.are_labelled:
        return _labelled(file, root, columns)
    people = folder_people(columns.paths, file)
    if NOBODY in people:
        index = people.index(NOBODY)
        raise InputError(
            f"{_place_of(index, file, root)}: {columns.paths[index]!r} needs a label, or to lie in "
            "a person's folder"
        )
    return listing_of(root, columns.paths, people)


def _place_of(index: int, file: Path, root: Path) -> str:
    """The file and line of a record. It is read again, since millions of numbers take room."""
    if file.is_file():  # A pipe can be read once only.
        for count, (number, _, _) in enumerate(_records(file, root)):
            if count == index:
                return f"{file}, line {number}"
    return str(file)


def _labelled(file: Path, root: Path, columns: _Columns) -> Listing:
    if columns.names:
        people = named_people(columns.names, columns.paths)
        if not any(people):
            require_told_apart(people, file)
        return listing_of(root, columns.paths, people)
    used, labels = np.unique(columns.numbers, return_inverse=True)
    if len(used) == len(labels):
        _refuse_row_numbers(file, columns)
    numbers = used.tolist()
    known = read_names(names_file(file)) or []
    named = any(known) and numbers[-1] < len(known)
    names = [known[number] if named else str(number) for number in numbers]
    return Listing(root, columns.paths, labels, names, numbers, named)


def _refuse_row_numbers(file: Path, columns: _Columns) -> None:
    """Numbers before the paths may count the lines, as those in CFP's lists of images do."""
    folders = {path.rpartition("/")[0] for path in columns.paths}
    counts_up = (np.diff(columns.numbers) == 1).all()
    if not counts_up or not 1 < len(folders) < len(columns.paths) or not file.is_file():
        return
    if any(is_image_name(line.rstrip('"')) for _, line in read_lines(file)):
        raise InputError(
            f"{file}: the numbers before the paths count the lines, so each image would be a "
            "person. Remove them or, if they are labels, put them after the paths."
        )


def _read_columns(file: Path, root: Path) -> _Columns:
    paths: list[str] = []
    numbers = array.array("q")
    names: list[str] = []
    first_line = 0
    first_label = None
    for number, path, label in _records(file, root):
        if not paths:
            first_line = number
            first_label = label
        elif type(label) is not type(first_label):
            raise InputError(
                f"{file}, line {number}: give a label on every line or on none, and of one kind. "
                f"This line has {_describe(label)}, but line {first_line} has "
                f"{_describe(first_label)}."
            )
        paths.append(path)
        if isinstance(label, int):
            numbers.append(label)
        elif label is not None:
            names.append(label)
    if not paths:
        raise InputError(f"{file} lists no images")
    return _Columns(paths, numbers, names)


def _describe(label: Label) -> str:
    if label is None:
        return "none"
    return f"the number {label}" if isinstance(label, int) else f"the name {label!r}"


def _records(file: Path, root: Path) -> Iterator[tuple[int, str, Label]]:
    """The line's number, the path and the label of each record."""
    count = 0
    promised = None
    for number, line in progress(read_lines(file), str(file), "line"):
        path, _, digits = line.rpartition(" ")
        is_usual = len(digits) < 10 and digits.isdecimal() and path.endswith(IMAGE_ENDINGS)
        if is_usual and " " not in path and "\t" not in path:
            label: Label = int(digits)  # Most lines need no patterns.
        else:
            try:
                path, label = parse_line(line, root)
            except InputError as error:
                if count:
                    raise InputError(f"{file}, line {number}: {error}") from None
                if promised is None and row_count(line) is not None:
                    promised = row_count(line)
                elif not is_title(line):
                    raise InputError(
                        f"{file}, line {number}: {error}. If it is a title, put # before it."
                    ) from None
                _refuse_spaced_header(file, number, line)
                continue
        count += 1
        yield number, clean_path(path), label
    require_promised_count(file, promised, count)


def _refuse_spaced_header(file: Path, number: int, line: str) -> None:
    """Below `path person pose`, the last two cells would be read as one name."""
    words = line.lower().split()
    if len(words) > 2 and words[0] in PATH_COLUMNS and not set(words).isdisjoint(PERSON_COLUMNS):
        raise InputError(f"{file}, line {number}: part a table's columns with commas or tabs")


def write_list(file: Path, listing: Listing) -> None:
    """Write a list that stock Caffe reads, with one space before each label, and its names file."""
    if is_image_name(file.name):
        raise InputError(f"{file.name} is an image's name. Give the list another.")
    require_storable(listing.paths, listing.root)
    numbers = listing.written_labels().tolist()
    name_of = dict(zip(numbers, listing.people()))
    for name in name_of.values():
        if "\n" in name or "\r" in name:
            raise InputError(f"{listing.root}: the name {name!r} has a line break. Rename it.")

    written = list(map(str, numbers))
    records = zip(listing.paths, listing.labels.tolist())
    write_lines(file, (f"{_written_path(path)} {written[label]}" for path, label in records))
    # Labels that are too large to train on would take millions of lines, so they go unnamed.
    count = max(numbers) + 1 if max(numbers) <= LARGEST_LABEL else 0
    write_lines(names_file(file), (name_of.get(number, str(number)) for number in range(count)))


def _written_path(path: str) -> str:
    is_plain = path[0].isalnum() and " " not in path and "\t" not in path and path.isascii()
    if is_plain and path.endswith(IMAGE_ENDINGS):
        return path  # Most paths need no patterns.
    written = path_cell(path)
    is_bare_word = "/" not in written and "." not in written
    return f"./{path}" if is_bare_word else written
