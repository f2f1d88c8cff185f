"""The set to clean and the test sets: who is in them, and a unit vector for each face."""

from __future__ import annotations

import functools
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Callable, Iterable, Mapping, NamedTuple, Sequence

import h5py
import numpy as np

from data_prep.lists.copies import root_of
from face_eval.fusion import fuse
from face_eval.scorers.base import unit_rows
from face_io.calls import option
from face_io.datasets import is_built, open_listing
from face_io.errors import ArgumentError, InputError, MissingFile
from face_io.features import FeatureFile, Features, require_same_origin
from face_io.lists.label_table import LabelTable, is_label_table
from face_io.lists.list_files import images_and_listing, images_under
from face_io.lists.listing import Listing, listing_of
from face_io.lists.lookup import matches
from face_io.packed.pair_file import is_packed_pairs
from face_io.people import folder_people, require_told_apart
from facecaffe.recognition.choice import ModelChoice
from facecaffe.recognition.extraction import Extraction
from facecaffe.recognition.runner import FeatureModel

_ROWS_AT_ONCE = 8192
_MOST_NOTES = 12  # Of one extraction. The table of findings has every unreadable image.


@dataclass(frozen=True)
class GivenSet:
    """A set as the user gave it. `table` has the rows of `listing`, if it was one."""

    source: Path
    listing: Listing
    table: LabelTable | None = None
    stored: FeatureFile | None = None


class ReadSet(NamedTuple):
    """The faces of a set that have features.

    Attributes:
        source: Its file or folder.
        listing: Their paths and people, with the labels of the whole set.
        places: Where each is in the whole set.
        vectors: N x D, of length 1.
        missing: Why each of the other images has none, by its place.
        notes: What else happened to the images.
    """

    source: Path
    listing: Listing
    places: np.ndarray
    vectors: np.ndarray
    missing: dict[int, str]
    notes: list[str]


def source_at(source: Path, root: Path | None, features: Path | None) -> GivenSet:
    """The set to clean, which must say who is who."""
    table = None
    stored = _feature_file(source)
    if stored and features:
        raise ArgumentError(f"{source} is a feature file already. Leave out {option('features')}.")
    if stored:
        people = _people_of(stored.paths, stored.listed_people, source)
        listing = listing_of(source.parent, stored.paths, people)
    elif is_label_table(source):
        whole = LabelTable(source)
        listing = whole.listing(root or source.parent)
        table = whole.listed()
    else:
        listing = open_listing(source, root)
    require_told_apart(listing.names, source)

    if source.is_dir():
        listing = listing.from_root(root or source)
    else:
        listing = replace(listing, root=root or root_of(source, listing.paths))
    return GivenSet(source, listing, table, FeatureFile(features) if features else stored)


def tests_at(sources: Sequence[Path], roots: Sequence[Path]) -> list[GivenSet]:
    """The test sets. `roots` has none, one for all, or one for each."""
    if len(roots) == len(sources):
        return [_test_at(source, root) for source, root in zip(sources, roots)]
    return [_test_at(source, roots[0] if roots else None) for source in sources]


def _test_at(source: Path, root: Path | None) -> GivenSet:
    """An image of which nothing says whom it shows is a person of its own."""
    if is_packed_pairs(source):
        raise InputError(
            f"{source} is a file of packed pairs. Unpack it with import_faces, and give its folder."
        )
    stored = _feature_file(source)
    if stored:
        paths, passed_over, person_of = stored.paths, 0, stored.listed_people
    elif source.is_dir():
        root = source
        paths, passed_over = images_under(source)
        person_of = None
    else:
        paths, passed_over, labelled = images_and_listing(root or source.parent, source)
        person_of = labelled.people_by_path() if labelled else None
    people = _people_of(paths, person_of, source)
    if len(set(people)) == 1:  # One folder of everybody is likelier than a test of one person.
        people = paths
    named = [person or path for person, path in zip(people, paths)]
    listing = listing_of(root or root_of(source, paths), paths, named)
    return GivenSet(source, replace(listing, passed_over=passed_over), stored=stored)


def _feature_file(source: Path) -> FeatureFile | None:
    if not source.exists():
        raise MissingFile(f"{source} does not exist")
    if not is_built(source):
        return None
    if source.is_file():
        with h5py.File(source, "r") as file:
            if "features" in file:
                return FeatureFile(source)
    raise InputError(
        f"{source} is a built set. Give the folder or the list that it was built from."
    )


def _people_of(paths: list[str], person_of: Mapping[str, str] | None, source: Path) -> list[str]:
    if person_of:
        return [person_of[path] for path in paths]
    return folder_people(paths, source)


class _Origin(NamedTuple):
    name: str
    origin: Mapping[str, Any]


class Extractor:
    """Gives sets their vectors, all from one model, which is loaded only if a set needs it.

    `is_named` says that the user named a model, with which feature files must then agree.
    """

    def __init__(
        self, choose: Callable[[], ModelChoice], workers: int | None, is_named: bool
    ) -> None:
        self._choose = choose
        self._workers = workers
        self._is_named = is_named

    @functools.cached_property
    def _model(self) -> FeatureModel:
        return FeatureModel(self._choose(), cores=self._workers)

    def common_origin(self, sets: Sequence[GivenSet]) -> Mapping[str, Any]:
        """What makes the features of all these sets. It raises if they cannot be compared."""
        origins = [_Origin(one.stored.name, one.stored.origin) for one in sets if one.stored]
        if self._is_named or len(origins) < len(sets):
            origins.append(_Origin(str(self._model.choice.weights), self._model.provenance()))
        remedy = f"Use one model for all the sets, and name it with {option('model')}."
        for other in origins[1:]:
            require_same_origin(origins[0], other, remedy, aligner=False)
        return origins[0].origin

    def read(self, given: GivenSet) -> ReadSet:
        if given.stored:
            return _from_file(given, given.stored)
        listing = given.listing
        paths = list(dict.fromkeys(listing.paths))
        extraction = Extraction(self._model, listing.root, paths, False, self._workers)
        row_of = {path: row for row, path in enumerate(paths)}
        vectors, trained = _gathered(extraction, row_of)
        extraction.require_some()

        reasons = extraction.unreadable.reasons
        rows = np.array([-1 if path in reasons else row_of[path] for path in listing.paths])
        notes = [*_trained_notes(trained), *extraction.notes()[:_MOST_NOTES]]
        return _read_set(given, vectors, rows, reasons.__getitem__, notes)


def _from_file(given: GivenSet, stored: FeatureFile) -> ReadSet:
    paths = given.listing.paths
    known = list(dict.fromkeys(stored.paths))
    rows = np.array([found[0] if len(found) == 1 else -1 for found in matches(paths, known)])
    lacking = np.flatnonzero(rows < 0)
    if 2 * len(lacking) > len(paths):
        raise InputError(
            f"{stored.name} lacks {len(lacking):,} of the {len(paths):,} images of {given.source}: "
            f"it has paths like {known[0]}, and not {paths[lacking[0]]}. Extract it from this set."
        )
    row_of = {path: row for row, path in enumerate(known)}
    vectors, trained = _gathered(stored.parts(_ROWS_AT_ONCE), row_of)
    reason = f"it has no features in {stored.name}"
    return _read_set(given, vectors, rows, lambda _: reason, _trained_notes(trained))


def _gathered(parts: Iterable[Features], row_of: Mapping[str, int]) -> tuple[np.ndarray, int]:
    """A vector in each path's row, and the number of images that the model was trained on."""
    vectors = np.zeros((0, 0), np.float32)
    trained = 0
    for part in parts:
        fused = fuse(part, "original" if part.mirror_features is None else "add")
        if not vectors.size:
            vectors = np.zeros((len(row_of), fused.shape[1]), np.float32)
        vectors[[row_of[path] for path in part.paths]] = unit_rows(fused)
        if part.trained_rows is not None:
            trained += int(np.count_nonzero(part.trained_rows))
    return vectors, trained


def _trained_notes(count: int) -> list[str]:
    if not count:
        return []
    return [
        f"Warning: the model was trained on {count:,} of these images, so it may have learnt "
        "their wrong labels. One that was trained on other people finds more."
    ]


def _read_set(
    given: GivenSet,
    vectors: np.ndarray,
    rows: np.ndarray,
    reason_for: Callable[[str], str],
    notes: list[str],
) -> ReadSet:
    """`rows` has each image's row of `vectors`, or -1."""
    listing = given.listing
    places = np.flatnonzero(rows >= 0)
    lacking = np.flatnonzero(rows < 0).tolist()
    missing = {place: reason_for(listing.paths[place]) for place in lacking}
    if not np.array_equal(rows, np.arange(len(vectors))):  # A copy would double the memory.
        vectors = vectors[rows[places]]
    return ReadSet(given.source, listing.select(places), places, vectors, missing, notes)
