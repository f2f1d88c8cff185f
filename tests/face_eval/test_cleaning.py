"""The checks of a set, on made-up features whose truth is known."""

import numpy as np
import pytest
from scipy import stats

from face_eval.cleaning import copies, folders
from face_eval.cleaning import faults as kinds
from face_eval.cleaning.checks import Settings, check
from face_eval.cleaning.faults import NONE, cleaned_labels
from face_eval.cleaning.people import People
from face_eval.cleaning.thresholds import measure
from face_eval.clustering import neighbours
from face_eval.scorers.base import unit_rows

WIDTH = 128


class Crowd:
    """A set in which person i has `sizes[i]` faces under label i. More can be added."""

    def __init__(self, sizes, noise=0.7):
        self.random = np.random.default_rng(0)
        self.centres = self.random.normal(size=(len(sizes) + 10, WIDTH))
        self.noise = noise
        self.vectors = []
        self.labels = []
        self.pictures = []
        for person, size in enumerate(sizes):
            self.add(person, person, size)

    def faces(self, person, count):
        noise = self.noise * self.random.normal(size=(count, WIDTH))
        return np.float32(unit_rows(self.centres[person] + noise))

    def add(self, person, label, count=1):
        rows = list(range(len(self.labels), len(self.labels) + count))
        self.vectors += list(self.faces(person, count))
        self.labels += [label] * count
        self.pictures += rows
        return rows

    def copy(self, row, label):
        self.vectors.append(self.vectors[row])
        self.labels.append(label)
        self.pictures.append(row)
        return len(self.labels) - 1

    def people(self):
        return People(np.array(self.vectors), np.array(self.labels), max(self.labels) + 1)

    def faults(self, tests=()):
        def likeness(row, other):
            return float(self.pictures[row] == self.pictures[other])

        return check(self.people(), tests, likeness, Settings(1e-4), area=lambda row: 1).faults

    def found(self):
        return {fault.row: fault.kind for fault in self.faults()}


def test_best_matches_are_exact_in_blocks(monkeypatch):
    monkeypatch.setattr(neighbours, "_SCORES_AT_ONCE", 1000)
    vectors, others = np.split(np.float32(np.random.default_rng(0).normal(size=(150, 8))), [53])
    found = neighbours.best_matches(vectors, others, 3)
    assert (np.sort(found.rows) == np.sort(np.argsort(-vectors @ others.T)[:, :3])).all()


def test_a_fit_leaves_the_face_itself_out():
    people = Crowd([1, 4]).people()
    others = unit_rows(people.vectors[None, 2:].sum(axis=1))[0]
    alone, first = people.fits(np.array([0, 1]))
    assert np.isnan(alone)
    assert first == pytest.approx(people.vectors[1] @ others, abs=1e-5)


def test_thresholds_hold_where_a_third_of_the_labels_are_wrong():
    crowd = Crowd([6] * 300)
    for label in range(300):
        for person in crowd.random.integers(300, size=3):
            crowd.add(person, label)
    scores = measure(crowd.people())
    on_a_sphere = 2 * stats.beta.isf(1e-5, (WIDTH - 1) / 2, (WIDTH - 1) / 2) - 1
    assert on_a_sphere - 0.01 < scores.faces.threshold(1e-5) < on_a_sphere + 0.08
    assert scores.usual == pytest.approx(1 / (1 + 0.7**2), abs=0.02)


@pytest.mark.parametrize("sizes", [[1] * 200, [2] * 200, [5] * 100, [200] * 6, [1] * 99 + [300]])
def test_a_clean_set_has_no_fault_and_a_second_name_is_found(sizes):
    crowd = Crowd(sizes)
    assert crowd.faults() == []
    crowd.add(3, len(sizes), sizes[3])
    (fault,) = crowd.faults()
    assert fault.kind == kinds.TWO_NAMES
    assert (crowd.labels[fault.row], crowd.labels[fault.other]) == (len(sizes), 3)


def test_a_wrong_face_says_whose_it_is_and_can_be_moved_there():
    crowd = Crowd([5] * 60)
    (moved,) = crowd.add(7, 2)
    (outsider,) = crowd.add(65, 3)
    first, second = faults = crowd.faults()
    assert (first.kind, first.row, crowd.labels[first.other]) == (kinds.WRONG_LABEL, moved, 7)
    assert first.score == pytest.approx(
        np.mean(np.array(crowd.vectors[10:15]) @ crowd.vectors[moved]), abs=1e-5
    )
    assert (second.kind, second.row, second.other) == (kinds.WRONG_LABEL, outsider, NONE)
    labels = np.array(crowd.labels)
    assert cleaned_labels(labels, faults, False).tolist() == [*labels[:-2], NONE, NONE]
    assert cleaned_labels(labels, faults, True).tolist() == [*labels[:-2], 7, NONE]


def test_a_face_that_passes_by_chance_is_found_by_its_own_person():
    crowd = Crowd([5] * 60, noise=0.5)
    (row,) = crowd.add(7, 2)
    crowd.vectors[row] = np.float32(unit_rows(crowd.centres[[7]] + 0.35 * crowd.centres[2])[0])
    (fault,) = crowd.faults()
    assert (fault.row, crowd.labels[fault.other]) == (row, 7)
    assert "much more like" in fault.reason


@pytest.mark.parametrize("most_for_all_pairs", [3000, 2])
def test_mixed_folders_keep_the_person_who_has_no_other_name(most_for_all_pairs, monkeypatch):
    monkeypatch.setattr(folders, "_MOST_FOR_ALL_PAIRS", most_for_all_pairs)
    crowd = Crowd([5] * 40)
    second_person = crowd.add(45, 0, 4)
    majority = crowd.add(9, 1, 8)
    first_of_two = crowd.add(10, 40)
    crowd.add(46, 40)
    assert crowd.found() == dict.fromkeys(second_person + majority + first_of_two, "mixed folder")


def test_copies_do_not_vouch_for_each_other(monkeypatch):
    monkeypatch.setattr(copies, "_SCORES_AT_ONCE", 40)
    crowd = Crowd([3] * 60)
    (stranger,) = crowd.add(65, 0)
    wrong = [stranger, *(crowd.copy(stranger, 0) for _ in range(9))]
    expected = dict.fromkeys(wrong, kinds.WRONG_LABEL)
    expected[crowd.copy(3, 1)] = kinds.DUPLICATE
    expected[crowd.copy(6, 9)] = kinds.SHARED_PICTURE
    (misfiled,) = crowd.add(20, 21)  # The copy that comes first is the one under the wrong name.
    crowd.copy(misfiled, 20)
    expected[misfiled] = kinds.SHARED_PICTURE
    assert crowd.found() == expected


def test_relatives_with_many_photos_stay_two_people():
    crowd = Crowd([30] * 40)
    crowd.centres[40] = 0.6 * crowd.centres[0] + 0.8 * crowd.centres[40]
    crowd.add(40, 40, 30)
    people = crowd.people()
    assert people.means[0] @ people.means[40] > measure(people).same_above(1e-4, 40)
    assert crowd.faults() == []


def test_two_people_are_too_few_to_set_a_low_threshold_for_a_test_set():
    crowd = Crowd([3, 3])
    common = np.mean(crowd.vectors, axis=0)
    crowd.vectors = list(unit_rows(crowd.vectors - common))
    strangers = np.concatenate([crowd.faces(person, 1) for person in range(2, 12)])
    assert crowd.faults([People(unit_rows(strangers - common), np.arange(10), 10)]) == []


def test_a_tested_person_goes_under_all_their_names():
    crowd = Crowd([4] * 60)
    crowd.add(5, 60, 2)
    tests = [People(crowd.faces(person, 2), np.zeros(2, int), 1) for person in (66, 5)]
    faults = crowd.faults(tests)
    tested = [(crowd.labels[one.row], one.test) for one in faults if one.kind == kinds.TESTED]
    assert tested == [(5, 1), (60, 1)]
    labels = np.array(crowd.labels)
    assert (labels[cleaned_labels(labels, faults, False) == NONE] == [5, 5, 5, 5, 60, 60]).all()
