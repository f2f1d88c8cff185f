"""Aligns a tree of photos into a folder that resumes, with a row about each photo in a table."""

from __future__ import annotations

from collections import Counter
from pathlib import Path
from typing import Mapping, Sequence

import numpy as np

from data_prep.alignment.aligner import Aligner
from data_prep.alignment.given import read_hints
from data_prep.alignment.results import UNREADABLE, AlignedFaces, PhotoOutcome, table_of
from data_prep.alignment.work import PhotoToAlign, align_photos
from face_io.calls import option
from face_io.digests import digest, origin_of
from face_io.errors import InputError, first_few
from face_io.lists.list_files import LIST, images_and_listing, write_list
from face_io.lists.listing import Listing
from face_io.placing.methods import CENTRE, METHODS
from face_io.text.landmarks import POINT_COLUMNS, Hint, Hints
from face_io.writing.output_folder import OutputFolder
from face_io.writing.shards import take_shard

TABLE = "alignment.csv"


def align_tree(
    aligner: Aligner,
    root: Path,
    out: Path,
    landmarks: Path | None = None,
    listed: Path | None = None,
    workers: int | None = None,
    force: bool = False,
    shard: tuple[int, int] | None = None,
) -> AlignedFaces:
    """Write the face of each photo under `root`, or of each `listed` one, to its path in `out`."""
    all_paths, passed_over, listing = images_and_listing(root, listed)
    hints = None if landmarks is None else _read_landmarks(aligner, landmarks, root, all_paths)
    paths, shard_tag = take_shard(all_paths, shard)
    origins = {path: _origin(root, path, hints) for path in paths}

    description = aligner.note().text
    sources = [root] if landmarks is None else [root, landmarks]
    # The tag changes with the photos, which a rerun must follow, so only the number is a setting.
    part = "" if shard is None else f"{shard[0]}/{shard[1]}"
    folder = OutputFolder(out, sources, force, "align_faces", description, paths, shard=part)
    with folder:
        folder.keep(set(origins.values()))
        done = {path: PhotoOutcome(*folder.note(path)) for path in paths if folder.has(path)}
        done_earlier = len(done)

        remaining = [PhotoToAlign(path, _hint(hints, path)) for path in paths if path not in done]
        for path, outcome, face_file in align_photos(aligner, root, remaining, workers):
            done[path] = outcome
            if face_file is not None:
                folder.write(path, face_file, origins[path], outcome)

        outcomes = {path: done[path] for path in paths}
        _require_a_face(root, outcomes)
        _write_summaries(folder, outcomes, listing)
        folder.finish(
            usual_method=_usual_method(outcomes),
            landmarks=None if landmarks is None else digest(landmarks),
            shard=shard_tag,
        )
    list_file = None if listing is None else out / LIST
    return _result(folder, description, outcomes, done_earlier, passed_over, list_file)


def _read_landmarks(aligner: Aligner, file: Path, root: Path, paths: Sequence[str]) -> Hints:
    hints = read_hints(file, root, paths)
    if aligner.finder is None and np.isnan(hints.values).all():
        raise InputError(
            f"{file} has no points or boxes. Give {option('mtcnn')} to find the faces."
        )
    return hints


def _hint(hints: Hints | None, path: str) -> Hint | None:
    return None if hints is None else hints.get(path)


def _origin(root: Path, path: str, hints: Hints | None) -> str:
    """A face follows from its photo, and from its landmarks or else the JSON file beside it."""
    hint = _hint(hints, path)
    if hint is not None:
        return origin_of(root, [path], hint.values.tobytes())
    return origin_of(root, [path, f"{path}.json", f"{path}.JSON"])


def _require_a_face(root: Path, outcomes: Mapping[str, PhotoOutcome]) -> None:
    if all(outcome.method == UNREADABLE for outcome in outcomes.values()):
        path, first = next(iter(outcomes.items()))
        raise InputError(
            f"none of the {len(outcomes):,} images under {root} can be read:\n"
            f"  {path}: {first.problem}"
        )


def _write_summaries(
    folder: OutputFolder, outcomes: Mapping[str, PhotoOutcome], listing: Listing | None
) -> None:
    folder.write(TABLE, table_of(outcomes))
    if listing is not None:  # The paths alone may not say who is who.
        aligned = np.flatnonzero([folder.has(path) for path in listing.paths])
        with folder.summaries() as scratch:
            write_list(scratch / LIST, listing.select(aligned))


def _count_methods(outcomes: Mapping[str, PhotoOutcome]) -> dict[str, int]:
    """How often each method was used, best method first. Unused ones are left out."""
    counts = Counter(outcome.method for outcome in outcomes.values())
    return {method: counts[method] for method in (*METHODS, UNREADABLE) if counts[method]}


def _usual_method(outcomes: Mapping[str, PhotoOutcome]) -> str:
    counts = _count_methods(outcomes)
    return max(METHODS, key=lambda method: counts.get(method, 0))


def _result(
    folder: OutputFolder,
    description: str,
    outcomes: Mapping[str, PhotoOutcome],
    done_earlier: int,
    passed_over: int,
    list_file: Path | None,
) -> AlignedFaces:
    by_method = _count_methods(outcomes)
    problems = {path: outcome.problem for path, outcome in outcomes.items() if outcome.problem}
    values = np.array([outcome.values for outcome in outcomes.values()], float)
    removal_notes = folder.removal_notes()
    return AlignedFaces(
        folder=folder.path,
        faces=len(outcomes) - by_method.get(UNREADABLE, 0),
        photos=len(outcomes),
        by_method=by_method,
        done_earlier=done_earlier,
        aligner=description,
        table=folder.path / TABLE,
        list_file=list_file,
        passed_over=passed_over,
        removal_notes=removal_notes,
        problems=problems,
        paths=list(outcomes),
        methods=[outcome.method for outcome in outcomes.values()],
        faces_detected=np.array([outcome.faces for outcome in outcomes.values()]),
        points=values[:, : len(POINT_COLUMNS)].reshape(-1, 5, 2),
        boxes=values[:, len(POINT_COLUMNS) :],
        notes=removal_notes + _notes(by_method.get(CENTRE, 0), passed_over, problems),
    )


def _notes(centre_crops: int, passed_over: int, problems: Mapping[str, str]) -> list[str]:
    notes = []
    if centre_crops:
        notes.append(f"{centre_crops:,} faces are centre crops, which are not really aligned")
    if passed_over:
        notes.append(f"{passed_over:,} files were passed over, since they are not images")
    if problems:
        examples = first_few([f"{path} ({problem})" for path, problem in problems.items()], 3)
        notes.append(f"{len(problems):,} files had problems: {examples}")
    return notes
