"""Keypoints from a general net and its specialists, in each image's own pixels."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Sequence

import numpy as np
from tabulate import tabulate

from face_io.datasets.keypoint_sources import KeypointSource
from face_io.errors import InputError, first_few
from face_io.labels.points import Points
from face_io.models.deploy import POINTS_BLOB
from face_io.parallel import map_chunks
from face_io.pixels.images import UnreadableImage
from face_io.provenance.overlap import Overlaps
from face_io.text.tables import path_cell
from facecaffe.recognition.choice import ModelChoice
from facecaffe.recognition.extraction import with_mirror
from facecaffe.recognition.model_training import check_untrained
from facecaffe.recognition.runner import FeatureModel


@dataclass(frozen=True)
class Predictions:
    source: KeypointSource
    points: Points
    rows: np.ndarray  # of the source
    sizes: np.ndarray  # Each image's height and width.
    pixels: np.ndarray  # rows x points x 2
    unreadable: list[str]

    @property
    def paths(self) -> list[str]:
        return [self.source.paths[row] for row in self.rows]

    def truth(self) -> np.ndarray:
        """Like `pixels`, with NaN where the source does not say."""
        truth, given = np.full_like(self.pixels, np.nan), self.source.points.names
        for index, name in enumerate(self.points.names):
            if name in given:
                truth[:, index] = self.source.pixels[self.rows, given.index(name)]
        return truth

    def rmse(self) -> dict[str, float]:
        """Per coordinate, over all labelled points and then for each. Empty without labels."""
        squares = (self.pixels - self.truth()) ** 2
        parts = {"all points": squares, **dict(zip(self.points.names, squares.swapaxes(0, 1)))}
        return {n: float(np.sqrt(np.nanmean(p))) for n, p in parts.items() if np.isfinite(p).any()}

    def __str__(self) -> str:
        lines = [f"{len(self.points.names)} points in {len(self.rows):,} images"]
        if rmse := self.rmse():
            lines += ["", tabulate(rmse.items(), ["", "RMSE (px)"], floatfmt=".3f")]
        lines += [f"{len(self.unreadable):,} unreadable images were left out:"] * bool(
            self.unreadable
        )
        return "\n".join(lines + [f"  {line}" for line in self.unreadable])

    def records(self) -> list[dict[str, Any]]:
        return [
            {"path": path_cell(path), **dict(zip(self.points.columns, row.ravel().tolist()))}
            for path, row in zip(self.paths, self.pixels)
        ]


class KeypointNet:
    def __init__(self, choice: ModelChoice, mirror: bool) -> None:
        self.model = FeatureModel(choice)
        if not self.model.outputs.points:
            raise InputError(
                f"{choice.model} names no points. Give a keypoints recipe's deploy file."
            )
        self.points: Points = self.model.outputs.points
        self._mirror = mirror and bool(self.points.mirror)

    def predict(self, images: Sequence[np.ndarray]) -> np.ndarray:
        inputs = np.concatenate(
            [with_mirror(self.model, one)[: 1 + self._mirror] for one in images]
        )
        values = self.model.run(inputs, [POINTS_BLOB])[0].reshape(len(inputs), -1, 2)
        if not np.isfinite(values).all():
            raise InputError(f"{self.model.choice.weights} gives NaN points. Did it diverge?")
        return (values[::2] + self.points.mirrored(values[1::2])) / 2 if self._mirror else values


def specialist_choices(general: ModelChoice, folder: Path) -> list[ModelChoice]:
    """Each one's best weights or, if it has none, its last."""
    choices = []
    for deploy in sorted(folder.glob("*/deploy.prototxt")):
        files = list(deploy.parent.glob("*.caffemodel"))
        if not files:
            raise InputError(f"{deploy.parent} has no caffemodel. Train it, or move it away.")
        weights = max(
            files, key=lambda file: float([*re.findall(r"_iter_(\d+)$", file.stem), "inf"][0])
        )
        choices.append(replace(general, model=deploy, weights=weights))
    if not choices:
        raise InputError(f"{folder} has no specialists. make_prototxt --specialists writes them.")
    return choices


def check_source(overlaps: Overlaps, source: KeypointSource, nets: Sequence[KeypointNet]) -> None:
    """Only the images that have points are scored."""
    labelled = np.flatnonzero(np.isfinite(source.pixels).any((1, 2))).tolist()
    images = {source.paths[row]: source.fingerprint(row) for row in labelled}
    for net in nets if images else ():
        check_untrained(overlaps, net.model.choice.weights, source.file, images)


def predict(source: KeypointSource, nets: Sequence[KeypointNet]) -> Predictions:
    """The first net is the general one. Each later one replaces its own points."""
    unreadable = []

    def load(rows: Sequence[int]) -> list[tuple[int, np.ndarray]]:
        loaded = []
        for row in rows:
            try:
                loaded.append((row, source.image(row)))
            except UnreadableImage as error:
                unreadable.append(str(error))
        return loaded

    points, rows, sizes, values = replace(nets[0].points, origin=source.points.origin), [], [], []
    batch_size = nets[0].model.choice.batch_size or 64
    for loaded in filter(
        None, map_chunks(load, range(len(source.paths)), batch_size, "Predicting")
    ):
        images = [image for _, image in loaded]
        rows += [row for row, _ in loaded]
        sizes += [image.shape[:2] for image in images]
        values.append(nets[0].predict(images))
        for net in nets[1:]:
            values[-1][:, points.indices(net.points.names)] = net.predict(images)
    if not rows:
        raise InputError(f"no image of {source.file} can be read: {first_few(unreadable, 3)}")
    pixels = points.to_pixels(np.concatenate(values), np.array(sizes))
    return Predictions(source, points, np.array(rows), np.array(sizes), pixels, sorted(unreadable))
