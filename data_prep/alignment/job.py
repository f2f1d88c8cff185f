"""Aligns a tree of photos and videos into a folder that resumes, with a table of what was done."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import Dict, Mapping, Sequence

import numpy as np

from data_prep.alignment import names
from data_prep.alignment.aligner import Aligner
from data_prep.alignment.given import read_hints
from data_prep.alignment.results import TABLE, AlignedFaces, PhotoOutcome, table_of
from data_prep.alignment.sources import find_sources
from data_prep.alignment.summary import require_a_face, summarise, usual_method
from data_prep.alignment.videos import Describer, Filming, align_videos
from data_prep.alignment.work import PhotoToAlign, align_photos
from face_io.calls import option
from face_io.digests import digest, origin_of
from face_io.errors import InputError
from face_io.lists.list_files import LIST, write_list
from face_io.lists.listing import Listing
from face_io.placing.methods import USUAL_FRAME_RATE
from face_io.text.landmarks import Hint, Hints
from face_io.text.paths import is_video_name
from face_io.writing.folder_files import visible_files
from face_io.writing.output_folder import OutputFolder
from face_io.writing.shards import take_shard

_Outcomes = Dict[str, PhotoOutcome]  # By the path in the table.
_LEDGER_FIELDS = 4  # Of a photo's outcome. The others follow from its name.


def align_tree(
    aligner: Aligner,
    root: Path,
    out: Path,
    landmarks: Path | None = None,
    listed: Path | None = None,
    workers: int | None = None,
    force: bool = False,
    shard: tuple[int, int] | None = None,
    filming: Filming | None = None,
) -> AlignedFaces:
    """Write the face of each photo under `root`, or of each `listed` one, to its path in `out`.

    With `filming`, videos give faces too.
    """
    sources = find_sources(root, listed, takes_videos=filming is not None)
    hints = _read_landmarks(aligner, landmarks, sources.root, sources.paths)
    face_names = names.face_names([path for path in sources.paths if not is_video_name(path)])
    paths, shard_tag = take_shard(sources.paths, shard)
    photos = [
        PhotoToAlign(path, face_names[path], _hint(hints, path))
        for path in paths
        if path in face_names
    ]
    videos = [path for path in paths if path not in face_names]
    names.require_distinct(face_names, videos)
    describe = filming.make_describer() if filming and videos else None

    description = aligner.note().text
    inputs = [root] if landmarks is None else [root, landmarks]
    images = [*paths, *_other_names(out, photos, videos)]
    settings = _settings(aligner, filming, shard)
    with OutputFolder(out, inputs, force, "align_faces", description, images, **settings) as folder:
        run = _Run(aligner, sources.root, folder, workers, photos, videos)
        run.align_photos()
        if filming and describe:
            run.align_videos(filming.per_second, describe)

        outcomes = {name: one for path in paths for name, one in run.outcomes[path].items()}
        require_a_face(root, outcomes)
        folder.write(TABLE, table_of(outcomes))
        if sources.listing is not None:  # The paths alone may not say who is who.
            _write_list(folder, sources.listing, run.outcomes)
        folder.finish(
            usual_method=usual_method(outcomes),
            landmarks=None if landmarks is None else digest(landmarks),
            shard=shard_tag,
        )
    return summarise(folder, description, sources, outcomes, run.done_earlier)


class _Run:
    """Takes up what an earlier run left in the folder, and does the rest.

    Attributes:
        outcomes: The rows of the table for each photo or video, by its path.
        done_earlier: How many faces were there already.
    """

    def __init__(
        self,
        aligner: Aligner,
        root: Path,
        folder: OutputFolder,
        workers: int | None,
        photos: Sequence[PhotoToAlign],
        videos: Sequence[str],
    ) -> None:
        self._aligner = aligner
        self._root = root
        self._folder = folder
        self._workers = workers
        self._photos = photos
        self._videos = videos
        self._origins = {photo.path: _origin(root, photo) for photo in photos}
        self._origins.update((path, origin_of(root, [path])) for path in videos)
        folder.keep(set(self._origins.values()))

        self.outcomes: dict[str, _Outcomes] = {}
        for path, name, _ in photos:
            if folder.has(name):
                outcome = PhotoOutcome(*folder.note(name))._replace(face_file=name)
                self.outcomes[path] = {path: outcome}
        for path in videos:
            self._take_up_video(path)
        self.done_earlier = sum(len(_face_files(rows)) for rows in self.outcomes.values())

    def _take_up_video(self, path: str) -> None:
        """Whom a video shows is known only at its end, so one that was begun is done anew."""
        record = names.record_name(path)
        if self._folder.has(record):
            rows = {name: PhotoOutcome(*row) for name, row in self._folder.note(record).items()}
            if all(map(self._folder.has, _face_files(rows))):
                self.outcomes[path] = rows

    def align_photos(self) -> None:
        remaining = [photo for photo in self._photos if photo.path not in self.outcomes]
        finished = align_photos(self._aligner, self._root, remaining, self._workers)
        for path, outcome, content in finished:
            self.outcomes[path] = {path: outcome}
            if content is not None:
                note = outcome[:_LEDGER_FIELDS]
                self._folder.write(outcome.face_file, content, self._origins[path], note)

    def align_videos(self, per_second: float, describe: Describer) -> None:
        remaining = [path for path in self._videos if path not in self.outcomes]
        finished = align_videos(
            self._aligner, self._root, remaining, per_second, describe, self._workers
        )
        for path, frames in finished:
            origin = self._origins[path]
            for name, _, content in frames:
                if content is not None:
                    self._folder.write(name, content, origin)
            rows = {frame.path: frame.outcome for frame in frames}
            self.outcomes[path] = rows
            if list(rows) != [path]:  # One that gave no frame at all may be readable next time.
                self._folder.write(names.record_name(path), b"done\n", origin, rows)


def _read_landmarks(
    aligner: Aligner, file: Path | None, root: Path, paths: Sequence[str]
) -> Hints | None:
    if file is None:
        return None
    hints = read_hints(file, root, paths)
    if aligner.finder is None and np.isnan(hints.values).all():
        raise InputError(
            f"{file} has no points or boxes. Give {option('detector')} to find the faces."
        )
    return hints


def _hint(hints: Hints | None, path: str) -> Hint | None:
    return None if hints is None else hints.get(path)


def _settings(
    aligner: Aligner, filming: Filming | None, shard: tuple[int, int] | None
) -> dict[str, object]:
    """Settings that some stored folders lack are recorded only where they differ from theirs."""
    # The tag changes with the photos, which a rerun must follow, so only the number is a setting.
    settings: dict[str, object] = {"shard": "" if shard is None else f"{shard[0]}/{shard[1]}"}
    if not aligner.crops_centres:
        settings["faceless"] = "skip"
    if filming and filming.per_second != USUAL_FRAME_RATE:
        settings["frame_rate"] = filming.per_second
    return settings


def _other_names(out: Path, photos: Sequence[PhotoToAlign], videos: Sequence[str]) -> list[str]:
    """The files in `out` that still have their input, though they do not have its path."""
    others = [photo.face_name for photo in photos if photo.face_name != photo.path]
    if videos:
        filmed = set(videos)
        others += map(names.record_name, videos)
        others += [name for name in visible_files(out) if names.video_of(name) in filmed]
    return others


def _origin(root: Path, photo: PhotoToAlign) -> str:
    """A face follows from its photo, and from its landmarks or else the JSON file beside it."""
    path = photo.path
    renamed = [] if photo.face_name == path else [photo.face_name]
    if photo.hint is not None:
        return origin_of(root, [path], photo.hint.values.tobytes(), *renamed)
    return origin_of(root, [path, f"{path}.json", f"{path}.JSON"], *renamed)


def _face_files(rows: _Outcomes) -> list[str]:
    return [outcome.face_file for outcome in rows.values() if outcome.face_file]


def _write_list(folder: OutputFolder, listing: Listing, outcomes: Mapping[str, _Outcomes]) -> None:
    """Each face gets the label of its photo or video."""
    indices = []
    files = []
    for index, path in enumerate(listing.paths):
        own_files = _face_files(outcomes.get(path, {}))
        indices += [index] * len(own_files)
        files += own_files
    with folder.summaries() as scratch:
        write_list(scratch / LIST, replace(listing.select(np.array(indices)), paths=files))
