"""A balanced copy of a tree of faces, in which small classes are filled up with jittered images."""

from __future__ import annotations

import itertools
from collections import Counter
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Mapping, NamedTuple, Sequence

import numpy as np

from face_io.datasets import open_listing
from face_io.digests import origin_of
from face_io.lists.folders import list_folder
from face_io.lists.list_files import LIST, write_list
from face_io.lists.listing import Listing, indices_by_label
from face_io.parallel import map_chunks
from face_io.pixels import images
from face_io.pixels.unreadable import UnreadableImages
from face_io.placing.jitter import Jitter
from face_io.results import Result
from face_io.text.lines import write_lines
from face_io.writing.copy_names import copy_name
from face_io.writing.image_folder import aligner_of
from face_io.writing.output_folder import OutputFolder

_SKIPPED_FILE = "skipped.txt"


@dataclass(frozen=True, repr=False)
class JitteredFaces(Result):
    """What jitter_faces wrote.

    Attributes:
        folder: The balanced copy.
        images: The number of images in it, jittered copies included.
        people: The number of people in it.
        copies: The number of jittered copies.
        left_out: The number of images left out of large classes.
        unreadable: The number of images that could not be read. skipped.txt names them.
        list_file: The list of the folder's images, with their labels.
        removal_notes: Those of the notes that tell of images removed since their input had gone.
    """

    folder: Path
    images: int
    people: int
    copies: int
    left_out: int
    unreadable: int
    list_file: Path
    removal_notes: Sequence[str] = field(repr=False)
    notes: Sequence[str] = ()


class _Person(NamedTuple):
    label: int
    indices: np.ndarray  # Of the person's images in the listing.
    # Which images are taken, and how they are jittered, follows from all of the person's, so
    # the files share one origin.
    origin: str


def jitter_faces(
    root: Path,
    out: Path,
    span: Sequence[int],
    jitter: Jitter,
    listed: Path | None = None,
    seed: int = 0,
    force: bool = False,
) -> JitteredFaces:
    """Copy the faces to `out`, with each person's count of images brought into `span`."""
    source = list_folder(root) if listed is None else open_listing(listed, root)
    people = [_person(root, source, indices) for indices in indices_by_label(source.labels)]
    settings = {"span": span, "seed": seed, **asdict(jitter)}
    aligner = aligner_of(root)
    folder = OutputFolder(out, [root], force, "jitter_faces", aligner, source.paths, **settings)
    filler = _Filler(root, source.paths, folder, span, jitter, seed)
    with folder:
        folder.keep({person.origin for person in people})
        paths_by_label = list(map_chunks(filler.fill, people, 1, "Jittering", "person"))
        written = _listing_of_output(source, out, paths_by_label)
        with folder.summaries() as scratch:
            write_list(scratch / LIST, written)
            write_lines(scratch / _SKIPPED_FILE, filler.unreadable.entries())
        folder.finish()
    return _result(folder, source, written, len(filler.unreadable))


def _person(root: Path, listing: Listing, indices: np.ndarray) -> _Person:
    label = int(listing.labels[indices[0]])
    paths = [listing.paths[index] for index in indices]
    return _Person(label, indices, origin_of(root, paths, label))


@dataclass
class _Filler:
    """Writes person by person, so that only readable images count towards the range."""

    root: Path
    paths: Sequence[str]
    folder: OutputFolder
    span: Sequence[int]
    jitter: Jitter
    seed: int
    unreadable: UnreadableImages = field(default_factory=UnreadableImages)

    def fill(self, chunk: Sequence[_Person]) -> list[str]:
        """Write the images of the chunk's one person, and return their paths."""
        (person,) = chunk
        random = np.random.default_rng([self.seed, person.label])
        originals = self._write_originals(person, random)
        copies = self._write_copies(person, originals, random)
        return list(originals) + sorted(copies)

    def _write_originals(
        self, person: _Person, random: np.random.Generator
    ) -> dict[str, np.ndarray]:
        """Take images in random order, up to the range's upper end. Return them by path."""
        shuffled = [self.paths[index] for index in random.permutation(person.indices)]
        originals = {}
        for path in dict.fromkeys(shuffled):  # A list may name an image twice.
            file = self.unreadable.read(self.root, path, gray=None)
            if file is None:
                continue
            originals[path] = file.image
            if not self.folder.has(path):
                self.folder.write(path, file.content, person.origin)
            if len(originals) == self.span[-1]:
                break
        return originals

    def _write_copies(
        self, person: _Person, originals: Mapping[str, np.ndarray], random: np.random.Generator
    ) -> list[str]:
        """Jitter the originals in turn, up to the range's lower end. Return the new paths."""
        missing = max(0, self.span[0] - len(originals))
        last_number: Counter[str] = Counter()
        copies = []
        for path in itertools.islice(itertools.cycle(originals), missing):
            last_number[path] += 1
            while copy_name(path, last_number[path]) in originals:  # The input is jittered itself.
                last_number[path] += 1
            name = copy_name(path, last_number[path])
            copies.append(name)
            # A copy that is there already is drawn too, so that the later ones stay the same.
            image = self.jitter.apply(originals[path], random, flip=True)
            if not self.folder.has(name):
                self.folder.write(name, images.encode_for(name, image), person.origin)
        return copies


def _listing_of_output(source: Listing, out: Path, paths_by_label: Sequence[list[str]]) -> Listing:
    paths = list(itertools.chain.from_iterable(paths_by_label))
    counts = [len(own) for own in paths_by_label]
    labels = np.repeat(np.arange(len(counts)), counts)
    return replace(source, root=out, paths=paths, labels=labels, passed_over=0)


def _result(
    folder: OutputFolder, source: Listing, written: Listing, unreadable: int
) -> JitteredFaces:
    copies = len(set(written.paths).difference(source.paths))
    originals = len(written.paths) - copies
    removal_notes = folder.removal_notes()
    notes = list(removal_notes)
    if unreadable:
        skipped_file = folder.path / _SKIPPED_FILE
        notes.append(f"{unreadable:,} images could not be read; {skipped_file} names them")
    return JitteredFaces(
        folder=folder.path,
        images=len(written.paths),
        people=written.people_count,
        copies=copies,
        left_out=len(source.paths) - originals - unreadable,
        unreadable=unreadable,
        list_file=folder.path / LIST,
        removal_notes=removal_notes,
        notes=notes,
    )
