"""insightface's training sets: a train.rec of encoded faces, each labelled with its person.

Most also have records without an image. The one with the id 0 has the id that follows the last
image's, and each of the others a person's range of ids. Those ranges are float32, and so are wrong
past 2^24 images, as in Glint360K. Only each image's own label is trusted, as in their training.
"""

from __future__ import annotations

import itertools
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Iterator, Sequence

import numpy as np

from data_prep.importers.entries import Entries, Entry, ImportedFace, PublicSet, Skip
from data_prep.importers.insightface_sides import count_indexed, names_in_list, read_property
from data_prep.importers.unpacking import Unpacking
from face_io.errors import InputError
from face_io.lists.listing import LARGEST_LABEL
from face_io.packed.recordio import Record, read_records, require_whole_end
from face_io.packed.sample import SAMPLE_SIZE, decoded_sample
from face_io.parallel import map_chunks
from face_io.pixels.headers import ending_of
from face_io.pixels.images import UnreadableImage

_RECORDS_PER_CHUNK = 64


def read_insightface(
    source: Path, images: Path, swap_colors: bool | None, force: bool
) -> PublicSet:
    """`source` is a .rec file, or the folder of a train.rec. Images go to PERSON/NUMBER.jpg."""
    file = source / "train.rec" if source.is_dir() else source
    if file.suffix in (".idx", ".lst"):
        file = file.with_suffix(".rec")
    importer = _Importer(file, images, swap_colors, force)
    return PublicSet(images, ["rec_label", "rec_id"], importer.entries(), importer.notes)


def _label_of(record: Record) -> int | None:
    label = record.labels[0]
    return int(label) if label.is_integer() and 0 <= label <= LARGEST_LABEL else None


def _is_range(record: Record) -> bool:
    """face2rec2 labels an image with its person and a 0 or a 1, so an empty one is no range."""
    if record.content or len(record.labels) < 2:
        return False
    start, end = record.labels
    return 0 < start <= end and end > 1


@dataclass
class _Tally:
    """What the records have shown so far."""

    images: int = 0  # Also those that are skipped.
    ranges: int = 0
    end_of_images: float | None = None  # By the record with the id 0.
    labels: set[float] = field(default_factory=set)


class _Importer:
    """All that can be refused is refused on making one, before any image is written."""

    def __init__(self, file: Path, images: Path, swap_colors: bool | None, force: bool) -> None:
        self._file = file
        self._tally = _Tally()
        self.notes: list[str] = []
        with closing(read_records(file)) as records:
            with_images = (record for record in records if record.content)
            first_records = list(itertools.islice(with_images, SAMPLE_SIZE))
        require_whole_end(file)
        self._indexed = count_indexed(file)
        # A folder has one `property`, which says nothing of a val.rec there.
        self._property = read_property(file.parent) if file.stem == "train" else None

        list_file = file.with_suffix(".lst")
        sample = decoded_sample(record.content for record in first_records)
        self._unpacking = Unpacking([file, list_file], sample, images, swap_colors, force)
        self.notes += self._unpacking.notes
        self._names = self._read_names(list_file, first_records) if list_file.is_file() else {}

    def _read_names(self, list_file: Path, sample: Sequence[Record]) -> dict[int, str]:
        labels = {record.id: _label_of(record) for record in sample}
        known = {own_id: label for own_id, label in labels.items() if label is not None}
        try:
            names = names_in_list(list_file, known)
        except InputError as error:
            self.notes.append(f"People are named by their labels, since {error}")
            return {}
        self.notes.append(f"People are named by their folders in {list_file}")
        return names

    def entries(self) -> Entries:
        with self._unpacking.folder:
            self._unpacking.begin()
            chunks = map_chunks(self._unpack, self._named_images(), _RECORDS_PER_CHUNK, "Unpacking")
            for entries in chunks:
                yield from entries
            self._unpacking.folder.finish()
        self.notes += self._count_notes()

    def _named_images(self) -> Iterator[tuple[Record, str | None]]:
        """Each record that is not a range, with its person if its label is one."""
        tally = self._tally
        has_list = bool(self._names)
        for record in read_records(self._file):
            if _is_range(record):
                tally.ranges += 1
                if record.id == 0 and tally.end_of_images is None:
                    tally.end_of_images = record.labels[0]
                continue
            tally.images += 1
            label = _label_of(record)
            if label is None:
                yield record, None
                continue
            tally.labels.add(label)
            if label not in self._names:
                # The zeros keep the labels' order. A list's own names may be numbers too.
                self._names[label] = f"unlisted-{label}" if has_list else f"{label:08d}"
            yield record, self._names[label]

    def _unpack(self, chunk: Sequence[tuple[Record, str | None]]) -> list[Entry]:
        return [self._entry(record, person) for record, person in chunk]

    def _entry(self, record: Record, person: str | None) -> Entry:
        place = f"{self._file}, record {record.number}"
        if person is None:
            return Skip(place, "its label is not a person's number")
        ending = ending_of(record.content)
        if ending is None:
            return Skip(place, "it holds no encoded image")
        path = f"{person}/{record.number}{ending}"
        try:
            self._unpacking.write(path, record.content, place)
        except UnreadableImage as error:
            return Skip(place, error.reason)
        return ImportedFace(path, person, [_label_of(record), record.id])

    def _count_notes(self) -> list[str]:
        """An account of the records, and a warning for each stated count that it does not meet."""
        tally = self._tally
        total = tally.images + tally.ranges
        notes = []
        if tally.ranges:
            notes.append(f"{tally.ranges:,} of the {total:,} records are an index, with no image")

        def compare(source: str, stated: int | None, found: int, kind: str) -> None:
            if stated is not None and stated != found:
                notes.append(
                    f"Warning: {source} counts {stated:,} {kind}, but {self._file} has {found:,}"
                )

        compare("the .idx file", self._indexed, total, "records")
        if self._property:
            compare("the file `property`", self._property.people, len(tally.labels), "people")
            compare("the file `property`", self._property.images, tally.images, "images")
        end = tally.end_of_images
        if end is not None and np.isfinite(end) and np.float32(tally.images + 1) != end:
            compare("the record with the id 0", int(end) - 1, tally.images, "images")
        return notes
