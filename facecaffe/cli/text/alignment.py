"""What the commands that align, crop and jitter print.

Their own lines cover all that the results' notes say, so they do not print those.
"""

from __future__ import annotations

import itertools
from typing import TYPE_CHECKING, Iterable

import numpy as np

from face_io.placing.methods import CENTRE, METHODS, UNREADABLE
from facecaffe.cli.text.histogram import histogram

if TYPE_CHECKING:
    from data_prep.alignment.results import AlignedFaces
    from data_prep.cropping import CroppedPatches
    from data_prep.offline_jitter import JitteredFaces

_MOST_PROBLEMS_SHOWN = 10
_WIDTH_BINS = [*range(0, 140, 10), 200]  # Where each starts, in pixels.


def align_faces(aligned: AlignedFaces) -> None:
    sources = []
    if aligned.photos:
        sources.append(f"{aligned.photos:,} photos")
    if aligned.videos:
        sources.append(f"{aligned.frames:,} frames of {aligned.videos:,} videos")
    counts = f"{aligned.faces:,} faces from {' and '.join(sources)}"
    print(f"{aligned.folder}: {counts} ({aligned.aligner})")
    for method, count in aligned.by_method.items():
        fate = "" if method in (*METHODS, UNREADABLE) else ", left out"
        print(f"  {method}: {count:,}{fate}")
    if aligned.done_earlier:
        print(f"{aligned.done_earlier:,} of them were done by an earlier run")
    _print_lines(aligned.removal_notes)
    if aligned.passed_over:
        print(f"{aligned.passed_over:,} files passed over: not images")
    if aligned.problems:
        print(f"{len(aligned.problems):,} files had problems:")
        for path, problem in itertools.islice(aligned.problems.items(), _MOST_PROBLEMS_SHOWN):
            print(f"  {path}: {problem}")
    if aligned.list_file:
        print(f"The list's labels are in {aligned.list_file}")
    _print_lines(aligned.video_notes)

    each = "photo and frame" if aligned.videos else "photo"
    where = f"Each {each} has a row in {aligned.table}"
    if CENTRE in aligned.by_method:
        where += ", in which a centre crop is not really aligned"
    print(where)


def crop_patches(cropped: CroppedPatches) -> None:
    counts = f"{cropped.patches:,} {cropped.patch} patches from {cropped.images:,} images"
    print(f"{cropped.folder}: {counts}")
    for reason, count in cropped.skipped.items():
        print(f"  {reason}: {count:,}, listed in {cropped.skipped_file}")
    _print_lines(cropped.removal_notes)
    if cropped.widths is not None:
        known = cropped.widths[np.isfinite(cropped.widths)]
        measured = "both eyes" if cropped.patch == "eyes" else "an eye"
        print()
        print(histogram(known, _WIDTH_BINS, f"width of {measured} (px)", "images"))


def jitter_faces(jittered: JitteredFaces) -> None:
    counts = f"{jittered.images:,} images of {jittered.people:,} people"
    print(f"{jittered.folder}: {counts}, listed in {jittered.list_file}")
    print(f"  jittered copies: {jittered.copies:,}")
    print(f"  left out of large classes: {jittered.left_out:,}")
    print(f"  unreadable, listed in skipped.txt: {jittered.unreadable:,}")
    _print_lines(jittered.removal_notes)


def _print_lines(lines: Iterable[str]) -> None:
    for line in lines:
        print(line)
