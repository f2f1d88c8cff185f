"""What a net's data layers would deliver, found without running them."""

from __future__ import annotations

import glob
import re
from contextlib import suppress
from pathlib import Path
from typing import Any, Iterator

import numpy as np

import caffe_layers
from caffe.proto.caffe_pb2 import LayerParameter, NetParameter
from caffe_layers.data.base import BatchOptions
from caffe_layers.data.training import OUR_DATA_LAYERS
from caffe_layers.options import parse_options
from face_io.datasets import open_faces
from face_io.datasets.base import FaceSet
from face_io.errors import InputError
from face_io.h5 import open_h5
from face_io.inputs import note_input
from face_io.pixels.images import Shape, read_image, shape_of

_LEADING_INTEGER = re.compile(r"\s*[-+]?\d+")


def is_ours(layer: LayerParameter, *names: str) -> bool:
    """Whether it is one of the layers of caffe_layers that have these names."""
    python = layer.python_param
    return layer.type == "Python" and python.module == "caffe_layers" and python.layer in names


def type_of(layer: LayerParameter) -> str:
    """The class of a Python layer, and the type of any other."""
    return layer.python_param.layer or layer.type


def reads_data(layer: LayerParameter) -> bool:
    """Whether it is a data layer whose source this module can look into."""
    if reads_leveldb(layer):
        return False
    return layer.type in ("Data", "ImageData", "HDF5Data") or is_ours(layer, *OUR_DATA_LAYERS)


def reads_leveldb(layer: LayerParameter) -> bool:
    """Whether it is a Data layer that asks for a LevelDB, and whose source is one."""
    options = layer.data_param
    asks_for_one = layer.type == "Data" and options.backend == options.LEVELDB
    return asks_for_one and Path(options.source, "CURRENT").is_file()


def our_options(layer: LayerParameter) -> Any:
    """The options of one of our layers, in its own dataclass."""
    python = layer.python_param
    return parse_options(python.param_str, getattr(caffe_layers, python.layer).options_type)


def our_data_options(layer: LayerParameter) -> BatchOptions | None:
    """The options of one of our data layers, or None for any other layer."""
    return our_options(layer) if is_ours(layer, *OUR_DATA_LAYERS) else None


def image_list(layer: LayerParameter) -> list[tuple[str, int]]:
    """An ImageData layer's (path, label) pairs, exactly as stock Caffe reads them.

    It splits each line at the last space, and C's `atoi` makes 0 of a label that is no number.
    """
    text = Path(layer.image_data_param.source).read_bytes().decode(errors="surrogateescape")
    lines = text.split("\n")
    if not lines[-1]:
        lines.pop()
    entries = []
    for line in lines:
        path, _, last_word = line.rpartition(" ")
        number = _LEADING_INTEGER.match(last_word)
        entries.append((path or last_word, int(number[0]) if number else 0))
    return entries


def labels_of(layer: LayerParameter, top: str) -> np.ndarray | None:
    """All the values that a data layer has for `top`, in stored order, or None for no labels."""
    if layer.type == "HDF5Data":
        parts = []
        for path in _h5_files(layer):
            with open_h5(path, top) as file:
                parts.append(np.ravel(file[top]))
        return np.concatenate(parts)
    options = our_data_options(layer)
    if options:
        labels_by_top = dict(zip(layer.top[1:], options.class_labels()))
        return labels_by_top.get(top)
    if list(layer.top).index(top) != 1:
        return None
    if layer.type == "ImageData":
        return np.array([label for _, label in image_list(layer)])
    return _database_of(layer).labels


def top_shapes(layer: LayerParameter, image: Shape | None) -> list[tuple[int, ...]]:
    """The shapes of a data layer's tops. `image` (C x H x W) spares opening its source."""
    if layer.type == "HDF5Data":
        return _h5_top_shapes(layer, image)
    options = our_data_options(layer)
    if options:
        batch_size = options.batch_size
        sample_shapes = [image or options.image_shape(), *options.label_shapes()]
    elif layer.type == "Data":
        batch_size = layer.data_param.batch_size
        sample_shapes = [_cropped(layer, image or _database_of(layer).shape), ()]
    else:
        batch_size = layer.image_data_param.batch_size
        sample_shapes = [_cropped(layer, image or _listed_shape(layer)), ()]
    return [(batch_size, *shape) for shape in sample_shapes[: len(layer.top)]]


def note_data_as_inputs(definition: NetParameter) -> None:
    """Keep this call from replacing a file that the net reads in any phase."""
    for layer in [*definition.layer, *definition.layers]:
        with suppress(InputError, OSError):  # Building the net has the better message for these.
            for source in _sources_named_in(layer):
                for file in _files_of(Path(source)):
                    note_input(file)


def _sources_named_in(layer: Any) -> Iterator[str | Path]:
    """`layer` may also be of the V1 format, which has the same options but no Python layers."""
    names = [
        layer.data_param.source,
        layer.image_data_param.source,
        layer.hdf5_data_param.source,
        layer.transform_param.mean_file,
    ]
    yield from filter(None, names)
    if layer.hdf5_data_param.source:
        yield from _h5_files(layer)
    options = our_data_options(layer) if isinstance(layer, LayerParameter) else None
    if options:
        yield from options.sources()


def _files_of(source: Path) -> list[Path]:
    """Everything in an LMDB's folder, or else a file with its companions, such as its names."""
    if (source / "data.mdb").is_file():
        return list(source.iterdir())
    companions = source.parent.glob(f"{glob.escape(source.name)}.*")
    return [source, *(file for file in companions if file.suffix in (".txt", ".binaryproto"))]


def _database_of(layer: LayerParameter) -> FaceSet:
    return open_faces(Path(layer.data_param.source), check_labels=False)


def _h5_files(layer: LayerParameter) -> list[Path]:
    listing = Path(layer.hdf5_data_param.source)
    names = listing.read_text(errors="replace").split()
    if not names:
        raise InputError(f"{listing} lists no h5 files")
    return [Path(name) for name in names]


def _h5_top_shapes(layer: LayerParameter, image: Shape | None) -> list[tuple[int, ...]]:
    batch_size = layer.hdf5_data_param.batch_size
    if image:
        label_shapes = [(batch_size,) for _ in layer.top[1:]]
        return [(batch_size, *image), *label_shapes]
    with open_h5(_h5_files(layer)[0], *layer.top) as file:
        return [(batch_size, *file[name].shape[1:]) for name in layer.top]


def _cropped(layer: LayerParameter, image: Shape) -> Shape:
    side = layer.transform_param.crop_size
    return (image[0], side, side) if side else image


def _listed_shape(layer: LayerParameter) -> Shape:
    """The shape of an ImageData layer's images: from its options, or else from its first image."""
    options = layer.image_data_param
    height = layer.transform_param.crop_size or options.new_height
    if height:
        channels = 3 if options.is_color else 1
        return channels, height, options.new_width or height
    entries = image_list(layer)
    if not entries:
        raise InputError(f"{options.source} lists no images")
    first_path, _ = entries[0]
    return shape_of(read_image(options.root_folder + first_path, gray=not options.is_color))
