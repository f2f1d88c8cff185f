"""The counts and the notes of a finished job."""

from __future__ import annotations

from collections import Counter
from pathlib import Path
from typing import Mapping

import numpy as np

from data_prep.alignment.results import TABLE, AlignedFaces, PhotoOutcome
from data_prep.alignment.sources import Sources, how_to_take_videos
from face_io.calls import option
from face_io.errors import InputError, first_few
from face_io.lists.folders import other_files_notes
from face_io.lists.list_files import LIST
from face_io.placing.methods import CENTRE, METHODS, UNREADABLE
from face_io.text.landmarks import POINT_COLUMNS
from face_io.writing.output_folder import OutputFolder


def require_a_face(root: Path, outcomes: Mapping[str, PhotoOutcome]) -> None:
    """Raise if the job gave no face at all."""
    if any(outcome.face_file for outcome in outcomes.values()):
        return
    counts = _count_methods(outcomes)
    if list(counts) == [UNREADABLE]:
        path, first = next(iter(outcomes.items()))
        raise InputError(
            f"none of the {len(outcomes):,} images under {root} can be read:\n"
            f"  {path}: {first.problem}"
        )
    raise InputError(
        f"{root} gave no face ({_in_words(counts)}). "
        f"If its faces are very small, give a low {option('min_size')}."
    )


def usual_method(outcomes: Mapping[str, PhotoOutcome]) -> str:
    """The method that gave the most faces."""
    counts = _count_methods(outcomes)
    return max(METHODS, key=lambda method: counts.get(method, 0))


def _count_methods(outcomes: Mapping[str, PhotoOutcome]) -> dict[str, int]:
    """How often each method was used, best first, and then each reason for giving no face."""
    counts = Counter(outcome.method for outcome in outcomes.values())
    order = [*METHODS, *sorted(counts.keys() - set(METHODS))]
    return {method: counts[method] for method in order if counts[method]}


def _in_words(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{reason}: {count:,}" for reason, count in counts.items())


def summarise(
    folder: OutputFolder,
    description: str,
    sources: Sources,
    outcomes: Mapping[str, PhotoOutcome],
    done_earlier: int,
) -> AlignedFaces:
    """The result of align_faces."""
    rows = outcomes.values()
    by_method = _count_methods(outcomes)
    problems = {path: outcome.problem for path, outcome in outcomes.items() if outcome.problem}
    values = np.array([row.values for row in rows], float)
    seconds = np.array([row.seconds for row in rows], float)
    removal_notes = folder.removal_notes()
    video_notes = _video_notes(sources)
    return AlignedFaces(
        folder=folder.path,
        faces=sum(bool(row.face_file) for row in rows),
        photos=sum(not row.video for row in rows),
        by_method=by_method,
        done_earlier=done_earlier,
        videos=len({row.video for row in rows} - {""}),
        frames=int(np.isfinite(seconds).sum()),
        aligner=description,
        table=folder.path / TABLE,
        list_file=None if sources.listing is None else folder.path / LIST,
        passed_over=sources.passed_over,
        removal_notes=removal_notes,
        video_notes=video_notes,
        problems=problems,
        paths=list(outcomes),
        methods=[row.method for row in rows],
        faces_detected=np.array([row.faces for row in rows]),
        points=values[:, : len(POINT_COLUMNS)].reshape(-1, 5, 2),
        boxes=values[:, len(POINT_COLUMNS) :],
        face_files=[row.face_file for row in rows],
        video_paths=[row.video for row in rows],
        seconds=seconds,
        notes=removal_notes + _notes(by_method, sources.passed_over, problems) + video_notes,
    )


def _notes(
    by_method: Mapping[str, int], passed_over: int, problems: Mapping[str, str]
) -> list[str]:
    notes = []
    if CENTRE in by_method:
        notes.append(f"{by_method[CENTRE]:,} faces are centre crops, which are not really aligned")
    left_out = {why: count for why, count in by_method.items() if why not in (*METHODS, UNREADABLE)}
    if left_out:
        count = sum(left_out.values())
        notes.append(f"{count:,} photos or frames were left out ({_in_words(left_out)})")
    notes += other_files_notes(passed_over)
    if problems:
        examples = first_few([f"{path} ({problem})" for path, problem in problems.items()], 3)
        notes.append(f"{len(problems):,} files had problems: {examples}")
    return notes


def _video_notes(sources: Sources) -> list[str]:
    if sources.videos_passed_over:
        return [f"{sources.videos_passed_over:,} videos were passed over. {how_to_take_videos()}"]
    return []
