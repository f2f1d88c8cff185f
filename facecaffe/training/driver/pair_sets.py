"""The sets on which a run is verified: the pairs in a file, or pairs drawn from labelled faces."""

from __future__ import annotations

import hashlib
import math
import tempfile
from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Iterator, Protocol, Sequence

import numpy as np

from face_eval.verification.drawing import write_random_pairs
from face_eval.verification.pairs import Pairs, read_pairs
from face_io.datasets import is_built, open_faces
from face_io.datasets.base import FaceSet
from face_io.datasets.contents import people_in
from face_io.datasets.held_out import PartOfSet
from face_io.digests import digest
from face_io.errors import InputError, MissingFile, first_few
from face_io.features import Features
from face_io.lists.listing import indices_by_label
from face_io.packed.pair_file import is_packed_pairs
from face_io.pixels.images import describe_shape
from face_io.pixels.unreadable import UnreadableImages
from face_io.provenance.fingerprints import as_array, pixel_fingerprint
from face_io.provenance.training_record import TrainingRecord
from face_io.writing.copy_names import original_name
from face_io.writing.ownership import recorded_facts
from facecaffe.recognition.extraction import extract_packed, extract_with, locate_pairs
from facecaffe.recognition.mirrors import run_with_mirrors
from facecaffe.recognition.model_training import known_training
from facecaffe.recognition.net_input import is_stretched
from facecaffe.recognition.runner import FeatureModel

# A check on drawn pairs costs about as much as training on 1,300 faces, however large the set.
MOST_FACES = 2000
_MOST_PEOPLE = 500
_PAIRS_OF_EACH_KIND = 3000
_MOST_BYTES = 512 << 20
_MOST_PIXELS_IN_A_FACE = 1 << 20
_BATCH = 32
_STRETCHED = "Warning: its faces lack the net's proportions. Are they aligned for this model?"


class PairSet(Protocol):
    """Pairs, with their faces.

    Attributes:
        name: What the log and the record call it.
        pairs: The pairs.
        measure: A text that is equal only for the same pairs.
        people: The names of its people, as far as they are known.
        notes: What was left out or resized. Some are known only once it has been run.
    """

    name: str
    pairs: Pairs
    measure: str
    people: Sequence[str] | None
    notes: Sequence[str]

    def features(self, model: FeatureModel) -> Features:
        """Return the features of its faces, with what the model's weights say that it has seen."""


class FilePairs:
    """All the pairs in a file, whose faces are read at each check just as lfw_eval reads them."""

    def __init__(self, pairs: Pairs, file: Path, images: Path) -> None:
        """`images` is their folder. A file such as lfw.bin holds its own, and does not use it."""
        self.name = str(file)
        self.pairs = pairs
        self.measure = f"accuracy on the pairs {digest(file)}"
        self.people: Sequence[str] | None = pairs.names
        self.notes: Sequence[str] = ()
        self._images = images
        self._paths = [] if pairs.packed else locate_pairs(images, [pairs])

    def features(self, model: FeatureModel) -> Features:
        if self.pairs.packed:
            features, notes = extract_packed(model, self.pairs, workers=1)
            notes += self.pairs.packed.notes()
        else:
            features, notes = extract_with(model, self._images, self._paths, workers=1)
        _, *self.notes = notes  # The first says only how the model ran.
        return features


@dataclass
class SampledPairs:
    """Drawn pairs, whose faces are kept. `faces` and `fingerprints` follow `pairs.images`."""

    name: str
    pairs: Pairs
    measure: str
    faces: Sequence[np.ndarray]
    fingerprints: np.ndarray  # N x 2: of each face's file where that is known, and of its pixels.
    folder: str  # The `folder_code` of the files.
    people: Sequence[str] | None
    left_out: Sequence[str]
    notes: Sequence[str] = ()

    def features(self, model: FeatureModel) -> Features:
        self.notes = self.left_out
        if not model.preprocessing.patch and is_stretched(self.faces[0].shape[:2], model.shape):
            self.notes = [*self.left_out, _STRETCHED]
        parts = []
        for start in range(0, len(self.faces), _BATCH):
            batch = slice(start, start + _BATCH)
            [sides] = run_with_mirrors(model, self.faces[batch], [model.blob])
            parts.append(Features(self.pairs.images[batch], sides.original, sides.mirrored))
        record, doubt = known_training(model.choice.weights)
        origin = {"folder": self.folder, "training_unknown": doubt}
        features = replace(Features.join(parts), origin=origin)
        if not record:
            return features
        trained_rows = np.asarray(record.has_images(self.fingerprints).any(axis=1))
        return replace(features, trained_rows=trained_rows, trained_people=record.people)


def open_set(named: Path) -> PairSet:
    """Open labelled faces, a pairs file or a list. FILE:FOLDER says where a file's paths start."""
    file, folder = _file_and_folder(named)
    if file.is_dir() or is_built(file):
        return draw_pairs(open_faces(file), str(file))
    folder = folder or Path(recorded_facts(file).get("root", file.parent))
    remedy = f"If its paths do not start in {folder}, give it as {file}:FOLDER."
    try:
        pairs = read_pairs(file)
    except InputError as as_pairs:
        if is_packed_pairs(file):
            raise
        try:
            faces = open_faces(file, folder)
        except InputError as as_list:
            raise InputError(
                f"{file} cannot be used. As a list: {_sentence(as_list)} {remedy} "
                f"As a pairs file: {as_pairs}"
            ) from None
        return draw_pairs(faces, str(file))
    try:
        return FilePairs(pairs, file, folder)
    except InputError as error:
        raise InputError(f"{_sentence(error)} {remedy}") from None


def _sentence(error: Exception) -> str:
    return f"{str(error).rstrip('.')}."


def _file_and_folder(named: Path) -> tuple[Path, Path | None]:
    if named.exists():
        return named, None
    text = str(named)
    colons = [place for place, letter in enumerate(text) if letter == ":"]
    for place in colons:
        file = Path(text[:place])
        if file.is_file():
            folder = Path(text[place + 1 :]).expanduser()  # No shell expands a ~ after a colon.
            if not folder.is_dir():
                raise MissingFile(f"{named}: there is no folder {folder}")
            return file, folder
    raise MissingFile(f"{named} does not exist. Give labelled faces, or PAIRS_FILE:FOLDER.")


def draw_pairs(faces: FaceSet, name: str, trained: TrainingRecord | None = None) -> SampledPairs:
    """Draw pairs from a sample of the faces. The same set always gives the same pairs.

    Copies of images that are in `trained` are left out, where otherwise they would be an overlap.
    """
    if faces.labels.ndim > 1:
        raise InputError(f"{name} has keypoints, and no people to verify")
    sample = _Sample(faces, trained)
    labels = faces.labels[sample.rows]
    try:
        pairs = _random_pairs(labels)
    except InputError as error:
        left_out = "".join(f" {note}." for note in sample.notes())
        raise InputError(f"cannot verify on {name}: {error}{left_out}") from None

    used = [int(Path(image).stem) for image in pairs.images]
    rows = np.array(sample.rows)[used]
    fingerprints = np.array([sample.fingerprints[index] for index in used])
    content = fingerprints[:, 1].tobytes() + pairs.members.astype("<i8").tobytes()
    # Their rows keep the names apart, where a set has a path twice or has none.
    images = [f"{sample.paths[row]} #{row}" for row in rows]
    return SampledPairs(
        name=name,
        pairs=replace(pairs, file=None, images=images, listed_names=pairs.names),
        measure=f"accuracy on the pairs {hashlib.sha256(content).hexdigest()}",
        faces=[sample.images[index] for index in used],
        fingerprints=fingerprints,
        folder=faces.provenance.folder,
        people=sorted(people_in(PartOfSet(faces, rows), fewest=1)),
        left_out=sample.notes(),
    )


def _random_pairs(labels: np.ndarray) -> Pairs:
    """Return the pairs and folds that make_pairs would. Image i is called LABEL/i.png."""
    names = [f"person{int(label)}/{index}.png" for index, label in enumerate(labels)]
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "pairs.txt")
        write_random_pairs(file, names, labels, _PAIRS_OF_EACH_KIND, seed=0)
        return read_pairs(file)


class _Sample:
    """Up to MOST_FACES different images of a set, spread evenly over its people."""

    def __init__(self, faces: FaceSet, trained: TrainingRecord | None) -> None:
        if math.prod(faces.shape[1:]) > _MOST_PIXELS_IN_A_FACE:
            raise InputError(
                f"{faces.source} has images of {describe_shape(faces.shape)}, which are no aligned "
                "faces. Run align_faces on them."
            )
        self.paths = faces.paths if faces.has_paths else ["row"] * len(faces)
        self.rows: list[int] = []
        self.images: list[np.ndarray] = []
        self.fingerprints: list[np.ndarray] = []
        self._unreadable = UnreadableImages()
        self._left_out: Counter[str] = Counter()
        self._read(faces, trained)

    def _read(self, faces: FaceSet, trained: TrainingRecord | None) -> None:
        most = min(MOST_FACES, _MOST_BYTES // math.prod(faces.shape))
        of_files = faces.file_fingerprints()
        seen: set[object] = set()
        for row in _in_turns(faces.labels):
            if len(self.rows) == most:
                return
            image = self._unreadable.attempt(self.paths[row], faces.image, row)
            if image is None:
                continue
            of_pixels = pixel_fingerprint(image)
            fingerprints = as_array([of_pixels if of_files is None else of_files[row], of_pixels])
            likenesses = {of_pixels, original_name(self.paths[row]) if faces.has_paths else row}
            if likenesses & seen:  # A copy would make too easy a pair.
                self._left_out["repeats and jittered copies"] += 1
            elif trained and trained.has_images(fingerprints).any():
                self._left_out["images that are trained on under another name"] += 1
            else:
                seen |= likenesses
                self.rows.append(row)
                self.images.append(image)
                self.fingerprints.append(fingerprints)

    def notes(self) -> list[str]:
        notes = [f"{count:,} {what} were left out" for what, count in self._left_out.items()]
        if self._unreadable:
            examples = first_few(self._unreadable.entries(), 3)
            notes.append(f"{len(self._unreadable):,} unreadable images were left out: {examples}")
        return notes


def _in_turns(labels: np.ndarray) -> Iterator[int]:
    """Yield a row of each of some people, then a second of each, and so on."""
    # Unlike a Generator's, a RandomState's numbers stay the same in every release of NumPy.
    random = np.random.RandomState(0)
    people = indices_by_label(labels)
    people = [people[index] for index in random.permutation(len(people))]
    people.sort(key=lambda own: len(own) < 2)  # Only those with two images give both kinds of pair.
    people = [random.permutation(own) for own in people[:_MOST_PEOPLE]]
    for turn in range(max(map(len, people))):
        people = [own for own in people if turn < len(own)]
        yield from (int(own[turn]) for own in people)
