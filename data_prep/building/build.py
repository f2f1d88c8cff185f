"""From image files to a shuffled, densely labelled training set, in any face set format."""

from __future__ import annotations

import array
import zlib
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path
from typing import Sequence

import numpy as np

from caffe.proto import caffe_pb2
from data_prep.building.parts import LeakWatch, divide
from data_prep.building.results import BuiltFaces
from data_prep.building.settings import BuildSettings
from data_prep.building.source_images import SourceImages
from data_prep.lists.people import passed_over_notes
from face_io import calls
from face_io.calls import option
from face_io.datasets.base import MEAN, NAMES, SKIPPED, FaceWriter, companion
from face_io.errors import InputError, first_few
from face_io.placing.sizing import cropping_note, is_cropped
from face_io.text.lines import write_lines
from face_io.writing.job import Job
from face_io.writing.ownership import check_free
from face_io.writing.staging import staged


def build(settings: BuildSettings, writer_type: type[FaceWriter]) -> BuiltFaces:
    """Write a training set, and a validation set if asked. A stopped build resumes."""
    outputs = settings.outputs()
    for output in outputs:
        check_free(output, settings.force, writer_type.layout)
    _reuse_memory_in_a_command()
    source = SourceImages(settings)
    job = _job(source, settings)

    with ExitStack() as stack:
        stand_ins = [
            stack.enter_context(staged(output, settings.force, writer_type.layout, job))
            for output in outputs
        ]
        division = divide(source, settings)
        leak_watch = LeakWatch(source, division, settings)
        sets = [_NewSet(source, outputs[0], leak_watch)]
        if settings.val:
            sets.append(_NewSet(source, settings.val))
        for new_set, stand_in, indices in zip(sets, stand_ins, division.parts):
            new_set.write(indices, writer_type, stand_in)
        write_lines(companion(stand_ins[0], SKIPPED), source.unreadable.entries())

    built = _result(source, sets, division.left_out)
    notes = _notes(built)
    if is_cropped(source.provenance.size or (), built.shape[1:]):
        notes.append(cropping_note("Images"))
    return replace(built, notes=notes + leak_watch.overlaps.lines())


def _reuse_memory_in_a_command() -> None:
    """This spares six page faults in seven. It cannot be undone, so Python callers go without."""
    if not calls.current().in_python:
        from face_io.models.extras import reuse_freed_memory

        reuse_freed_memory()


def _job(source: SourceImages, settings: BuildSettings) -> Job:
    """What must be the same for a later run to take up this one's work."""
    decided = (replace(settings, force=False), zlib.crc32(source.labels.tobytes()))
    return Job(decided, source.listing.root, source.listing.paths)


class _NewSet:
    """One output, and the account of what has been written to it."""

    def __init__(self, source: SourceImages, path: Path, watch: LeakWatch | None = None) -> None:
        self.path = path
        self.resumed = 0
        self._source = source
        self._watch = watch
        self._pixel_sum = np.zeros(source.shape)
        self._fingerprints = array.array("Q")

    @property
    def images(self) -> int:
        return len(self._fingerprints)

    def write(self, indices: np.ndarray, writer_type: type[FaceWriter], stand_in: Path) -> None:
        """Write those images to `stand_in`, with the people's names and the mean image."""
        with closing(writer_type(stand_in, self.path)) as writer:
            done = self._take_up_earlier_run(indices, writer)
            self._append(indices[done:], writer)
            if not self.images:
                raise self._nothing_written(tried=len(indices))
            writer.finish(np.array(self._fingerprints, np.uint64), self._source.provenance)
        write_lines(companion(stand_in, NAMES), self._source.names)
        companion(stand_in, MEAN).write_bytes(_mean_file(self._pixel_sum / self.images))

    def _take_up_earlier_run(self, indices: np.ndarray, writer: FaceWriter) -> int:
        """Count what a stopped run has stored, and return how many of `indices` it got through."""
        paths = self._source.listing.paths
        done = 0
        for record in writer.written():
            # An LMDB keeps only the start of a long path. The images between two stored ones were
            # unreadable, and are tried again to learn why.
            while not paths[indices[done]].startswith(record.path):
                self._source.check_readable(indices[done])
                done += 1
            self._count([self._source.fingerprint(indices[done])], record.planes)
            done += 1
        self.resumed = self.images
        return done

    def _append(self, indices: np.ndarray, writer: FaceWriter) -> None:
        with closing(self._source.chunks(indices, str(self.path))) as chunks:
            for records, pixel_sum in chunks:
                if records:
                    writer.append(records)
                    self._count([record.fingerprint for record in records], pixel_sum)

    def _count(self, fingerprints: Sequence[int], pixel_sum: np.ndarray) -> None:
        if self._watch:
            self._watch.check(fingerprints)
        self._fingerprints.extend(fingerprints)
        self._pixel_sum += pixel_sum

    def _nothing_written(self, tried: int) -> InputError:
        if not tried:
            return InputError(
                f"no image is left for {self.path}: it takes only people who keep an image for "
                f"training. Leave out {option('val')}, or add images."
            )
        reasons = first_few(self._source.unreadable.entries(), 3)
        return InputError(
            f"none of the images for {self.path} can be read under {self._source.listing.root}: "
            f"{reasons}. Both lists must start at that root. To split a jittered folder, give "
            f"{option('val')} alone."
        )


def _mean_file(mean: np.ndarray) -> bytes:
    """The content of a mean.binaryproto, for a mean of channels x height x width."""
    channels, height, width = mean.shape
    blob = caffe_pb2.BlobProto(num=1, channels=channels, height=height, width=width)
    blob.data.extend(mean.ravel().tolist())
    return blob.SerializeToString()


def _result(source: SourceImages, sets: Sequence[_NewSet], left_out: int) -> BuiltFaces:
    training = sets[0]
    validation = sets[1] if len(sets) > 1 else None
    return BuiltFaces(
        path=training.path,
        images=training.images,
        people=len(source.names),
        shape=source.shape,
        val=validation.path if validation else None,
        val_images=validation.images if validation else 0,
        names=source.names,
        unreadable=dict(sorted(source.unreadable.reasons.items())),
        people_dropped=source.people_dropped,
        left_out=left_out,
        resumed=sum(new_set.resumed for new_set in sets),
        passed_over=source.listing.passed_over,
    )


def _notes(built: BuiltFaces) -> list[str]:
    notes = []
    if built.unreadable:
        listed = companion(built.path, SKIPPED)
        notes.append(f"{len(built.unreadable):,} unreadable images skipped, listed in {listed}")
    if built.people_dropped:
        notes.append(f"{built.people_dropped:,} people dropped, for lack of a readable image")
    if built.left_out:
        notes.append(
            f"{built.left_out:,} images left out: copies of validation images, or of people who "
            "are not trained on"
        )
    if built.resumed:
        notes.append(f"{built.resumed:,} images were done by an earlier run")
    return notes + passed_over_notes(built.passed_over)
