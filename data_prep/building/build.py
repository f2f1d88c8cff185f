"""From image files to a shuffled, densely labelled training set, in any face set format."""

from __future__ import annotations

import os
import zlib
from contextlib import ExitStack, closing
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Sequence

import numpy as np

from caffe.proto import caffe_pb2
from data_prep.building.settings import BuildSettings
from data_prep.lists.people import merge
from data_prep.lists.splitting import originals, split_by_image
from face_io.datasets import open_listing
from face_io.datasets.base import MEAN, NAMES, SKIPPED, FaceWriter, Provenance, Record, companion
from face_io.errors import InputError, first_few
from face_io.lists.folders import list_folder
from face_io.lists.listing import indices_by_label
from face_io.models.extras import reuse_freed_memory
from face_io.parallel import map_chunks
from face_io.pixels import images
from face_io.provenance.fingerprints import (
    as_array,
    file_fingerprint,
    file_fingerprints,
    fingerprint,
)
from face_io.provenance.overlap import Overlap, Overlaps
from face_io.text.lines import write_lines
from face_io.writing.staging import Job, check_free, staged

_PIXELS_PER_CHUNK = 1 << 21


@dataclass
class BuildReport:
    shape: images.Shape = (0, 0, 0)
    people: int = 0
    counts: dict[Path, int] = field(default_factory=dict)
    unreadable: dict[str, str] = field(default_factory=dict)  # path -> reason
    people_dropped: int = 0
    passed_over: int = 0
    left_out: int = 0
    resumed: int = 0
    overlaps: Overlaps = field(default_factory=Overlaps)

    def unreadable_lines(self) -> list[str]:
        return [f"{path}: {reason}" for path, reason in sorted(self.unreadable.items())]

    def __str__(self) -> str:
        kind = images.describe_shape(self.shape)
        lines = [f"{path}: {count:,} images, {kind}" for path, count in self.counts.items()]
        output = next(iter(self.counts))
        lines.append(f"{self.people:,} people, labelled from 0 as in {companion(output, NAMES)}")
        if self.unreadable:
            listed = companion(output, SKIPPED)
            lines.append(f"{len(self.unreadable):,} unreadable images skipped, listed in {listed}:")
            lines += [f"  {line}" for line in self.unreadable_lines()[:10]]
        if self.people_dropped:
            lines.append(f"{self.people_dropped:,} people dropped, for lack of a readable image")
        if self.left_out:
            lines.append(
                f"{self.left_out:,} images left out: copies of validation images, or of people "
                "who are not trained on"
            )
        if self.resumed:
            lines.append(f"{self.resumed:,} images were done by an earlier run")
        if self.passed_over:
            lines.append(f"{self.passed_over:,} files or rows passed over: not a person's image")
        return "\n".join(lines + self.overlaps.lines())


def build(settings: BuildSettings, writer_type: type[FaceWriter]) -> BuildReport:
    outputs = settings.outputs()
    for path in outputs:
        check_free(path, settings.force, writer_type.layout)
    reuse_freed_memory()
    builder = _Builder(settings)
    listing = builder.listing
    decided = replace(settings, force=False), zlib.crc32(builder.labels.tobytes())
    job = Job(decided, listing.root, listing.paths)
    with ExitStack() as stack:
        stand_ins = [
            stack.enter_context(staged(path, settings.force, writer_type.layout, job))
            for path in outputs
        ]
        for output, stand_in, indices in zip(outputs, stand_ins, builder.split()):
            with closing(writer_type(stand_in, output)) as writer:
                mean = builder.write(indices, writer, output)
            write_lines(companion(stand_in, NAMES), builder.names)
            companion(stand_in, MEAN).write_bytes(_mean_file(mean))
        write_lines(companion(stand_ins[0], SKIPPED), builder.report.unreadable_lines())
    return builder.report


class _Builder:
    def __init__(self, settings: BuildSettings) -> None:
        root, self.settings = settings.root, settings
        listing = open_listing(settings.list, root) if settings.list else list_folder(root)
        self.training_count = len(listing.paths)  # Any images after these are for validation.
        if settings.val_list:
            listing = merge([listing, open_listing(settings.val_list, root)])
        self.listing = listing
        self.report = BuildReport(passed_over=listing.passed_over)
        self.report.overlaps.allowed = settings.allow_overlap
        self.random = np.random.default_rng(settings.seed)

        # Labels are written as the images stream by, so who has a readable image must be known
        # first. That image is the person's anchor: it always goes to the training set.
        people = indices_by_label(listing.labels[: self.training_count])
        chunks = map_chunks(self._find_anchors, people, 64, "Checking", "person")
        self.anchors = np.array([anchor for chunk in chunks for anchor in chunk], int)
        if not len(self.anchors):
            raise InputError(
                f"none of the {len(listing.paths):,} images under {listing.root} can be read: "
                f"{first_few(self.report.unreadable_lines(), 3)}"
            )
        kept = listing.labels[self.anchors]
        self.names = [listing.names[label] for label in kept]
        self.labels = np.where(
            np.isin(listing.labels, kept), np.searchsorted(kept, listing.labels), -1
        )
        self.first_path = listing.paths[self.anchors[0]]
        size = images.read_image(listing.root / self.first_path).shape[:2]
        self.provenance = Provenance.of_images(listing.root, listing.paths, size)
        self.report.shape = self._load(self.anchors[0]).planes.shape
        self.report.people, self.report.people_dropped = len(kept), len(people) - len(kept)

    def _find_anchors(self, people: Sequence[np.ndarray]) -> list[int]:
        found = (next(filter(self._is_readable, indices), None) for indices in people)
        return [index for index in found if index is not None]

    def _is_readable(self, index: int) -> bool:
        path = self.listing.paths[index]
        try:
            images.read_image(os.path.join(self.listing.root, path), gray=True)
        except images.UnreadableImage as error:
            self.report.unreadable[path] = error.reason
            return False
        return True

    def split(self) -> list[np.ndarray]:
        """The images of the training set and of the validation set, in the order to write them."""
        settings, unreadable = self.settings, self.report.unreadable
        usable = np.flatnonzero([path not in unreadable for path in self.listing.paths])
        parts: Sequence[np.ndarray] = [usable]
        if settings.val_list:
            training = usable[usable < self.training_count]
            given = usable[(usable >= self.training_count) & (self.labels[usable] >= 0)]
            self._check_unseen(given, training)
            parts = training, given
        elif settings.val:
            fraction = settings.val_fraction
            parts = split_by_image(self._originals(), usable, self.anchors, fraction, self.random)
        self.report.left_out = len(usable) - sum(map(len, parts))
        return (
            [self.random.permutation(part) for part in parts] if settings.shuffle else list(parts)
        )

    def _originals(self) -> np.ndarray:
        paths = self.listing.paths
        return originals(paths, file_fingerprints(self.listing.root, paths))

    def _check_unseen(self, given: np.ndarray, training: np.ndarray) -> None:
        sources = self._originals()
        seen = [self.listing.paths[n] for n in given[np.isin(sources[given], sources[training])]]
        overlap = Overlap(str(self.settings.val_list), "the training images", seen, len(given))
        remedy = f"Make both lists with `split_list --root {self.listing.root}`"
        self.report.overlaps.add(overlap, remedy)

    def write(self, indices: np.ndarray, writer: FaceWriter, output: Path) -> np.ndarray:
        """Returns the mean image."""
        total = np.zeros(self.report.shape)
        fingerprints = []
        for record in writer.written():
            # Those between two stored images were unreadable, and are only noted again.
            while not self.listing.paths[indices[0]].startswith(record.path):
                self._is_readable(indices[0])
                indices = indices[1:]
            total += record.planes
            fingerprints.append(
                file_fingerprint(self.listing.root / self.listing.paths[indices[0]])
            )
            indices = indices[1:]
        self.report.resumed += len(fingerprints)
        chunk_size = int(np.clip(_PIXELS_PER_CHUNK // total.size, 1, 64))
        for records, pixel_sum in map_chunks(self._load_chunk, indices, chunk_size, str(output)):
            if records:
                writer.append(records)
                total += pixel_sum
                fingerprints += [record.fingerprint for record in records]
        count = len(fingerprints)
        if not count and len(indices):
            reasons = first_few(self.report.unreadable_lines(), 3)
            raise InputError(
                f"none of the images for {output} can be read under {self.listing.root}: "
                f"{reasons}. Both lists must start at that root. To split a jittered folder, "
                "give --val alone."
            )
        if not count:
            raise InputError(
                f"no image is left for {output}: it takes only people who keep an image for "
                "training. Leave out --val, or add images."
            )
        writer.finish(as_array(fingerprints), self.provenance)
        self.report.counts[output] = count
        return total / count

    def _load_chunk(self, indices: Sequence[int]) -> tuple[list[Record], np.ndarray]:
        records = []
        pixel_sum = np.zeros(self.report.shape, np.uint16)  # 64 images cannot overflow it.
        for index in indices:
            try:
                record = self._load(index)
            except images.UnreadableImage as error:
                self.report.unreadable[self.listing.paths[index]] = error.reason
                continue
            if record.planes.shape != self.report.shape:
                raise InputError(
                    f"{record.path} is {images.describe_shape(record.planes.shape)}, but "
                    f"{self.first_path} is {images.describe_shape(self.report.shape)}. "
                    "A batch needs one size: give --resize HEIGHTxWIDTH."
                )
            pixel_sum += record.planes
            records.append(record)
        return records, pixel_sum

    def _load(self, index: int) -> Record:
        settings, path = self.settings, self.listing.paths[index]
        content = images.read_content(os.path.join(self.listing.root, path))
        original = images.decode_image(content, path, settings.gray)
        image = images.resize(original, settings.resize) if settings.resize else original
        encoded = None
        if settings.encoded and image is original and images.decodes_plainly(content, image):
            encoded = content
        elif settings.encoded:
            encoded = images.encode_image(image, lossless=not content.startswith(images.JPEG_START))
        planes = images.planes_of(image)
        return Record(path, int(self.labels[index]), planes, encoded, fingerprint(content))


def _mean_file(mean: np.ndarray) -> bytes:
    channels, height, width = mean.shape
    blob = caffe_pb2.BlobProto(num=1, channels=channels, height=height, width=width)
    blob.data.extend(mean.ravel().tolist())
    return blob.SerializeToString()
