"""One HTML page of the people found, which needs no other file and has a bounded size."""

from __future__ import annotations

from collections import defaultdict
from pathlib import Path
from typing import Any, Callable, Iterable, NamedTuple, Sequence

import numpy as np

from data_prep.detection.finding import cut_face
from face_io.pixels.photo import Photo
from facecaffe.recognition.photos.sightings import NAMED, NO_FACE, STRANGER, Sighting, appearances
from facecaffe.recognition.showing.revisiting import Place, by_place, revisit
from facecaffe.recognition.showing.templates import THUMBNAIL_SIZE, as_data_url, counted, template

MOST_PEOPLE = 200
FACES_OF_A_PERSON = 12
FACES_OF_A_GROUP = 120  # Of the strangers, say.
MOST_FILES = 100  # Listed for each person or group.
_MOST_TIMES = 30  # Listed for each person in each video.
_MOST_REMARKS = 12
_WIDER = 1.3  # Than an aligned face, since people know each other by their hair as well.


class _Section(NamedTuple):
    title: str
    sightings: list[Sighting]
    shown: list[Sighting]  # Those that get a thumbnail.
    is_person: bool


def as_html(
    sightings: Sequence[Sighting], remarks: Sequence[str], folder: Path, frame_rate: float
) -> str:
    """The page, for a file in `folder`, from where its links lead to the photos."""
    named = (one for one in sightings if one.status == NAMED)
    people = sorted(_grouped(named, lambda one: one.person).values(), key=len, reverse=True)
    sections = _sections(people, sightings)
    thumbnails = _thumbnails([one for section in sections for one in section.shown], frame_rate)

    filters = {"clock": _clock, "thumbnail": lambda sighting: thumbnails.get(id(sighting))}
    return template("page.html", folder, filters).render(
        people=len(people),
        faces=sum(one.face is not None for one in sightings),
        files=len({one.photo for one in sightings}),
        remarks=remarks,
        most_remarks=_MOST_REMARKS,
        most_times=_MOST_TIMES,
        sections=[_listed(section, frame_rate) for section in sections],
    )


def _sections(people: list[list[Sighting]], sightings: Sequence[Sighting]) -> list[_Section]:
    """A section for each of the people seen most, and then one for each kind of the rest."""
    own = people[:MOST_PEOPLE]
    if len(people) > FACES_OF_A_PERSON:  # Passers-by would bury the people who matter.
        own = [seen for seen in own if len(seen) > 1]
    sections = [_Section(str(seen[0].person), seen, _best_to_worst(seen), True) for seen in own]

    others = people[len(own) :]
    if others:
        title = f"{counted(len(others), 'other person', 'other people')}, seen less often"
        firsts = [seen[0] for seen in others[:FACES_OF_A_GROUP]]
        sections.append(_Section(title, [one for seen in others for one in seen], firsts, False))

    by_status = _grouped(sightings, lambda one: one.status)
    by_status.pop(NAMED, None)
    faceless = by_status.pop(NO_FACE, [])
    for status in sorted(by_status, key=lambda status: (status != STRANGER, status)):
        title = "Unknown" if status == STRANGER else f"Not judged: {status}"
        seen = by_status[status]
        sections.append(_Section(title, seen, _spread(seen, FACES_OF_A_GROUP), False))
    with_faces = {one.photo for one in sightings if one.face}
    faceless = [one for one in faceless if one.photo not in with_faces]
    if faceless:
        sections.append(_Section("No face", faceless, [], False))
    return sections


def _grouped(
    sightings: Iterable[Sighting], key: Callable[[Sighting], Any]
) -> dict[Any, list[Sighting]]:
    groups = defaultdict(list)
    for sighting in sightings:
        groups[key(sighting)].append(sighting)
    return groups


def _best_to_worst(seen: list[Sighting]) -> list[Sighting]:
    """The worst is among them, since that is where a mistake would show."""
    return _spread(sorted(seen, key=lambda one: -(one.score or 0)), FACES_OF_A_PERSON)


def _spread(seen: list[Sighting], most: int) -> list[Sighting]:
    places = np.linspace(0, len(seen) - 1, min(most, len(seen)))
    return [seen[round(place)] for place in places]


def _listed(section: _Section, frame_rate: float) -> dict[str, Any]:
    """The section, with its first files, and for a person's videos when they appear."""
    by_file = list(_grouped(section.sightings, lambda one: one.photo).items())
    files = [
        {"path": file, "times": appearances(seen, frame_rate) if section.is_person else []}
        for file, seen in by_file
    ]
    files.sort(key=lambda file: not file["times"])  # The videos must not drown in the photos.
    return {
        **section._asdict(),
        "faces": sum(one.face is not None for one in section.sightings),
        "file_count": len(files),
        "files": files[:MOST_FILES],
    }


def _thumbnails(shown: Sequence[Sighting], frame_rate: float) -> dict[int, str]:
    """A data URL by the `id` of each sighting. Cutting a face by its points turns it upright."""
    pictures = by_place(shown)

    def cut(place: Place, photo: Photo) -> dict[int, str]:
        return {id(one): _thumbnail(photo, one.face.points) for one in pictures[place] if one.face}

    thumbnails = {}
    for _, of_picture in revisit(list(pictures), frame_rate, cut, "Cutting thumbnails"):
        thumbnails.update(of_picture)
    return thumbnails


def _thumbnail(photo: Photo, points: np.ndarray) -> str:
    centre = points.mean(axis=0)
    return as_data_url(cut_face(photo, centre + _WIDER * (points - centre), THUMBNAIL_SIZE))


def _clock(seconds: float) -> str:
    minutes, rest = divmod(int(seconds), 60)
    return f"{minutes}:{rest:02}"
