"""What a net's data layers would deliver, found without running them."""

from __future__ import annotations

import re
from pathlib import Path

import numpy as np

from caffe.proto import caffe_pb2
from caffe_layers.data.base import BatchOptions
from caffe_layers.data.training import OUR_DATA_LAYERS
from caffe_layers.options import parse_options
from face_io.datasets import open_faces
from face_io.errors import InputError
from face_io.h5 import open_h5
from face_io.pixels.images import Shape, read_image, shape_of

Layer = caffe_pb2.LayerParameter


def is_ours(layer: Layer, *names: str) -> bool:
    python = layer.python_param
    return layer.type == "Python" and python.module == "caffe_layers" and python.layer in names


def reads_data(layer: Layer) -> bool:
    return layer.type in ("Data", "ImageData", "HDF5Data") or is_ours(layer, *OUR_DATA_LAYERS)


def our_data_options(layer: Layer) -> BatchOptions | None:
    if not is_ours(layer, *OUR_DATA_LAYERS):
        return None
    return parse_options(layer.python_param.param_str, OUR_DATA_LAYERS[layer.python_param.layer])


def image_list(layer: Layer) -> list[tuple[str, int]]:
    """Exactly as stock Caffe reads it: split at the last space, and C's `atoi` on the rest."""
    text = Path(layer.image_data_param.source).read_bytes().decode(errors="surrogateescape")
    parts = (line.rpartition(" ") for line in re.findall("[^\n]+|(?<=\n)(?=\n)", text))
    return [
        (path or rest, int((re.findall(r"^\s*[-+]?\d+", rest) or [0])[0]))
        for path, _, rest in parts
    ]


def _h5_files(layer: Layer) -> list[Path]:
    files = list(map(Path, Path(layer.hdf5_data_param.source).read_text(errors="replace").split()))
    if not files:
        raise InputError(f"{layer.hdf5_data_param.source} lists no h5 files")
    return files


def labels_of(layer: Layer, top: str) -> np.ndarray | None:
    """In stored order. None if that top does not hold labels."""
    if layer.type == "HDF5Data":
        parts = []
        for path in _h5_files(layer):
            with open_h5(path, top) as file:
                parts.append(np.ravel(file[top]))
        return np.concatenate(parts)
    if options := our_data_options(layer):
        return dict(zip(layer.top[1:], options.class_labels())).get(top)
    if list(layer.top).index(top) != 1:
        return None
    if layer.type == "ImageData":
        return np.array([label for _, label in image_list(layer)])
    return open_faces(Path(layer.data_param.source), check_labels=False).labels


def top_shapes(layer: Layer, image: Shape | None) -> list[tuple[int, ...]]:
    """`image` stands in for the images' shape, where the data is not at hand."""
    if layer.type == "HDF5Data":
        batch = layer.hdf5_data_param.batch_size
        if image:
            return [(batch, *image), *[(batch,)] * (len(layer.top) - 1)]
        with open_h5(_h5_files(layer)[0], *layer.top) as file:
            return [(batch, *file[name].shape[1:]) for name in layer.top]
    if options := our_data_options(layer):
        each = [image or options.image_shape(), *options.label_shapes()]
        return [(options.batch_size, *shape) for shape in each][: len(layer.top)]
    if layer.type == "Data":
        batch = layer.data_param.batch_size
        image = image or open_faces(Path(layer.data_param.source), check_labels=False).shape
    else:
        batch, image = layer.image_data_param.batch_size, image or _listed_shape(layer)
    crop = layer.transform_param.crop_size
    return [(batch, *((image[0], crop, crop) if crop else image)), (batch,)][: len(layer.top)]


def _listed_shape(layer: Layer) -> Shape:
    options = layer.image_data_param
    size = layer.transform_param.crop_size or options.new_height
    if size:
        return 3 if options.is_color else 1, size, options.new_width or size
    first = (image_list(layer) or [("", 0)])[0][0]
    return shape_of(read_image(options.root_folder + first, gray=not options.is_color))
