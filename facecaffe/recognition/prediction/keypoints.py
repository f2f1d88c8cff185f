"""Keypoints from a general net and its specialists, in each image's own pixels."""

from __future__ import annotations

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Callable, Sequence

import numpy as np

from face_io.calls import option
from face_io.datasets.keypoint_sources import KeypointSource
from face_io.errors import InputError
from face_io.labels.points import Points
from face_io.models.deploy import POINTS_BLOB
from face_io.pixels.images import resize
from face_io.pixels.photo import Photo
from face_io.placing import geometry
from face_io.placing.geometry import Similarity
from face_io.provenance.overlap import Overlaps
from facecaffe.recognition.choice import ModelChoice
from facecaffe.recognition.mirrors import net_input, run_with_mirrors
from facecaffe.recognition.model_training import check_untrained
from facecaffe.recognition.prediction.framing import Framing, framing_of_shape
from facecaffe.recognition.prediction.reading import FaceReader, NetFace, NetNeeds, ReadingChoice
from facecaffe.recognition.runner import FeatureModel
from facecaffe_files.snapshot_names import latest

_USUAL_BATCH = 64
_BLOTCHES = (16, 10, 10, 3)  # That many images, which are enlarged from that size.
_FACES_KEPT = 32  # For a picture.


@dataclass(frozen=True)
class Predictions:
    """The points of the N faces that a source's images gave.

    Attributes:
        source: The images, with any labels that they have.
        points: The names of the P points, and where the source's coordinates start.
        rows: The index of each face's image in the source.
        sizes: N x 2, the height and width of each face as it was framed for the net.
        pixels: N x P x 2, each point's x and y in its image's own pixels.
        boxes: Each face's box in its photo, or None where the image is the face.
        first_faces: The first few, as the net was given them.
    """

    source: KeypointSource
    points: Points
    rows: np.ndarray
    sizes: np.ndarray
    pixels: np.ndarray
    boxes: Sequence[list[float] | None]
    first_faces: Sequence[NetFace]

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

    def in_frames(self) -> Predictions:
        """The first faces as a source of their own, in which no face is lost in a large photo."""
        faces = self.first_faces
        count = len(faces)
        to_frames = [face.to_photo and face.to_photo.inverse() for face in faces]
        truth = _moved(self.truth()[:count], to_frames)
        framed = KeypointSource(
            self.source.file, self.paths[:count], lambda row: faces[row].image, self.points, truth
        )
        pixels = _moved(self.pixels[:count], to_frames)
        rows = np.arange(count)
        return Predictions(
            framed, self.points, rows, self.sizes[:count], pixels, [None] * count, first_faces=()
        )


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

    def framing(self) -> Framing | None:
        """That of its training images, whose mean shape is what a net sees in random blotches.

        A blank image would not do: it gives a shape that is up to a fifth too small.
        """
        _, height, width = self.model.shape
        blotches = np.random.default_rng(0).integers(0, 256, _BLOTCHES, np.uint8)
        shape = self.predict([resize(one, (height, width)) for one in blotches]).mean(0)
        return framing_of_shape(self.points.names, shape, (height, width))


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


def make_reader(net: KeypointNet, reading: ReadingChoice, is_table: bool) -> FaceReader:
    """The reader of a source's images. `is_table` is false for plain files and folders."""
    choice = net.model.choice
    size = net.model.shape[1:]
    framing = net.framing()
    needs = NetNeeds(framing or Framing.aligned_to(size), [size], any_proportions=True)
    if framing is None:
        remedy = (
            f"cut out the face as in the training images, and give {option('aligned')}: the points "
            f"of {choice.model} show no eyes and mouth to frame it by"
        )
        needs = needs._replace(unknown_framing=remedy)
    return FaceReader(needs, reading, choice.gpu, choice.runtime, is_table)


def predict(
    source: KeypointSource,
    reader: FaceReader,
    load: Callable[[int], Photo],
    general: KeypointNet,
    specialists: Sequence[KeypointNet],
) -> Predictions:
    """The general net gives all the points, and then each specialist replaces its own."""
    points = replace(general.points, origin=source.points.origin)
    rows = []
    boxes = []
    sizes = []
    pixels = []
    first_faces: list[NetFace] = []
    batch_size = general.model.choice.batch_size or _USUAL_BATCH
    for faces in reader.batches(source.paths, load, batch_size):
        values = _joint_values([face.image for face in faces], general, specialists)
        frames = [face.image.shape[:2] for face in faces]
        in_frames = points.to_pixels(values, np.array(frames))
        pixels.append(_moved(in_frames, [face.to_photo for face in faces]))
        rows += [face.number for face in faces]
        boxes += [face.box for face in faces]
        sizes += frames
        first_faces = [*first_faces, *faces][:_FACES_KEPT]
    return Predictions(
        source, points, np.array(rows), np.array(sizes), np.concatenate(pixels), boxes, first_faces
    )


def _moved(pixels: np.ndarray, transforms: Sequence[Similarity | None]) -> np.ndarray:
    """Each face's points after its own transform, if it has one."""
    moved = pixels.copy()
    for own, transform in zip(moved, transforms):
        if transform:
            own[:] = geometry.as_pairs(transform(geometry.as_complex(own)))
    return moved


def _joint_values(
    images: Sequence[np.ndarray], general: KeypointNet, specialists: Sequence[KeypointNet]
) -> np.ndarray:
    values = general.predict(images)
    for specialist in specialists:
        own_points = general.points.indices(specialist.points.names)
        values[:, own_points] = specialist.predict(images)
    return values
