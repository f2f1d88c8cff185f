"""Finding one person under several names: within a set, and in a test set."""

from __future__ import annotations

import numpy as np

from face_eval.cleaning.faults import TESTED, TWO_NAMES, Fault
from face_eval.cleaning.people import People
from face_eval.cleaning.thresholds import Scores
from face_eval.clustering.neighbours import best_matches, nearest_neighbours
from face_eval.scorers.base import unit_rows

# benchmarks/cleaning.py chooses this on CelebA.
SHARE_OF_EXPECTED = 0.7
_NEIGHBOURS = 4


def main_names(people: People, scores: Scores, same_above: float) -> np.ndarray:
    """For each label, the one with the most faces among those of the same person.

    Two names must be more alike than strangers are. They must also be nearly as alike as one
    person's faces are expected to be, which tells relatives apart where there are many photos.
    """
    count = len(people.sizes)
    found = nearest_neighbours(people.means, np.zeros(count), _NEIGHBOURS, count)
    labels, places = np.nonzero(found.scores > same_above)
    best_first = np.argsort(-found.scores[labels, places], kind="stable")
    links = np.column_stack([labels, found.rows[labels, places]])[best_first]

    main = np.arange(count)
    members: dict[int, list[int]] = {}
    for link in links[people.sizes[links].all(axis=1)]:
        kept, gone = sorted(main[link].tolist(), key=lambda label: (-people.sizes[label], label))
        if kept == gone:
            continue
        # All the names on either side have a say, so that no chain of look-alikes forms.
        sides = [members.get(label, [label]) for label in (kept, gone)]
        first, second = unit_rows(np.array([people.sums[side].sum(axis=0) for side in sides]))
        expected = scores.expected_cosine(*(people.sizes[side].sum() for side in sides))
        if first @ second > max(same_above, SHARE_OF_EXPECTED * expected):
            members[kept] = sides[0] + sides[1]
            main[sides[1]] = kept
    return main


def second_names(people: People, main: np.ndarray) -> list[Fault]:
    """A fault for each label that is not its person's main one."""
    typical = people.typical_rows().tolist()
    reason = "the mean faces of the two names are one person's"
    faults = []
    for label in np.flatnonzero(main != np.arange(len(main))):
        score = float(people.means[label] @ people.means[main[label]])
        faults.append(Fault(TWO_NAMES, typical[label], score, reason, typical[main[label]]))
    return faults


def tested_people(
    people: People, main: np.ndarray, test: People, number: int, same_above: float
) -> list[Fault]:
    """A fault for each name of anybody who is in `test`, which is the test set of that number."""
    found = best_matches(people.means, test.means, 1)
    scores = np.where(people.sizes > 0, found.scores[:, 0], -np.inf)
    matched = np.flatnonzero(scores > same_above)
    best_name_of = {main[label]: label for label in matched[np.argsort(scores[matched])]}

    typical = people.typical_rows().tolist()
    typical_in_test = test.typical_rows().tolist()
    faults = []
    for label in np.flatnonzero(np.isin(main, main[matched])):
        reason = "the mean face is that of a person in the test set"
        witness = label
        if scores[label] <= same_above:
            reason = "another name of this person is in the test set"
            witness = best_name_of[main[label]]
        other = typical_in_test[found.rows[witness, 0]]
        score = float(scores[witness])
        faults.append(Fault(TESTED, typical[label], score, reason, other, test=number))
    return faults
