"""What extract_features does: a whole folder or one shard of it, to a file, resuming if killed."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Iterator, Mapping, Sequence

import numpy as np

from face_io.features import Features, WrittenFeatures, write_features
from face_io.lists.list_files import images_and_listing
from face_io.provenance.training_record import folder_code
from face_io.results import FileResult
from face_io.writing.image_folder import aligner_of
from face_io.writing.job import Job
from face_io.writing.journal import Journal
from face_io.writing.ownership import check_free
from face_io.writing.shards import take_shard
from face_io.writing.staging import scratch_file, staged
from facecaffe.recognition.choice import ModelChoice
from facecaffe.recognition.extraction import Extraction
from facecaffe.recognition.runner import FeatureModel, ModelSetup


@dataclass(frozen=True, repr=False)
class ExtractedFeatures(FileResult):
    """The file that extract_features wrote. Its contents are read when they are first asked for.

    Attributes:
        path: The feature file.
        images: The number of images that have features, N.
        dimensions: The size of one feature, D.
        paths: The N images, as paths within their folder.
        features: N x D, float32. Row i belongs to `paths[i]`.
        mirror_features: The same for the mirror images.
        setup: The blob, the preprocessing, the runtime and the precision that were used.
        unreadable: For each image that has no features, the reason.
    """

    path: Path
    images: int
    dimensions: int
    setup: ModelSetup = field(repr=False)
    unreadable: Mapping[str, str] = field(repr=False)
    _file: WrittenFeatures = field(repr=False)
    notes: Sequence[str] = ()

    @property
    def paths(self) -> list[str]:
        return self._file.paths

    @property
    def features(self) -> np.ndarray:
        return self._file.features

    @property
    def mirror_features(self) -> np.ndarray:
        return self._file.mirror_features


def extract_to_file(
    choice: ModelChoice,
    root: Path,
    out: Path,
    listed: Path | None = None,
    shard: tuple[int, int] | None = None,
    workers: int | None = None,
    force: bool = False,
) -> ExtractedFeatures:
    """Write the features of the images under `root`, or of those that the list `listed` names."""
    check_free(out, force)
    all_paths, other_files, listing = images_and_listing(root, listed)
    people = listing.people_by_path() if listing else None
    paths, shard_tag = take_shard(all_paths, shard)
    model = FeatureModel(choice, cores=workers)
    extraction = Extraction(model, root, paths, strict=False, workers=workers)

    origin = extraction.origin()
    origin["aligner"] = aligner_of(root)
    origin["folder"] = folder_code(root, all_paths)  # It must be the same in every shard.
    if shard_tag:
        origin["shard"] = shard_tag

    # A job may go on with another runtime, except in int8, whose features depend on it.
    settings = origin
    if model.calibration:
        settings = {**origin, "calibration": model.calibration.digest, "runtime": model.runtime}
    with staged(out, force, job=Job(settings, root, paths, [choice.model])) as new:
        journal = Journal(scratch_file(new, "journal"))
        done_earlier = _complete_journal(journal, extraction)
        parts = _journal_parts(journal, extraction, people)
        count, dimensions = write_features(new, parts, origin, force=True)

    notes = extraction.notes()
    if other_files:
        notes.append(f"{other_files:,} files passed over: not images")
    if done_earlier:
        notes.append(f"{done_earlier:,} images were done by an earlier run")
    unreadable = extraction.unreadable.reasons
    file = WrittenFeatures(out)
    return ExtractedFeatures(out, count, dimensions, model.setup, unreadable, file, notes)


def _complete_journal(journal: Journal, extraction: Extraction) -> int:
    """Extract what the journal lacks. Returns the number of images that it had already.

    Each entry has four arrays: paths, features, mirror features, and which rows were trained on.
    """
    done: set[str] = set()
    for paths, *_ in journal:
        done.update(paths.tolist())
    for part in extraction.parts_of(_still_to_do(extraction.paths, done)):
        trained_rows = np.zeros(0) if part.trained_rows is None else part.trained_rows
        mirror_features = np.asarray(part.mirror_features)
        journal.append([np.array(part.paths), part.features, mirror_features, trained_rows])
    if not done:
        extraction.require_some()
    return len(done)


def _still_to_do(paths: Sequence[str], done: set[str]) -> list[str]:
    """Unreadable files are tried again, but last, so that the batches are an unbroken run's."""
    reached = 0
    for index, path in enumerate(paths):
        if path in done:
            reached = index + 1
    skipped = [path for path in paths[:reached] if path not in done]
    return [*paths[reached:], *skipped]


def _journal_parts(
    journal: Journal, extraction: Extraction, people: Mapping[str, str] | None
) -> Iterator[Features]:
    record = extraction.training_record
    routing = extraction.model.routing
    for paths, features, mirror_features, trained_rows in journal:
        part = Features(
            paths.tolist(), features, mirror_features, listed_people=people, routing=routing
        )
        if record:
            part = replace(part, trained_rows=trained_rows, trained_people=record.people)
        yield part
