"""Aligns a tree of photos, with a row about each in a table."""

from __future__ import annotations

import io
import os
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Iterable, Mapping, NamedTuple, Sequence

import numpy as np

from data_prep.alignment.aligner import Aligner
from data_prep.alignment.given import fits_photo, read_hints
from face_io.digests import digest, origin_of
from face_io.errors import InputError
from face_io.lists.list_files import LIST, images_and_listing, write_list
from face_io.parallel import core_count, map_chunks
from face_io.pixels import images
from face_io.placing.methods import CENTRE, METHODS
from face_io.text.landmarks import COLUMNS, Hint, Hints, read_sidecar
from face_io.text.tables import path_cell, write_rows
from face_io.writing.output_folder import OutputFolder
from face_io.writing.shards import take_shard

TABLE = "alignment.csv"
_UNREADABLE = "unreadable"
_CHUNK = 16


class Outcome(NamedTuple):
    """A photo's row of the table."""

    method: str
    faces: int
    values: Sequence[float]
    problem: str


@dataclass
class _Work:
    aligner: Aligner
    root: Path

    def __call__(
        self, chunk: Sequence[tuple[str, Hint | None]]
    ) -> list[tuple[str, Outcome, bytes]]:
        """Each photo's path, its outcome and, unless it is unreadable, its face's file."""
        results, paths, photos, hints, problems = [], [], [], [], []
        for path, given in chunk:
            file = os.path.join(self.root, path)
            try:
                photo = images.read_image(file)
            except images.UnreadableImage as error:
                results.append(
                    (path, Outcome(_UNREADABLE, 0, Hint().values.tolist(), error.reason), b"")
                )
                continue
            hint, problem = _usable_hint(given, file, photo)
            paths.append(path)
            photos.append(photo)
            hints.append(hint)
            problems.append(problem)
        for path, problem, face in zip(paths, problems, self.aligner.align(photos, hints)):
            outcome = Outcome(face.method, face.faces, face.hint.values.round(2).tolist(), problem)
            results.append((path, outcome, images.encode_for(path, face.image)))
        return results


def _usable_hint(given: Hint | None, file: str, photo: np.ndarray) -> tuple[Hint, str]:
    """And the reason, if there was one that cannot be used."""
    try:
        hint = given or read_sidecar(file) or Hint()
    except InputError:
        return Hint(), "its JSON file is damaged"
    if not fits_photo(hint, photo.shape):
        return Hint(), "its landmarks lie outside the photo"
    return hint, ""


def align_tree(
    aligner: Aligner,
    root: Path,
    out: Path,
    landmarks: Path | None = None,
    listed: Path | None = None,
    workers: int | None = None,
    force: bool = False,
    shard: tuple[int, int] | None = None,
) -> str:
    """Returns what to tell the user."""
    everything, passed_over, listing = images_and_listing(root, listed)
    hints = read_hints(landmarks, root, everything) if landmarks else None
    if hints and not aligner.mtcnn and np.isnan(hints.values).all():
        raise InputError(f"{landmarks} has no points or boxes. Give --mtcnn to find the faces.")
    paths, tag = take_shard(everything, shard)
    origins = {path: _origin(root, path, hints) for path in paths}
    sources = [root, landmarks] if landmarks else [root]
    # The tag changes with the photos, which a rerun follows. The shard's number does not.
    settings = {"shard": tag.partition(" ")[0]}
    with OutputFolder(
        out, sources, force, "align_faces", str(aligner), paths, **settings
    ) as folder:
        folder.keep(set(origins.values()))
        outcomes = {path: Outcome(*folder.note(path)) for path in paths if folder.has(path)}
        earlier = len(outcomes)
        remaining = [(p, hints.get(p) if hints else None) for p in paths if p not in outcomes]
        for path, outcome, content in _aligned(aligner, root, remaining, workers):
            outcomes[path] = outcome
            if content:
                folder.write(path, content, origins[path], outcome)
        outcomes = {path: outcomes[path] for path in paths}
        counts = Counter(outcome.method for outcome in outcomes.values())
        problems = [f"  {path}: {one.problem}" for path, one in outcomes.items() if one.problem]
        if counts[_UNREADABLE] == len(paths):
            raise InputError(
                f"none of the {len(paths):,} images under {root} can be read:\n{problems[0]}"
            )
        folder.write(TABLE, _table(outcomes))
        if listing:  # The paths alone may not say who is who.
            with folder.summaries() as scratch:
                aligned = np.flatnonzero(list(map(folder.has, listing.paths)))
                write_list(scratch / LIST, listing.select(aligned))
        folder.finish(
            usual_method=max(METHODS, key=counts.__getitem__),
            landmarks=digest(landmarks) if landmarks else None,
            shard=tag,
        )

    faces = len(paths) - counts[_UNREADABLE]
    lines = [f"{out}: {faces:,} faces from {len(paths):,} photos ({aligner})"]
    lines += [f"  {name}: {counts[name]:,}" for name in (*METHODS, _UNREADABLE) if counts[name]]
    if earlier:
        lines.append(f"{earlier:,} of them were done by an earlier run")
    lines += folder.removal_lines()
    if passed_over:
        lines.append(f"{passed_over:,} files passed over: not images")
    if problems:
        lines += [f"{len(problems):,} files had problems:", *problems[:10]]
    if listing:
        lines.append(f"The list's labels are in {out / LIST}")
    advice = ", in which a centre crop is not really aligned" if counts[CENTRE] else ""
    return "\n".join([*lines, f"Each photo has a row in {out / TABLE}{advice}"])


def _origin(root: Path, path: str, hints: Hints | None) -> str:
    hint = hints.get(path) if hints else None
    if hint:
        return origin_of(root, [path], hint.values.tobytes())
    return origin_of(root, [path, f"{path}.json", f"{path}.JSON"])


def _aligned(
    aligner: Aligner, root: Path, photos: Sequence[tuple[str, Hint | None]], workers: int | None
) -> Iterable[tuple[str, Outcome, bytes]]:
    processes = 0
    if aligner.mtcnn:
        processes = workers or (1 if aligner.gpu is not None else core_count())
        processes = min(processes, -(-len(photos) // _CHUNK))
    for results in map_chunks(
        _Work(aligner, root), photos, _CHUNK, "Aligning", processes=processes
    ):
        yield from results


def _table(outcomes: Mapping[str, Outcome]) -> bytes:
    def row(path: str, outcome: Outcome) -> list[Any]:
        return [path_cell(path), outcome.method, outcome.faces, *outcome.values, outcome.problem]

    table = io.StringIO()
    write_rows(table, [["path", "method", "faces", *COLUMNS, "problem"]])
    write_rows(table, (row(path, outcome) for path, outcome in outcomes.items()))
    return table.getvalue().encode(errors="surrogateescape")
