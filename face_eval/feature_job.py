"""What extract_features does: a whole folder or one shard of it, to a file, resuming if killed."""

from __future__ import annotations

from pathlib import Path

import numpy as np

from face_eval.extraction import Extraction
from face_io.features import Features, write_features
from face_io.models.arguments import ModelChoice
from face_io.models.runner import FeatureModel
from face_io.text.list_files import images_and_listing
from face_io.writing.image_folder import aligner_of
from face_io.writing.journal import Journal
from face_io.writing.shards import take_shard
from face_io.writing.staging import Job, check_free, staged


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
    (paths, tag), model = take_shard(everything, shard), FeatureModel(choice)
    origin = {**model.provenance(), "aligner": aligner_of(root), **({"shard": tag} if tag else {})}
    with staged(out, force, job=Job(origin, root, paths, [choice.model])) as new:
        journal = Journal(new.parent.with_name("journal"))
        done = {path for entry in journal for path in entry[0].tolist()}
        # Unreadable files are tried again, but last, so that the batches are an unbroken run's.
        start = max((index + 1 for index, path in enumerate(paths) if path in done), default=0)
        remaining = [*paths[start:], *(path for path in paths[:start] if path not in done)]
        extraction = Extraction(model, root, remaining, False, workers)
        for part in extraction:
            journal.append([np.array(part.paths), part.features, np.asarray(part.mirror_features)])
        if not done:
            extraction.require_some()
        parts = (
            Features(names.tolist(), first, second, listed_people=people, routing=model.routing)
            for names, first, second in journal
        )
        count, size = write_features(new, parts, origin, force=True)
    lines = extraction.notes() + [f"{others:,} files passed over: not images"] * bool(others)
    lines += [f"{len(done):,} images were done by an earlier run"] * bool(done)
    return "\n".join(
        [*lines, f"{out}: {size}-d features of {count:,} images and their mirror images"]
    )
