"""All the checks, in an order in which each sees the set without the faults of those before.

Copies go first, since they would vouch for each other. Mean faces are compared last, once they are
free of strangers.
"""

from __future__ import annotations

from typing import Callable, NamedTuple, Sequence

import numpy as np

from face_eval.cleaning import copies, folders, names
from face_eval.cleaning.faults import KINDS, NONE, WRONG_LABEL, Fault
from face_eval.cleaning.people import People
from face_eval.cleaning.thresholds import Scores, Strangers, measure, tested_above
from face_eval.clustering.neighbours import best_matches

# A face that is not its name's is likely enough to be another name's, so it takes less proof.
_LOOSER_FOR_MISFITS = 10
_NEAREST_NAMES = 3  # A face's own is usually one of them.
_CLEAR_LEAD = 0.5  # Of one person's usual score: what another name must fit a face better by.


class Settings(NamedTuple):
    """How strict the checks are.

    Attributes:
        far: The chance that a person is taken for any of the others.
        wrong_below: The threshold for wrong labels, in place of the measured one.
        strangers: How the model scores strangers, where the set has too few people to tell.
    """

    far: float
    wrong_below: float | None = None
    strangers: Strangers | None = None


class Checked(NamedTuple):
    """The faults by kind and row, and the thresholds that found them."""

    faults: list[Fault]
    scores: Scores
    wrong_below: float
    same_above: float
    tested_above: list[float]
    sound: People  # The faces with no fault of their own.


def check(
    people: People,
    tests: Sequence[People],
    likeness: copies.PixelLikeness,
    settings: Settings,
    area: Callable[[int], int],
) -> Checked:
    """Find the faults of a set, in which every face has a label. A face gets at most one.

    `area` gives the number of pixels in a row's picture.
    """
    count = len(people.sizes)
    nearest = best_matches(people.vectors, people.means, min(_NEAREST_NAMES, count)).rows
    pictures = copies.find_copies(people, nearest, likeness)
    duplicates = copies.duplicates(people.labels, pictures, area)
    sound = _without(people, duplicates)

    scores = measure(sound, settings.strangers)
    wrong_below = scores.wrong_below() if settings.wrong_below is None else settings.wrong_below
    same_above = scores.same_above(settings.far, count - 1)
    shared = copies.shared_pictures(sound, pictures, scores.faces.threshold(0.01))
    sound = _without(sound, shared)
    misfits = folders.misfits(sound, wrong_below, same_above)
    sound = _without(sound, misfits)

    main = names.main_names(sound, scores, same_above)
    merged = sound.relabelled(np.where(sound.labels == NONE, NONE, main[sound.labels]))
    doubles = _best_others(merged, main[people.labels], main[nearest])
    # A name keeps its most typical face, whatever becomes of the others.
    suspects = np.setdiff1d(np.flatnonzero(doubles.cosines > same_above), sound.typical_rows())
    misfits += _better_elsewhere(merged, suspects, doubles, _CLEAR_LEAD * scores.usual)
    sound = _without(sound, misfits)
    like_above = scores.same_above(settings.far, (count - 1) // _LOOSER_FOR_MISFITS)
    misfits = _with_doubles(misfits, doubles, like_above, sound.typical_rows())

    faults = _with_their_copies([*shared, *misfits], duplicates)
    faults += names.second_names(sound, main)
    for_tests = [tested_above(sound, test, scores, settings.far) for test in tests]
    for number, test in enumerate(tests):
        faults += names.tested_people(sound, main, test, number, for_tests[number])
    faults.sort(key=lambda fault: (KINDS.index(fault.kind), fault.row))
    return Checked(faults, scores, wrong_below, same_above, for_tests, sound)


def _without(people: People, faults: Sequence[Fault]) -> People:
    labels = people.labels.copy()
    labels[[fault.row for fault in faults]] = NONE
    return people.relabelled(labels)


class _Doubles(NamedTuple):
    """For each face, the person other than its own whom it is most like."""

    labels: np.ndarray
    cosines: np.ndarray


def _best_others(people: People, own: np.ndarray, candidates: np.ndarray) -> _Doubles:
    rows = np.arange(len(own))
    cosines = np.column_stack([people.cosines(rows, labels) for labels in candidates.T])
    cosines[candidates == own[:, None]] = -np.inf
    best = cosines.argmax(axis=1)
    return _Doubles(candidates[rows, best], cosines[rows, best])


def _better_elsewhere(
    people: People, suspects: np.ndarray, doubles: _Doubles, lead: float
) -> list[Fault]:
    """The faces that pass for their own person's by chance, and are surely somebody else's."""
    rows = np.intersect1d(suspects, people.rows)
    fits = people.fits(rows)
    is_wrong = doubles.cosines[rows] > fits + lead
    reason = "much more like another person than like this one's other faces"
    found = zip(rows[is_wrong].tolist(), fits[is_wrong].tolist())
    return [Fault(WRONG_LABEL, row, fit, reason) for row, fit in found]


def _with_doubles(
    misfits: Sequence[Fault], doubles: _Doubles, like_above: float, typical: np.ndarray
) -> list[Fault]:
    faults = []
    for fault in misfits:
        cosine = float(doubles.cosines[fault.row])
        if cosine > like_above:
            other = int(typical[doubles.labels[fault.row]])
            fault = fault._replace(other=other, other_score=cosine)
        faults.append(fault)
    return faults


def _with_their_copies(faults: Sequence[Fault], duplicates: Sequence[Fault]) -> list[Fault]:
    """The copy of a wrong face is wrong too, even for a caller who keeps duplicates."""
    fault_of = {fault.row: fault for fault in faults}
    of_copies = [
        fault_of[copy.other]._replace(row=copy.row) if copy.other in fault_of else copy
        for copy in duplicates
    ]
    return [*faults, *of_copies]
