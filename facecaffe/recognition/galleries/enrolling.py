"""Which face of a photo stands for a person, and whether it looks like that person's others."""

from __future__ import annotations

from typing import NamedTuple, Sequence

import numpy as np

from facecaffe.recognition.galleries.likeness import Likeness
from facecaffe.recognition.photos.face import Face
from facecaffe.recognition.photos.verifying import why_unusable

_RIVAL_SIZE = 0.75  # A second face with this share of the main one's side may be the one meant.


class OfferedPhoto(NamedTuple):
    """A photo that is said to show a person."""

    name: str  # What to call it in a message.
    faces: Sequence[Face]


class Choice(NamedTuple):
    """What is taken of one photo."""

    face: Face | None  # None if it has no face that can be judged.
    note: str | None  # Why it has none, or why the face is in doubt.
    is_unlike_the_others: bool = False


def choose_faces(
    person: str, photos: Sequence[OfferedPhoto], known: Sequence[np.ndarray], likeness: Likeness
) -> list[Choice]:
    """A choice for each photo. `known` has the embeddings that the person has already."""
    # Only faces that leave no doubt may settle which of several is meant.
    alone = [photo.faces[0] for photo in photos if len(photo.faces) == 1]
    certain = [*known, *(face.embedding for face in alone if not face.problem)]
    choices = [_choose(person, photo, certain, likeness) for photo in photos]

    taken = [row for row, choice in enumerate(choices) if choice.face]
    embeddings = [*(choice.face.embedding for choice in choices if choice.face), *known]
    for row, is_unlike in zip(taken, likeness.are_unlike_the_rest(embeddings)):
        if is_unlike:
            note = f"{photos[row].name} does not look like the other photos of {person}"
            choices[row] = Choice(choices[row].face, note, is_unlike_the_others=True)
    return choices


def _choose(
    person: str, photo: OfferedPhoto, certain: Sequence[np.ndarray], likeness: Likeness
) -> Choice:
    usable = [face for face in photo.faces if not face.problem]
    if usable and certain and len(photo.faces) > 1:
        shares = likeness.shares([face.embedding for face in usable], certain)
        if shares.max() >= 0.5:
            return Choice(usable[int(shares.argmax())], None)

    problem = why_unusable(photo.name, photo.faces)
    if problem:
        return Choice(None, problem)
    main, *others = usable
    if any(other.box.height >= _RIVAL_SIZE * main.box.height for other in others):
        note = f"{photo.name} has {len(photo.faces)} faces. {person} is taken to be {main.place()}"
        return Choice(main, note)
    return Choice(main, None)
