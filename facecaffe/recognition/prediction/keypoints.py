"""Keypoints from a general net and its specialists, in each image's own pixels."""

from __future__ import annotations

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Sequence

import numpy as np

from face_io.calls import option
from face_io.datasets.keypoint_sources import KeypointSource
from face_io.errors import InputError, first_few
from face_io.labels.points import Points
from face_io.models.deploy import POINTS_BLOB
from face_io.parallel import map_chunks
from face_io.pixels.unreadable import UnreadableImages
from face_io.provenance.overlap import Overlaps
from facecaffe.recognition.choice import ModelChoice
from facecaffe.recognition.mirrors import net_input, run_with_mirrors
from facecaffe.recognition.model_training import check_untrained
from facecaffe.recognition.runner import FeatureModel
from facecaffe_files.snapshot_names import latest

_USUAL_BATCH = 64


@dataclass(frozen=True)
class Predictions:
    """The points in those N images of a source that could be read.

    Attributes:
        source: The images, with any labels that they have.
        points: The names of the P points, and where the source's coordinates start.
        rows: Which N of the source's images these are.
        sizes: N x 2, each image's height and width.
        pixels: N x P x 2, each point's x and y in its image's own pixels.
        unreadable: The source's other images.
    """

    source: KeypointSource
    points: Points
    rows: np.ndarray
    sizes: np.ndarray
    pixels: np.ndarray
    unreadable: UnreadableImages

    @property
    def paths(self) -> list[str]:
        return [self.source.paths[row] for row in self.rows]

    def truth(self) -> np.ndarray:
        """The source's labels in the shape of `pixels`, with NaN where it has none."""
        truth = np.full_like(self.pixels, np.nan)
        labelled_names = self.source.points.names
        for index, name in enumerate(self.points.names):
            if name in labelled_names:
                truth[:, index] = self.source.pixels[self.rows, labelled_names.index(name)]
        return truth


class KeypointNet:
    """A net that gives keypoints. With `flip`, it averages them with the mirror image's."""

    def __init__(self, choice: ModelChoice, flip: bool) -> None:
        self.model = FeatureModel(choice)
        if not self.model.outputs.points:
            raise InputError(
                f"{choice.model} names no points. Give a keypoints recipe's deploy file."
            )
        self.points: Points = self.model.outputs.points
        self._flip = flip and bool(self.points.mirror)  # Each point needs a known counterpart.

    def predict(self, images: Sequence[np.ndarray]) -> np.ndarray:
        """N x points x (x, y), each from -1 to 1 between the image's edges."""
        shape = (len(images), -1, 2)
        if self._flip:
            [sides] = run_with_mirrors(self.model, images, [POINTS_BLOB])
            mirrored_back = self.points.mirrored(sides.mirrored.reshape(shape))
            values = (sides.original.reshape(shape) + mirrored_back) / 2
        else:
            inputs = np.stack([net_input(self.model, image) for image in images])
            [output] = self.model.run(inputs, [POINTS_BLOB])
            values = output.reshape(shape)
        if not np.isfinite(values).all():
            raise InputError(f"{self.model.choice.weights} gives NaN points. Did it diverge?")
        return values


def specialist_choices(general: ModelChoice, folder: Path) -> list[ModelChoice]:
    """A model for each folder within `folder`, with its best weights or else its last."""
    choices = []
    for deploy in sorted(folder.glob("*/deploy.prototxt")):
        files = [*deploy.parent.glob("*.caffemodel"), *deploy.parent.glob("*.caffemodel.h5")]
        weights = latest(files)
        if weights is None:
            raise InputError(f"{deploy.parent} has no caffemodel. Train it, or move it away.")
        choices.append(replace(general, model=deploy, weights=weights))
    if not choices:
        raise InputError(
            f"{folder} has no specialists. "
            f"make_prototxt with {option('specialists', True)} writes them."
        )
    return choices


def check_source(overlaps: Overlaps, source: KeypointSource, nets: Sequence[KeypointNet]) -> None:
    """Tell `overlaps` of the images that a net was trained on, among those that are scored."""
    has_labels = np.isfinite(source.pixels).any(axis=(1, 2))
    if not has_labels.any():
        return
    rows = np.flatnonzero(has_labels).tolist()
    fingerprints = {source.paths[row]: source.fingerprint(row) for row in rows}
    for net in nets:
        check_untrained(overlaps, net.model.choice.weights, source.file, fingerprints)


def predict(
    source: KeypointSource, general: KeypointNet, specialists: Sequence[KeypointNet]
) -> Predictions:
    """The general net gives all the points, and then each specialist replaces its own."""
    unreadable = UnreadableImages()

    def load(rows: Sequence[int]) -> dict[int, np.ndarray]:
        attempts = {row: unreadable.attempt(source.paths[row], source.image, row) for row in rows}
        return {row: image for row, image in attempts.items() if image is not None}

    rows: list[int] = []
    sizes = []
    values = []
    batch_size = general.model.choice.batch_size or _USUAL_BATCH
    for image_of_row in map_chunks(load, range(len(source.paths)), batch_size, "Predicting"):
        if not image_of_row:
            continue
        images = list(image_of_row.values())
        rows.extend(image_of_row)
        sizes += [image.shape[:2] for image in images]
        values.append(_joint_values(images, general, specialists))
    if not rows:
        examples = first_few(unreadable.entries(), 3)
        raise InputError(f"no image of {source.file} can be read: {examples}")

    points = replace(general.points, origin=source.points.origin)
    pixels = points.to_pixels(np.concatenate(values), np.array(sizes))
    return Predictions(source, points, np.array(rows), np.array(sizes), pixels, unreadable)


def _joint_values(
    images: Sequence[np.ndarray], general: KeypointNet, specialists: Sequence[KeypointNet]
) -> np.ndarray:
    values = general.predict(images)
    for specialist in specialists:
        own_points = general.points.indices(specialist.points.names)
        values[:, own_points] = specialist.predict(images)
    return values
