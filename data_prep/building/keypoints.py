"""From images with keypoints to an h5 file of scaled pixels and scaled points."""

from __future__ import annotations

from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path
from typing import Sequence

import numpy as np

from data_prep.building.settings import PIXEL_RANGES, BuildSettings
from data_prep.lists.splitting import originals, split_by_person
from face_io.datasets.base import SKIPPED, companion
from face_io.datasets.keypoint_faces import KeypointWriter
from face_io.datasets.keypoint_sources import KeypointSource, open_keypoints
from face_io.errors import InputError, first_few
from face_io.labels.points import find_mirror
from face_io.parallel import map_chunks
from face_io.pixels import images
from face_io.pixels.preprocessing import Preprocessing
from face_io.provenance.fingerprints import as_array, pixel_fingerprint
from face_io.text.lines import write_lines
from face_io.writing.staging import staged


def build_keypoints(settings: BuildSettings) -> str:
    """Returns what to tell the user."""
    if settings.list or settings.val_list:
        raise InputError("keypoints take no lists: their table says which images to use")
    outputs = settings.outputs()
    with ExitStack() as stack:
        layout = KeypointWriter.layout
        stand_ins = [stack.enter_context(staged(path, settings.force, layout)) for path in outputs]
        file, root = (
            (settings.landmarks, settings.root) if settings.landmarks else (settings.root, None)
        )
        builder = _Builder(open_keypoints(file, root), settings)
        preprocessing = Preprocessing(*PIXEL_RANGES[settings.pixels])
        writers = [
            stack.enter_context(closing(KeypointWriter(stand_in, output, preprocessing)))
            for stand_in, output in zip(stand_ins, outputs)
        ]
        parts = [builder.write(*each) for each in zip(builder.split(), writers, outputs)]
        points, (_, *size) = builder.source.points, builder.shape or (0, 0, 0)
        _check_frame(parts[0], size, file)
        points = replace(points, mirror=find_mirror(points.names, parts[0]))
        for writer in writers:
            writer.finish(points)
        write_lines(companion(stand_ins[0], SKIPPED), sorted(builder.skipped))

    kind = images.describe_shape(builder.shape or ())
    lines = [
        f"{output}: {len(part):,} images, {kind}; {np.isfinite(part).all((1, 2)).sum():,} have "
        f"all {len(points.names)} points"
        for output, part in zip(outputs, parts)
    ]
    if not points.mirror:
        lines.append("The points have no left and right partners, so training will not flip.")
    if builder.skipped:
        lines.append(
            f"{len(builder.skipped):,} rows skipped, listed in {companion(outputs[0], SKIPPED)}:"
        )
    return "\n".join(lines + [f"  {line}" for line in sorted(builder.skipped)[:10]])


def _check_frame(values: np.ndarray, size: Sequence[int], file: Path) -> None:
    outside = np.sum(np.abs(values) > 1) / np.isfinite(values).sum()
    if outside > 0.1 or np.nanmax(values) < 4 / min(size) - 1:
        place = (
            f"{outside:.0%} of them lie outside the images"
            if outside > 0.1
            else "all lie in a corner"
        )
        raise InputError(
            f"{file} must give points in pixels of these very images, but {place}. "
            "Leave the cells of missing points empty."
        )


class _Builder:
    def __init__(self, source: KeypointSource, settings: BuildSettings) -> None:
        self.settings = settings
        self.skipped: list[str] = []
        self.shape: images.Shape | None = None
        unset = (source.pixels == -1).all(2, keepdims=True)  # A common mark for a missing point.
        source = replace(source, pixels=np.where(unset, np.nan, source.pixels))
        known = np.isfinite(source.pixels).all(2)
        if not known.any():
            raise InputError(
                f"{source.file} has no keypoints, in columns such as nose_x and nose_y. "
                "predict_keypoints reads a file without them as it is."
            )
        names = [name for name, used in zip(source.points.names, known.any(0)) if used]
        points = replace(source.points, names=tuple(names))
        self.source = replace(source, points=points, pixels=source.pixels[:, known.any(0)])
        self._labelled = known.any(1)

    def split(self) -> list[np.ndarray]:
        """By person, where the source tells enough of them apart."""
        settings, source = self.settings, self.source
        random, rows = np.random.default_rng(settings.seed), np.flatnonzero(self._labelled)
        self.skipped += [
            f"{source.paths[n]}: no points" for n in np.flatnonzero(~self._labelled).tolist()
        ]
        parts = [rows]
        if settings.val:
            people = source.people if len(set(source.people or ())) >= 5 else source.paths
            paths = [source.paths[row] for row in rows.tolist()]
            sources = originals(paths, as_array(map(source.fingerprint, rows.tolist())))
            chosen = split_by_person(sources, np.array(people)[rows], settings.val_fraction, random)
            parts = [rows[part] for part in chosen]
            for row in np.setdiff1d(rows, np.concatenate(parts)).tolist():
                self.skipped.append(f"{source.paths[row]}: a copy of a validation image")
        return [random.permutation(part) if settings.shuffle else part for part in parts]

    def write(self, rows: np.ndarray, writer: KeypointWriter, output: Path) -> np.ndarray:
        """Returns the points that it wrote."""
        written = []
        for loaded in filter(None, map_chunks(self._load, rows, 64, str(output))):
            paths, faces, values, fingerprints = zip(*loaded)
            for path, face in zip(paths, faces):
                self.shape = self.shape or images.shape_of(face)
                if images.shape_of(face) != self.shape:
                    raise InputError(
                        f"{path} is {images.describe_shape(images.shape_of(face))}, but others are "
                        f"{images.describe_shape(self.shape)}. Give --resize HEIGHTxWIDTH."
                    )
            writer.append(paths, np.stack(faces), np.stack(values), as_array(fingerprints))
            written += values
        if not written:
            raise InputError(f"no image is left for {output}. {first_few(self.skipped, 3)}")
        return np.array(written)

    def _load(self, rows: Sequence[int]) -> list[tuple[str, np.ndarray, np.ndarray, int]]:
        source, settings, loaded = self.source, self.settings, []
        for row in rows:
            try:
                image = source.image(row)
            except images.UnreadableImage as error:
                self.skipped.append(f"{source.paths[row]}: {error.reason}")
                continue
            values = source.points.from_pixels(source.pixels[row], image.shape[:2])
            fingerprint = (
                pixel_fingerprint(image) if source.fingerprints is None else source.fingerprint(row)
            )
            image = images.with_channels(image, 1) if settings.gray else image
            image = images.resize(image, settings.resize) if settings.resize else image
            loaded.append((source.paths[row], image, values, fingerprint))
        return loaded
