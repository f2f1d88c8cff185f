"""A picture of what a net would be fed: faces from any source, with labels and landmarks."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

import caffe
from caffe.proto import caffe_pb2
from face_io.calls import option
from face_io.datasets import is_built, open_faces, open_listing
from face_io.errors import InputError, first_few
from face_io.labels.points import Points
from face_io.models import prototxt
from face_io.models.extras import as_input_errors
from face_io.models.loading import load_definition
from face_io.pixels.images import resize
from face_io.pixels.unreadable import UnreadableImages
from face_io.results import Result
from face_io.text.landmarks import Hint, Hints
from face_io.writing.figures import escaped_text, save_figure
from facecaffe.nets import data_sources
from facecaffe.nets.instance import in_phase
from facecaffe.training.data_layers import close_data_layers

if TYPE_CHECKING:
    from facecaffe.recognition.prediction.keypoints import Predictions

_CAPTION_LENGTH = 24
_FEWEST_COLUMNS = 8
_LONGEST_SIDE = 512
# Points on the image's left are red and those on its right cyan, so that a swap shows.
_LANDMARK_COLOURS = ["red", "cyan", "yellow", "red", "cyan"]


class Tile(NamedTuple):
    """One face of a sheet, and what to draw on it."""

    image: np.ndarray  # height x width x channels, uint8, grey or BGR
    caption: str
    hint: Hint | None = None  # These are the five landmarks and the box from a file.
    points: np.ndarray | None = None  # P x 2, in pixels, drawn as red crosses
    truth: np.ndarray | None = None  # P x 2, in pixels, drawn as green rings


@dataclass(frozen=True, repr=False)
class ContactSheet(Result):
    """The picture that contact_sheet drew. Its rows are the faces, in reading order.

    Attributes:
        path: Its file.
        images: The number of faces on it.
        tiles: Each face's `caption`, and its `image` as uint8 of height x width x channels, BGR.
        figure: The picture as a Matplotlib figure, which pyplot does not know of.
    """

    path: Path
    images: int
    tiles: list[Tile] = field(repr=False)
    figure: Figure = field(repr=False)
    notes: Sequence[str] = ()

    def rows(self) -> list[dict[str, Any]]:
        rows = []
        for tile in self.tiles:
            height, width = tile.image.shape[:2]
            rows.append({"caption": tile.caption, "height": height, "width": width})
        return rows

    def _picture(self) -> Path:
        return self.path


def write_sheet(
    source: Path,
    out: Path,
    count: int,
    seed: int | None,
    root: Path | None,
    landmarks: Path | None,
    phase: str,
    force: bool,
) -> ContactSheet:
    """Draw up to `count` faces of the source: the first ones or, with a seed, a random few."""
    unreadable = UnreadableImages()
    if source.suffix == ".prototxt":
        tiles = tiles_of_layer(source, count, phase)
    elif is_built(source):
        if landmarks:
            raise InputError(
                f"{option('landmarks')} goes with a list or a folder, whose paths it names"
            )
        tiles = _tiles_of_built_set(source, count, seed)
    else:
        tiles = _tiles_of_files(source, count, seed, root, landmarks, unreadable)
    figure = draw_sheet(tiles)
    save_figure(figure, out, force)

    notes = []
    if unreadable:
        notes.append(f"{len(unreadable):,} are unreadable: {first_few(unreadable.entries(), 3)}")
    return ContactSheet(out, len(tiles), tiles, figure, notes)


def _chosen(total: int, count: int, seed: int | None) -> np.ndarray:
    if seed is None:
        return np.arange(min(total, count))
    return np.sort(np.random.default_rng(seed).permutation(total)[:count])


def _tiles_of_built_set(source: Path, count: int, seed: int | None) -> list[Tile]:
    faces = open_faces(source, check_labels=False)
    name_of_label = dict(enumerate(faces.names or ()))
    tiles = []
    for index in _chosen(len(faces), count, seed):
        label = faces.labels[index]
        caption = f"{label:g} {name_of_label.get(label, '')}"
        tiles.append(Tile(_as_bytes(faces.image(index)), caption))
    return tiles


def _tile_of_photo(photo: np.ndarray, caption: str, hint: Hint | None) -> Tile:
    """A camera's photos are shrunk, since a sheet of them would take gigabytes."""
    scale = _LONGEST_SIDE / max(photo.shape[:2])
    if scale >= 1:
        return Tile(photo, caption, hint)
    height, width = (max(round(side * scale), 1) for side in photo.shape[:2])
    return Tile(resize(photo, (height, width)), caption, hint and Hint(hint.values * scale))


def _tiles_of_files(
    source: Path,
    count: int,
    seed: int | None,
    root: Path | None,
    landmarks: Path | None,
    unreadable: UnreadableImages,
) -> list[Tile]:
    """An image that cannot be read gets a black tile, and is added to `unreadable`."""
    listing = open_listing(source, root)
    written_labels = listing.written_labels()
    hints = Hints(landmarks) if landmarks else None
    tiles = []
    chosen = _chosen(len(listing.paths), count, seed)
    for index in chosen:
        path = listing.paths[index]
        label = listing.labels[index]
        name = listing.names[label] if listing.named else ""
        caption = f"{written_labels[label]} {name}"
        file = unreadable.read(listing.root, path)
        if file:
            tiles.append(_tile_of_photo(file.image, caption, hints.get(path) if hints else None))
        else:
            tiles.append(Tile(np.zeros((1, 1, 1), np.uint8), f"unreadable: {caption}"))
    if all(listing.paths[index] in unreadable.reasons for index in chosen):
        raise InputError(
            f"none of the images chosen from {source} can be read "
            f"({first_few(unreadable.entries(), 2)}). "
            f"{option('root')} says where a list's paths start."
        )
    return tiles


def tiles_of_predictions(found: Predictions, count: int) -> list[Tile]:
    """Return the first `count` images, with their predicted points and their labelled ones."""
    shift = found.points.origin - 0.5  # Matplotlib has 0 in the middle of the first pixel.
    predictions = zip(found.rows[:count], found.paths, found.pixels, found.truth())
    tiles = []
    for row, path, points, truth in predictions:
        image = found.source.image(row)
        end_of_path = path[-_CAPTION_LENGTH:]
        tiles.append(Tile(image, end_of_path, points=points + shift, truth=truth + shift))
    return tiles


def tiles_of_layer(model: Path, count: int, phase: str) -> list[Tile]:
    """Return the first `count` images of the net's first data layer in "TRAIN" or "TEST".

    The layer's mean and scale are undone, where they are known.
    """
    layer = _first_data_layer(model, phase)
    net = load_definition(caffe_pb2.NetParameter(layer=[layer]), getattr(caffe, phase))
    tiles: list[Tile] = []
    try:
        while len(tiles) < count:
            with as_input_errors():
                net.forward()
            tiles += _tiles_of_batch(layer, [net.blobs[name].data for name in layer.top])
    finally:
        close_data_layers([net])
    return tiles[:count]


def _first_data_layer(model: Path, phase: str) -> caffe_pb2.LayerParameter:
    for layer in prototxt.read_net(model).layer:
        reads_data = not layer.bottom and layer.type not in ("Input", "Parameter")
        if reads_data and in_phase(layer, getattr(caffe, phase)):
            return layer
    raise InputError(f"{model} has no data layer in {phase}")


def _tiles_of_batch(layer: caffe_pb2.LayerParameter, tops: list[np.ndarray]) -> list[Tile]:
    """The first top has the images, as N x C x H x W, and the others their labels."""
    batch, *label_tops = tops
    if batch.ndim != 4 or batch.shape[1] not in (1, 3):
        raise InputError(f"layer {layer.name!r} gives {batch.shape}, not grey or colour images")
    has_keypoints = data_sources.is_ours(layer, "KeypointData")
    tiles = []
    for index, image in enumerate(_pixels(layer, batch.transpose(0, 2, 3, 1))):
        labels = [top[index] for top in label_tops]
        caption = " ".join(f"{label.item():g}" for label in labels if label.size == 1)
        points = _keypoints_on(image, labels) if has_keypoints else None
        tiles.append(Tile(image, caption, points=points))
    return tiles


def _keypoints_on(image: np.ndarray, labels: list[np.ndarray]) -> np.ndarray:
    """Return KeypointData's coordinates as P x 2 pixels, with NaN where its mask, if any, is 0."""
    coordinates = labels[0]
    if len(labels) > 1:
        coordinates = np.where(labels[-1], coordinates, np.nan)
    return Points(()).to_pixels(coordinates.reshape(-1, 2), image.shape[:2])


def _pixels(layer: caffe_pb2.LayerParameter, batch: np.ndarray) -> np.ndarray:
    options = data_sources.our_data_options(layer)
    if options:
        return _as_bytes(batch / options.scale + list(options.mean))
    transform = layer.transform_param
    return _as_bytes(batch / transform.scale + (list(transform.mean_value) or [0]))


def _as_bytes(values: np.ndarray) -> np.ndarray:
    """Values that are not pixels, such as those less a mean image, are stretched to be seen."""
    low = float(values.min())
    high = float(values.max())
    look_like_pixels = low >= -0.5 and 1 < high < 255.5
    if values.dtype != np.uint8 and not look_like_pixels:
        values = (values - low) * 255 / max(high - low, 1e-9)
    return np.round(values).astype(np.uint8)


def draw_sheet(tiles: Sequence[Tile]) -> Figure:
    """Lay the tiles out in rows of eight or, if there are many, in a square."""
    columns = max(_FEWEST_COLUMNS, math.ceil(math.sqrt(len(tiles))))
    columns = min(columns, len(tiles))
    rows = math.ceil(len(tiles) / columns)
    figure = Figure(figsize=(1.3 * columns, 1.55 * rows))
    for index, tile in enumerate(tiles):
        row, column = divmod(index, columns)
        left = (column + 0.03) / columns
        bottom = 1 - (row + 0.98) / rows
        axes = figure.add_axes((left, bottom, 0.94 / columns, 0.84 / rows))
        _draw_face(axes, tile)
        _draw_marks(axes, tile)
    return figure


def _draw_face(axes: Axes, tile: Tile) -> None:
    bgr = np.broadcast_to(tile.image, (*tile.image.shape[:2], 3))
    axes.imshow(bgr[..., ::-1])
    axes.autoscale(False)
    axes.axis("off")
    # A file's name need not be UTF-8, but Matplotlib's text must be.
    caption = tile.caption[:_CAPTION_LENGTH].encode(errors="replace").decode()
    axes.set_title(escaped_text(caption), size=7, pad=2)


def _draw_marks(axes: Axes, tile: Tile) -> None:
    if tile.truth is not None:
        x, y = tile.truth.T
        axes.scatter(x, y, s=14, facecolors="none", edgecolors="lime", linewidths=0.5)
    if tile.points is not None:
        x, y = tile.points.T
        axes.scatter(x, y, s=10, c="red", marker="x", linewidths=0.7)
    if tile.hint:
        x, y = tile.hint.values[:10].reshape(5, 2).T
        axes.scatter(x, y, s=6, c=_LANDMARK_COLOURS)
    if tile.hint and tile.hint.box is not None:
        x, y, width, height = tile.hint.box
        axes.add_patch(Rectangle((x, y), width, height, fill=False, color="lime", linewidth=0.7))
