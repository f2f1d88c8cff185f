"""What cleaning can find, and what follows from it for the labels."""

from __future__ import annotations

import math
from typing import Iterable, NamedTuple

import numpy as np

WRONG_LABEL = "wrong label"
MIXED_FOLDER = "mixed folder"
SHARED_PICTURE = "shared picture"
DUPLICATE = "duplicate"
TWO_NAMES = "two names"
TESTED = "in a test set"
OF_AN_IMAGE = (WRONG_LABEL, MIXED_FOLDER, SHARED_PICTURE, DUPLICATE)
OF_A_PERSON = (TWO_NAMES, TESTED)
KINDS = (*OF_AN_IMAGE, *OF_A_PERSON)

NONE = -1  # In place of a row or a label.


class Fault(NamedTuple):
    """One finding. A person is given by the row of their most typical face.

    Attributes:
        kind: One of KINDS.
        row: The face or the person that it is about.
        score: The figure that decided it.
        reason: What that figure shows, in words.
        other: The picture that it is a copy of, or the person that it looks like, if any.
        other_score: Its cosine with that person, where `score` is something else.
        test: The number of the test set in which `other` is, if it is in one.
    """

    kind: str
    row: int
    score: float
    reason: str
    other: int = NONE
    other_score: float = math.nan
    test: int = NONE


def cleaned_labels(labels: np.ndarray, faults: Iterable[Fault], relabel: bool) -> np.ndarray:
    """Each face's label once the faults are mended, or NONE if it is left out."""
    cleaned = labels.copy()
    becomes = np.arange(labels.max() + 1)
    is_tested = np.zeros(len(becomes), bool)
    for fault in faults:
        if fault.kind == TWO_NAMES:
            becomes[labels[fault.row]] = labels[fault.other]
        elif fault.kind == TESTED:
            is_tested[labels[fault.row]] = True
        elif relabel and can_be_moved(fault):
            cleaned[fault.row] = labels[fault.other]
        else:
            cleaned[fault.row] = NONE
    is_left_out = (cleaned == NONE) | is_tested[cleaned]
    return np.where(is_left_out, NONE, becomes[cleaned])


def can_be_moved(fault: Fault) -> bool:
    """Whether it says whose the face is."""
    return fault.kind in (WRONG_LABEL, MIXED_FOLDER) and fault.other != NONE
