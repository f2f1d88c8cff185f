"""A folder of photos as a gallery."""

from __future__ import annotations

from collections import defaultdict
from pathlib import Path
from typing import NamedTuple, Sequence

from face_io.errors import InputError, first_few
from face_io.lists.list_files import images_under
from face_io.people import NOBODY, folder_people, is_no_name
from facecaffe.recognition.galleries.enrolling import OfferedPhoto, choose_faces
from facecaffe.recognition.galleries.store import EnrolledFace
from facecaffe.recognition.photos.recognizer import Recognizer
from facecaffe.recognition.photos.scanning import scan, unreadable_notes

_FEWEST_IN_A_BATCH = 3  # Fewer folders within a gallery's only folder are one person's albums.


class FolderGallery(NamedTuple):
    """The faces of a folder, which are not stored."""

    faces: list[EnrolledFace]
    left_out: list[Path]  # The photos that gave no face.
    notes: list[str]


def photos_by_person(folder: Path) -> dict[str, list[Path]]:
    """The photos under `folder`, by the people that their paths name."""
    paths, _ = images_under(folder)
    photos = defaultdict(list)
    for path, person in zip(paths, enrolled_people(paths, folder)):
        photos[person].append(folder / path)
    return dict(photos)


def enrol_folder(recognizer: Recognizer, folder: Path) -> FolderGallery:
    """One face from each photo of the folder. It raises if none gives one."""
    by_person = photos_by_person(folder)
    files = [file for photos in by_person.values() for file in photos]
    pictures = {picture.file: picture for picture in scan(recognizer, files)}
    gallery = FolderGallery([], [], unreadable_notes(list(pictures.values())))
    gallery.left_out.extend(file for file in files if pictures[file].unreadable)

    for person, photos in by_person.items():
        readable = [file for file in photos if not pictures[file].unreadable]
        offered = [OfferedPhoto(str(file), pictures[file].faces) for file in readable]
        for file, choice in zip(readable, choose_faces(person, offered, [], recognizer.matcher)):
            if choice.note:
                gallery.notes.append(choice.note)
            if choice.face is None:
                gallery.left_out.append(file)
                continue
            number = len(gallery.faces) + 1
            gallery.faces.append(EnrolledFace(number, person, str(file), choice.face.embedding))

    if not gallery.faces:
        raise InputError(f"{folder} has no face to enrol: {first_few(gallery.notes, 3)}")
    return gallery


def enrolled_people(paths: Sequence[str], gallery: Path) -> list[str]:
    """The person of each path: its first folder or, outside the folders, its file's own name.

    Unlike a training set, a gallery may hold a single person.
    """
    first_folders = [path.partition("/")[0] if "/" in path else NOBODY for path in paths]
    folders = sorted(set(first_folders) - {NOBODY})
    people_inside = set(folder_people(paths, gallery)) - {NOBODY}
    is_one_batch = len(folders) == 1 and len(people_inside) >= _FEWEST_IN_A_BATCH
    are_no_names = bool(folders) and all(is_no_name(folder) for folder in folders)
    if is_one_batch or are_no_names:
        raise InputError(
            f"{gallery}: the first folder should name the person, but {first_few(folders)} may "
            "hold several. Start from inside."
        )
    return [folder or Path(path).stem for folder, path in zip(first_folders, paths)]
