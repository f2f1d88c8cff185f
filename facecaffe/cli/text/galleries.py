"""What identify and the commands on a gallery's file print."""

from __future__ import annotations

from collections import Counter
from typing import TYPE_CHECKING, Any, Sequence

from tabulate import tabulate

from facecaffe.cli.text.notes import print_notes
from facecaffe.cli.text.thresholds import print_threshold

if TYPE_CHECKING:
    from facecaffe.recognition.galleries.identifying import IdentifiedPhotos
    from facecaffe.recognition.galleries.results import GalleryFaces
    from facecaffe.recognition.photos.sightings import Appearance, Sighting


def identify(identified: IdentifiedPhotos) -> None:
    in_photos = [one for one in identified.sightings if one.seconds is None]
    in_videos = [one for one in identified.sightings if one.seconds is not None]
    if in_photos:
        titles = ["photo", "person", "score", "nearest", "x, y, width, height"]
        _print_table([_photo_row(sighting) for sighting in in_photos], titles)
    if identified.appearances:
        rows = [_appearance_row(appearance) for appearance in identified.appearances]
        _print_table(rows, ["video", "person", "from", "to"])
    if in_videos:
        frames = len({(one.photo, one.seconds) for one in in_videos})
        counts = Counter(one.status for one in in_videos).most_common()
        print(f"In {frames:,} frames: " + ", ".join(f"{count:,} {what}" for what, count in counts))
    print_threshold(identified.operating_point)
    print_notes(identified)


def gallery_add(added: GalleryFaces) -> None:
    print_notes(added)
    left_out = f"; {len(added.left_out):,} photos were left out" if added.left_out else ""
    print(f"{added.path}: added {_faces_and_people(added)}{left_out}")


def gallery_list(listed: GalleryFaces) -> None:
    rows = [list(row.values()) for row in listed.rows()]
    if rows:
        _print_table(rows, ["person", "face", "photo"])
    print(f"{listed.path}: {_faces_and_people(listed)}")


def gallery_remove(removed: GalleryFaces) -> None:
    print_notes(removed)
    print(f"{removed.path}: removed {_faces_and_people(removed)}")


def _faces_and_people(result: GalleryFaces) -> str:
    faces = "1 face" if result.faces == 1 else f"{result.faces:,} faces"
    if len(result.people) == 1:
        [person] = result.people
        return f"{faces} of {person}"
    return f"{faces} of {len(result.people):,} people"


def _print_table(rows: Sequence[Sequence[Any]], titles: Sequence[str]) -> None:
    print(tabulate(rows, titles, disable_numparse=True))  # A person may be called 007.
    print()


def _photo_row(sighting: Sighting) -> list[Any]:
    box = sighting.face and ", ".join(f"{value:.0f}" for value in sighting.face.box)
    if sighting.score is None:
        return [sighting.photo, f"({sighting.status})", None, None, box]
    person = sighting.record()["person"]
    return [sighting.photo, person, f"{sighting.score:.3f}", sighting.nearest, box]


def _appearance_row(appearance: Appearance) -> list[Any]:
    return [appearance.video, appearance.person, _clock(appearance.start), _clock(appearance.end)]


def _clock(seconds: float) -> str:
    minutes, tenths = divmod(round(seconds * 10), 600)
    return f"{minutes}:{tenths / 10:04.1f}"
