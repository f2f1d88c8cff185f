"""Whom the photos of a gallery's folder show.

Paths alone leave doubt: `Ann/1.jpg` and `2019/Ann.jpg` have one form, and so have `Ann 2.jpg` and
`Guest 2.jpg`. So the paths propose, and the faces settle it.
"""

from __future__ import annotations

import re
from collections import defaultdict
from pathlib import Path
from typing import Mapping, NamedTuple, Sequence

import numpy as np

from face_io.calls import option
from face_io.errors import InputError, first_few
from face_io.people import NOBODY, folder_people, is_no_name, is_occasion
from facecaffe.recognition.galleries.likeness import Likeness

_FEWEST_IN_A_BATCH = 3  # Fewer folders within a gallery's only folder are one person's albums.
_FEWEST_PAIRS_APART = 3  # One pair of a person's photos may well fail to match, but hardly three.
# What people and file managers put after a name: "Ann (2)", "Ann_0002", "Ann2", "Ann - Copy".
_COUNTER = re.compile(r"([\s_.-]*(\(\d+\)|(?<!\d)\d+|(?<![^\W_])copy))+$", re.I)
_NO_PERSON = re.compile(
    r"((img|dscn?|dscf|pxl|image|photo|pic|picture|face|scan|screenshot|whatsapp)(?![^\W\d_]).*)?",
    re.I,
)

Embeddings = Mapping[Path, np.ndarray]  # The main face of each photo that has a sound one.


class Place(NamedTuple):
    """Photos that a user gave together: a folder's, or single files."""

    folder: Path | None
    files: list[Path]
    is_one_of_several: bool = False  # As each folder is in `people/*`.


def first_folders(paths: Sequence[str], gallery: Path) -> list[str]:
    """The first folder of each path, or NOBODY. It raises if those cannot be people.

    Unlike a training set, a gallery may hold a single person.
    """
    firsts = [path.partition("/")[0] if "/" in path else NOBODY for path in paths]
    folders = sorted(set(firsts) - {NOBODY})
    people_inside = set(folder_people(paths, gallery)) - {NOBODY}
    is_one_batch = len(folders) == 1 and len(people_inside) >= _FEWEST_IN_A_BATCH
    are_no_names = bool(folders) and all(is_no_name(folder) for folder in folders)
    if is_one_batch or are_no_names:
        raise InputError(
            f"{gallery}: the first folder should name the person, but {first_few(folders)} may "
            "hold several. Start from inside."
        )
    return firsts


def people_in(place: Place, embeddings: Embeddings, likeness: Likeness) -> dict[str, list[Path]]:
    """The photos of each person."""
    in_folders: dict[str, list[Path]] = defaultdict(list)
    loose = []
    for file in place.files:
        parts = file.relative_to(place.folder).parts if place.folder else (file.name,)
        if len(parts) > 1:
            in_folders[parts[0]].append(file)
        else:
            loose.append(file)

    if place.folder and _is_one_persons_folder(place, in_folders, embeddings, likeness):
        return {place.folder.resolve().name: place.files}
    for person, files in in_folders.items():
        assert place.folder
        _require_one_person(place.folder / person, files, embeddings, likeness)
    for person, files in _by_file_names(loose, embeddings, likeness).items():
        in_folders[person] += files
    return dict(in_folders)


def _is_one_persons_folder(
    place: Place, subfolders: Mapping[str, list[Path]], embeddings: Embeddings, likeness: Likeness
) -> bool:
    """Whether the user gave `people/Ann` in place of `people`."""
    if subfolders:
        return False
    names = {_name_in(file.stem) for file in place.files}
    has_one_name = len(names) == 1 and NOBODY not in names
    if len(place.files) == 1:
        return place.is_one_of_several or _is_cameras_name(place.files[0].stem)
    if has_one_name and not place.is_one_of_several:
        return False
    # Where the files' names may be people's, a single other face shows that they are.
    return _are_one_person(place.files, embeddings, likeness, without_exception=len(names) > 1)


def _by_file_names(
    files: Sequence[Path], embeddings: Embeddings, likeness: Likeness
) -> dict[str, list[Path]]:
    by_name = defaultdict(list)
    for file in files:
        by_name[_name_in(file.stem)].append(file)

    people: dict[str, list[Path]] = defaultdict(list)
    for name, namesakes in by_name.items():
        if name and len(namesakes) > 1 and _are_one_person(namesakes, embeddings, likeness):
            people[name] += namesakes
            continue
        for file in namesakes:
            people[file.stem].append(file)
    return people


def require_named(files: Sequence[Path]) -> None:
    """Raise if one of these files, which were given singly, is named after nobody."""
    nameless = [str(file) for file in files if _is_cameras_name(file.stem)]
    if nameless:
        raise InputError(f"say with {option('name')} who is in {first_few(nameless, 3)}")


def _require_one_person(
    folder: Path, files: Sequence[Path], embeddings: Embeddings, likeness: Likeness
) -> None:
    """Raise if the folder holds things of several names, and no two of them show one person."""
    by_name = defaultdict(list)
    for file in files:
        parts = file.relative_to(folder).parts
        name = parts[0] if len(parts) > 1 else _name_in(file.stem)
        if name and file in embeddings:
            by_name[name].append(embeddings[file])
    sizes = np.array([len(group) for group in by_name.values()])
    pairs_apart = (sizes.sum() ** 2 - (sizes**2).sum()) // 2
    fewest = 1 if is_occasion(folder.name) else _FEWEST_PAIRS_APART
    if pairs_apart >= fewest and likeness.are_surely_apart(list(by_name.values())):
        raise InputError(
            f"{folder} should hold one person, but {first_few(list(by_name), 3)} in it show "
            "different people. Put a folder for each person directly into the gallery's folder, "
            f"or start from inside. For one person, give gallery_add {option('name')}."
        )


def _are_one_person(
    files: Sequence[Path],
    embeddings: Embeddings,
    likeness: Likeness,
    without_exception: bool = False,
) -> bool:
    """Whether most of these photos, or all, look like most of the others."""
    faces = [embeddings[file] for file in files if file in embeddings]
    are_unlike = likeness.are_unlike_the_rest(faces)
    too_many = 1 if without_exception else len(faces) / 2
    return len(faces) > 1 and sum(are_unlike) < too_many


def _name_in(stem: str) -> str:
    """The file's name without its counter, or NOBODY for a number or a camera's name."""
    name = _COUNTER.sub("", stem)
    return NOBODY if _NO_PERSON.fullmatch(name) else name


def _is_cameras_name(stem: str) -> bool:
    """A bare number is not, since it may be a person's."""
    return _name_in(stem) == NOBODY and not stem.isdecimal()
