"""What extract_features does: a whole folder or one shard of it, to a file, resuming if killed."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

import numpy as np

from face_io.features import Features, write_features
from face_io.lists.list_files import images_and_listing
from face_io.provenance.training_record import folder_code
from face_io.writing.image_folder import aligner_of
from face_io.writing.journal import Journal
from face_io.writing.shards import take_shard
from face_io.writing.staging import Job, check_free, staged
from facecaffe.recognition.choice import ModelChoice
from facecaffe.recognition.extraction import Extraction
from facecaffe.recognition.runner import FeatureModel


def extract_to_file(
    choice: ModelChoice,
    root: Path,
    out: Path,
    listed: Path | None = None,
    shard: tuple[int, int] | None = None,
    workers: int | None = None,
    force: bool = False,
) -> str:
    """Returns what to tell the user."""
    check_free(out, force)
    everything, others, listing = images_and_listing(root, listed)
    people = listing.people_by_path() if listing else None
    paths, tag = take_shard(everything, shard)
    model = FeatureModel(choice)
    extraction = Extraction(model, root, paths, False, workers)
    record = extraction.training.record
    origin = {**extraction.origin(), "aligner": aligner_of(root)}
    origin["folder"] = folder_code(root, everything)  # The same in every shard.
    if tag:
        origin["shard"] = tag

    def from_journal(entry: list[np.ndarray]) -> Features:
        names, first, second, trained = entry
        part = Features(names.tolist(), first, second, listed_people=people, routing=model.routing)
        return replace(part, trained_rows=trained, trained_people=record.people) if record else part

    with staged(out, force, job=Job(origin, root, paths, [choice.model])) as new:
        journal = Journal(new.parent.with_name("journal"))
        done = {path for entry in journal for path in entry[0].tolist()}
        # Unreadable files are tried again, but last, so that the batches are an unbroken run's.
        start = max((index + 1 for index, path in enumerate(paths) if path in done), default=0)
        extraction.paths = [*paths[start:], *(path for path in paths[:start] if path not in done)]
        for part in extraction:
            trained = np.zeros(0) if part.trained_rows is None else part.trained_rows
            mirrored = np.asarray(part.mirror_features)
            journal.append([np.array(part.paths), part.features, mirrored, trained])
        if not done:
            extraction.require_some()
        count, size = write_features(new, map(from_journal, journal), origin, force=True)
    lines = extraction.notes()
    if others:
        lines.append(f"{others:,} files passed over: not images")
    if done:
        lines.append(f"{len(done):,} images were done by an earlier run")
    lines.append(f"{out}: {size}-d features of {count:,} images and their mirror images")
    return "\n".join(lines)
