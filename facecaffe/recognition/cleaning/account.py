"""What was found and done, in the user's paths and names."""

from __future__ import annotations

import math
from typing import Iterator, Sequence

import numpy as np

from face_eval.cleaning.checks import Checked
from face_eval.cleaning.faults import (
    KINDS,
    NONE,
    OF_A_PERSON,
    TESTED,
    TWO_NAMES,
    Fault,
    can_be_moved,
)
from face_io.lists.listing import Listing
from facecaffe.recognition.cleaning.results import OVERRULED, UNREADABLE, Finding
from facecaffe.recognition.cleaning.sets import ReadSet

_LEFT_OUT = "left out"
_FEW_CAUGHT = 0.7  # The share of strangers under the threshold for wrong labels.


def findings_of(
    faults: Sequence[Fault],
    overruled: Sequence[bool],
    faces: ReadSet,
    tests: Sequence[ReadSet],
    relabel: bool,
) -> Iterator[Finding]:
    """A finding for each fault, in their order."""
    listing = faces.listing
    sizes = np.bincount(listing.labels).tolist()
    for fault, is_overruled in zip(faults, overruled):
        label = listing.labels[fault.row]
        finding = Finding(
            fault.kind,
            listing.paths[fault.row],
            listing.names[label],
            images=sizes[label] if fault.kind in OF_A_PERSON else 1,
            score=fault.score,
            reason=fault.reason,
            action=OVERRULED if is_overruled else _action(fault, relabel),
            other_score=None if math.isnan(fault.other_score) else fault.other_score,
            test_set=str(tests[fault.test].source) if fault.kind == TESTED else None,
            overrule="x" if is_overruled else "",
        )
        if fault.other != NONE:
            others = tests[fault.test].listing if fault.kind == TESTED else listing
            person = others.names[others.labels[fault.other]]
            finding = finding._replace(other_path=others.paths[fault.other], other_person=person)
        yield finding


def _action(fault: Fault, relabel: bool) -> str:
    if fault.kind == TWO_NAMES or (relabel and can_be_moved(fault)):
        return "relabelled"
    return _LEFT_OUT


def unreadable_findings(whole: Listing, faces: ReadSet) -> Iterator[Finding]:
    names = whole.people()
    for place, reason in faces.missing.items():
        person = names[whole.labels[place]]
        yield Finding(UNREADABLE, whole.paths[place], person, 1, None, reason, _LEFT_OUT)


def counts_of(findings: Sequence[Finding], left_out: int) -> dict[str, dict[str, int]]:
    """The counts by kind. Of the `left_out` images, those with no finding went for a test set."""
    counts = {
        kind: {"found": 0, OVERRULED: 0, "images left out": 0} for kind in (*KINDS, UNREADABLE)
    }
    for finding in findings:
        counts[finding.kind]["found"] += 1
        if finding.action == OVERRULED:
            counts[finding.kind][OVERRULED] += 1
        elif finding.action == _LEFT_OUT and finding.kind != TESTED:
            counts[finding.kind]["images left out"] += 1
            left_out -= 1
    counts[TESTED]["images left out"] = left_out
    return counts


def thresholds_text(checked: Checked, tests: Sequence[ReadSet]) -> str:
    caught = checked.scores.faces.share_below(checked.wrong_below)
    sentences = [
        f"A label is wrong under a cosine of {checked.wrong_below:.2f}, as about {caught:.0%} of "
        "strangers' faces are.",
        f"Two names are one person above {checked.same_above:.2f}.",
    ]
    for test, threshold in zip(tests, checked.tested_above):
        sentences.append(f"A person is in {test.source} ({test.listing}) above {threshold:.2f}.")
    return "\n".join(sentences)


def model_notes(checked: Checked) -> list[str]:
    """Why few wrong labels could be found, if so."""
    if math.isnan(checked.scores.usual):
        return ["Nobody has two different photos, so no label could be checked"]
    if checked.scores.faces.share_below(checked.wrong_below) < _FEW_CAUGHT:
        return [
            "Warning: many faults will be missed, since these people's scores are too much like "
            "strangers'. Are the faces aligned for this model? If so, try a better model."
        ]
    return []
