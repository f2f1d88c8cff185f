"""Folders and files of photos as the people of a gallery."""

from __future__ import annotations

from collections import defaultdict
from pathlib import Path
from typing import NamedTuple, Sequence

from face_io.calls import option
from face_io.errors import InputError, first_few
from face_io.lists.folders import is_hidden, other_files_notes
from face_io.lists.list_files import images_under
from face_io.pixels.video import is_video
from facecaffe.recognition.galleries import naming
from facecaffe.recognition.galleries.enrolling import OfferedPhoto, choose_faces
from facecaffe.recognition.galleries.likeness import Likeness, doubles_notes
from facecaffe.recognition.galleries.naming import Place
from facecaffe.recognition.galleries.store import EnrolledFace
from facecaffe.recognition.photos.recognizer import Recognizer
from facecaffe.recognition.photos.scanning import Picture, scan, unreadable_notes


class Offer(NamedTuple):
    """The photos that a user gave for a gallery."""

    places: list[Place]
    name: str | None  # Whom they all show, if the user said so.
    notes: list[str]


class FolderGallery(NamedTuple):
    """The faces of a folder, which are not stored."""

    faces: list[EnrolledFace]
    left_out: list[Path]  # The photos that gave no face.
    notes: list[str]


def offer_of(paths: Sequence[Path], name: str | None = None) -> Offer:
    """List the photos of these folders and files. It needs no model, so mistakes cost no work."""
    folders = [path for path in paths if path.is_dir()]
    files = [path for path in paths if not path.is_dir()]
    for file in files:
        if is_video(file):
            raise InputError(f"{file} is a video. Enrol people from photos.")
        if name is None and not file.exists():
            raise InputError(
                f"{file} does not exist. If it is a person's name, give it as {option('name')}."
            )
    if name is None:
        naming.require_named(files)

    offer = Offer([Place(None, files)], name, [])
    for folder in folders:
        inside, others = images_under(folder)
        offer.places.append(Place(folder, [folder / path for path in inside], len(folders) > 1))
        offer.notes.extend(other_files_notes(others))
        if name is None:
            offer.notes.extend(_on_people_without_photos(folder, inside))
    return offer


def _on_people_without_photos(folder: Path, paths: Sequence[str]) -> list[str]:
    subfolders = {one.name for one in folder.iterdir() if one.is_dir() and not is_hidden(one.name)}
    without = sorted(subfolders - set(naming.first_folders(paths, folder)))
    return [f"{folder} has no photo to enrol in {first_few(without)}"] if without else []


def pictures_by_person(recognizer: Recognizer, offer: Offer) -> dict[str, list[Picture]]:
    """Look at the photos, on all cores, and say whose each one is."""
    likeness = Likeness(recognizer.matcher)
    files = list(dict.fromkeys(file for place in offer.places for file in place.files))
    pictures = {picture.file: picture for picture in scan(recognizer, files)}
    if offer.name is not None:
        return {offer.name: list(pictures.values())}

    embeddings = {
        file: picture.faces[0].embedding
        for file, picture in pictures.items()
        if picture.faces and not picture.faces[0].problem
    }
    by_person: dict[str, list[Picture]] = defaultdict(list)
    for place in offer.places:
        for person, own in naming.people_in(place, embeddings, likeness).items():
            by_person[person] += [pictures[file] for file in own]
    return dict(by_person)


def enrol_folder(recognizer: Recognizer, folder: Path) -> FolderGallery:
    """One face from each photo of the folder. It raises if none gives one."""
    offer = offer_of([folder])
    by_person = pictures_by_person(recognizer, offer)
    everything = [picture for pictures in by_person.values() for picture in pictures]
    unreadable = [picture.file for picture in everything if picture.unreadable]
    gallery = FolderGallery([], unreadable, offer.notes + unreadable_notes(everything))

    likeness = Likeness(recognizer.matcher)
    for person, pictures in by_person.items():
        readable = [picture for picture in pictures if not picture.unreadable]
        _enrol_person(gallery, person, readable, likeness)
    if not gallery.faces:
        raise InputError(f"{folder} has no face to enrol: {first_few(gallery.notes, 3)}")

    embeddings = [face.embedding for face in gallery.faces]
    people = [face.person for face in gallery.faces]
    gallery.notes.extend(doubles_notes(likeness.doubles(embeddings, people, start=0)))
    return gallery


def _enrol_person(
    gallery: FolderGallery, person: str, pictures: Sequence[Picture], likeness: Likeness
) -> None:
    offered = [OfferedPhoto(str(picture.file), picture.faces) for picture in pictures]
    for picture, choice in zip(pictures, choose_faces(person, offered, [], likeness)):
        if choice.note:
            gallery.notes.append(choice.note)
        if choice.face is None:
            gallery.left_out.append(picture.file)
            continue
        number = len(gallery.faces) + 1
        gallery.faces.append(EnrolledFace(number, person, str(picture.file), choice.face.embedding))
