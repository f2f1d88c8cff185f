"""A picture of what a net would be fed: faces from any source, with labels and landmarks."""

from __future__ import annotations

import math
import tempfile
from pathlib import Path
from typing import Iterator, NamedTuple

import numpy as np
from google.protobuf import text_format
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

import caffe
from caffe.proto import caffe_pb2
from face_io.datasets import is_built, open_faces, open_listing
from face_io.errors import InputError
from face_io.labels.points import Points
from face_io.models import prototxt
from face_io.models.extras import as_input_errors
from face_io.models.loading import load_net
from face_io.pixels import images
from face_io.text.landmarks import Hint, Hints
from face_io.writing.figures import plain
from facecaffe.nets import data_sources
from facecaffe.nets.instance import in_phase
from facecaffe.recognition.prediction.keypoints import Predictions


class Tile(NamedTuple):
    image: np.ndarray
    caption: str
    hint: Hint | None = None
    points: np.ndarray | None = None  # P x 2, in pixels
    truth: np.ndarray | None = None


def _chosen(total: int, count: int, seed: int | None) -> np.ndarray:
    order = np.arange(total) if seed is None else np.random.default_rng(seed).permutation(total)
    return np.sort(order[:count])


def tiles_of_data(
    source: Path, count: int, seed: int | None, root: Path | None, landmarks: Path | None
) -> Iterator[Tile]:
    """The first images or, with a seed, a random few."""
    if is_built(source):
        if landmarks:
            raise InputError("--landmarks goes with a list or a folder, whose paths it names")
        faces = open_faces(source, check_labels=False)
        names = dict(enumerate(faces.names or ()))
        for index in _chosen(len(faces), count, seed):
            label = faces.labels[index]
            yield Tile(_as_bytes(faces.image(index)), f"{label:g} {names.get(label, '')}")
        return
    listing = open_listing(source, root)
    hints = Hints(landmarks) if landmarks else None
    for index in _chosen(len(listing.paths), count, seed):
        path, label = listing.paths[index], listing.labels[index]
        caption = (
            f"{listing.written_labels()[label]} {listing.names[label] if listing.named else ''}"
        )
        try:
            yield Tile(
                images.read_image(listing.root / path), caption, hints.get(path) if hints else None
            )
        except images.UnreadableImage:
            yield Tile(np.zeros((1, 1, 1), np.uint8), f"unreadable: {caption}")


def tiles_of_predictions(found: Predictions, count: int) -> Iterator[Tile]:
    """Red crosses are predictions, and green rings the labels."""
    shift = found.points.origin - 0.5
    for row, path, points, truth in zip(
        found.rows[:count], found.paths, found.pixels, found.truth()
    ):
        yield Tile(found.source.image(row), path[-24:], None, points + shift, truth + shift)


def tiles_of_layer(model: Path, count: int, phase: str) -> Iterator[Tile]:
    """The output of the net's first data layer, with its mean and scale undone where known."""
    number = getattr(caffe, phase)
    sources = [
        one for one in prototxt.read_net(model).layer if not one.bottom and in_phase(one, number)
    ]
    layer = next((one for one in sources if one.type not in ("Input", "Parameter")), None)
    if layer is None:
        raise InputError(f"{model} has no data layer in {phase}")
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, model.name).write_text(
            text_format.MessageToString(caffe_pb2.NetParameter(layer=[layer]))
        )
        net = load_net(Path(folder, model.name), number)
    while count > 0:
        with as_input_errors():
            net.forward()
        batch, *others = (net.blobs[name].data for name in layer.top)
        if batch.ndim != 4 or batch.shape[1] not in (1, 3):
            raise InputError(f"layer {layer.name!r} gives {batch.shape}, not grey or colour images")
        for index, image in enumerate(_pixels(layer, batch.transpose(0, 2, 3, 1))[:count]):
            own = [top[index] for top in others]
            caption = " ".join(f"{value.item():g}" for value in own if value.size == 1)
            points = None
            if data_sources.is_ours(layer, "KeypointData"):
                values = np.where(own[-1] if len(own) > 1 else True, own[0], np.nan)
                points = Points(()).to_pixels(values.reshape(-1, 2), image.shape[:2])
            yield Tile(image, caption, None, points)
        count -= len(batch)


def _pixels(layer: caffe_pb2.LayerParameter, batch: np.ndarray) -> np.ndarray:
    transform = layer.transform_param
    mean, scale = list(transform.mean_value) or [0], transform.scale
    if options := data_sources.our_data_options(layer):
        mean, scale = list(options.mean), options.scale
    return _as_bytes(batch / scale + mean)


def _as_bytes(values: np.ndarray) -> np.ndarray:
    """Values that are not pixels, such as those less a mean image, are stretched to be seen."""
    low, high = float(values.min()), float(values.max())
    if values.dtype != np.uint8 and (low < -0.5 or not 1 < high < 255.5):
        values = (values - low) * 255 / max(high - low, 1e-9)
    return np.round(values).astype(np.uint8)


def draw_sheet(tiles: list[Tile]) -> Figure:
    columns = min(len(tiles), max(8, math.ceil(math.sqrt(len(tiles)))))
    rows = math.ceil(len(tiles) / columns)
    figure = Figure(figsize=(1.3 * columns, 1.55 * rows))
    for index, (image, caption, hint, points, truth) in enumerate(tiles):
        row, column = divmod(index, columns)
        axes = figure.add_axes(
            ((column + 0.03) / columns, 1 - (row + 0.98) / rows, 0.94 / columns, 0.84 / rows)
        )
        axes.imshow(np.broadcast_to(image, (*image.shape[:2], 3))[..., ::-1])
        axes.autoscale(False)
        axes.axis("off")
        axes.set_title(plain(caption[:24].encode(errors="replace").decode()), size=7, pad=2)
        if truth is not None:
            axes.scatter(
                truth[:, 0], truth[:, 1], s=14, facecolors="none", edgecolors="lime", linewidths=0.5
            )
        if points is not None:
            axes.scatter(points[:, 0], points[:, 1], s=10, c="red", marker="x", linewidths=0.7)
        if hint:  # Red on the image's left and cyan on its right, so that a swap shows.
            axes.scatter(
                hint.values[0:10:2],
                hint.values[1:10:2],
                s=6,
                c=["red", "cyan", "yellow", "red", "cyan"],
            )
        if hint and hint.box is not None:
            x, y, width, height = hint.box
            axes.add_patch(
                Rectangle((x, y), width, height, fill=False, color="lime", linewidth=0.7)
            )
    return figure
