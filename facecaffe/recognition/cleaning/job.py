"""What clean_faces does, from the sets to its three files."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import Any, Mapping, NamedTuple, Sequence

import numpy as np

from data_prep.lists.jobs import root_fact, write_table_rows
from data_prep.lists.people import passed_over_notes
from face_eval.cleaning import faults as kinds
from face_eval.cleaning.checks import Checked, Settings, check
from face_eval.cleaning.faults import NONE, cleaned_labels
from face_eval.cleaning.people import People, common_part, take_away
from face_eval.cleaning.thresholds import FEWEST_TO_MEASURE, Strangers
from face_eval.usual_thresholds import usual_matcher
from face_io.calls import option
from face_io.errors import InputError, first_few
from face_io.lists.list_files import write_list
from face_io.lists.listing import Listing
from face_io.text.tables import open_table, path_cell, write_rows
from face_io.writing.ownership import Layout, check_free
from face_io.writing.staging import staged
from facecaffe.recognition.cleaning import account
from facecaffe.recognition.cleaning.overruling import read_overruled
from facecaffe.recognition.cleaning.page import Album, as_html
from facecaffe.recognition.cleaning.pictures import Pictures
from facecaffe.recognition.cleaning.results import CleanedFaces, Finding
from facecaffe.recognition.cleaning.sets import Extractor, GivenSet, ReadSet

_TABLE = ".findings.csv"
_PAGE = ".review.html"
_KINDS_OF_CHECK = {
    "labels": (kinds.WRONG_LABEL, kinds.MIXED_FOLDER, kinds.SHARED_PICTURE),
    "duplicates": (kinds.DUPLICATE,),
    "names": (kinds.TWO_NAMES,),
}


class Choices(NamedTuple):
    """The options of facecaffe.clean_faces that say what is a fault, and what is done about it."""

    far: float
    wrong_below: float | None
    skip: Sequence[str]
    relabel: bool
    overrule: Sequence[Path]


def clean(
    given: GivenSet,
    given_tests: Sequence[GivenSet],
    extractor: Extractor,
    choices: Choices,
    out: Path,
    force: bool,
) -> CleanedFaces:
    """Whatever can be refused is refused before the long work of extraction."""
    layout = Layout(beside=[_TABLE, _PAGE] if given.table else [".names.txt", _TABLE, _PAGE])
    check_free(out, force, layout)
    overruled = read_overruled(choices.overrule, given.listing)
    origin = extractor.common_origin([given, *given_tests])
    tests = [extractor.read(test) for test in given_tests]
    faces = extractor.read(given)
    checked, notes = _check(faces, tests, origin, choices)

    skipped = {kind for name in choices.skip for kind in _KINDS_OF_CHECK[name]}
    faults = [fault for fault in checked.faults if fault.kind not in skipped]
    is_overruled = [overruled.covers(fault, faces.listing) for fault in faults]
    idle = overruled.idle(faults, faces.listing)
    if idle:
        notes.append(
            f"Warning: {len(idle):,} of the overruled have no such finding now: {first_few(idle)}. "
            "A name overrules only `two names` and `in a test set`; other findings need paths."
        )
    upheld = [fault for fault, is_rejected in zip(faults, is_overruled) if not is_rejected]
    labels = cleaned_labels(faces.listing.labels, upheld, choices.relabel)
    rows = np.flatnonzero(labels != NONE)
    if not len(rows):
        raise InputError(f"no image is left for {out}: everybody in {given.source} is tested too")
    kept = replace(faces.listing, labels=labels).select(rows).relabelled()

    findings = [
        *account.findings_of(faults, is_overruled, faces, tests, choices.relabel),
        *account.unreadable_findings(given.listing, faces),
    ]
    cleaned = CleanedFaces(
        path=out,
        root=kept.root,
        images=len(rows),
        people=kept.people_count,
        images_read=len(given.listing.paths),
        people_read=given.listing.people_count,
        table=out.with_name(out.name + _TABLE),
        page=out.with_name(out.name + _PAGE),
        counts=account.counts_of(findings, len(given.listing.paths) - len(rows)),
        wrong_below=checked.wrong_below,
        same_above=checked.same_above,
        tested_above=checked.tested_above,
        thresholds=account.thresholds_text(checked, tests),
        findings=findings,
        notes=[*passed_over_notes(given.listing.passed_over), *notes],
    )
    album = Album(faces.listing, checked.sound.labels)
    page = as_html(cleaned, faults, album, [Album(t.listing, t.listing.labels) for t in tests])

    with staged(out, force, layout, facts=root_fact(kept.root)) as new:
        _write_kept(new, given, faces.places[rows], kept)
        _write_findings(new.with_name(new.name + _TABLE), findings)
        new.with_name(new.name + _PAGE).write_text(page, encoding="utf-8", errors="replace")
    return cleaned


def _check(
    faces: ReadSet, tests: Sequence[ReadSet], origin: Mapping[str, Any], choices: Choices
) -> tuple[Checked, list[str]]:
    """The faults, and notes on all that happened so far. It changes the sets' vectors."""
    _require_comparable(faces, tests)
    notes = list(faces.notes)
    for test in tests:
        remarks = [*passed_over_notes(test.listing.passed_over), *test.notes]
        notes += [f"{test.source}: {remark}" for remark in remarks]

    count = faces.listing.people_count
    matcher = usual_matcher(origin)
    strangers = None
    if count < FEWEST_TO_MEASURE and matcher:
        fars, thresholds, _ = matcher.rates.T
        strangers = Strangers.through(fars.tolist(), thresholds.tolist())
    else:
        # What all faces share would make everybody alike, with some models all but equal.
        common = common_part(faces.vectors, faces.listing.labels)
        for one in (faces, *tests):
            take_away(common, one.vectors)
        if count < FEWEST_TO_MEASURE:
            notes.append(f"Warning: thresholds from only {count} people are rough. Check the page.")

    pictures = Pictures(faces.listing)
    settings = Settings(choices.far, choices.wrong_below, strangers)
    checked = check(
        _people(faces), list(map(_people, tests)), pictures.likeness, settings, pictures.area
    )
    if pictures.unreadable:
        notes.append(
            f"{len(pictures.unreadable):,} images that may be copies cannot be read under "
            f"{faces.listing.root}, so they count as copies only if their features are equal: "
            f"{first_few(pictures.unreadable.entries(), 3)}. If they are elsewhere, give "
            f"{option('root')}."
        )
    return checked, [*notes, *account.model_notes(checked)]


def _require_comparable(faces: ReadSet, tests: Sequence[ReadSet]) -> None:
    if faces.listing.people_count < 2:
        raise InputError(f"{faces.source} has readable images of only one person, and needs two")
    width = faces.vectors.shape[1]
    for test in tests:
        if test.vectors.shape[1] != width:
            raise InputError(
                f"the features of {test.source} have {test.vectors.shape[1]} dimensions, but those "
                f"of {faces.source} have {width}. Use one model for all the sets."
            )


def _people(faces: ReadSet) -> People:
    return People(faces.vectors, faces.listing.labels, len(faces.listing.names))


def _write_kept(file: Path, given: GivenSet, places: np.ndarray, kept: Listing) -> None:
    """`places` says where each of the kept images is in the source."""
    if not given.table:
        write_list(file, kept)
        return
    people = [kept.names[label] for label in kept.labels]
    write_table_rows(file, given.table, places, people)


def _write_findings(file: Path, findings: Sequence[Finding]) -> None:
    with open_table(file) as table:
        write_rows(table, [Finding._fields])
        for finding in findings:
            other_path = finding.other_path and path_cell(finding.other_path)
            write_rows(
                table, [finding._replace(path=path_cell(finding.path), other_path=other_path)]
            )
