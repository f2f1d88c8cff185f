"""compute_image_mean: the mean of a database's images."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from caffe import glog
from caffe.cli.gflags import Parser
from caffe.cli.programs import output
from caffe.errors import CaffeError, located
from caffe.formats import pictures
from caffe.formats.databases import reading
from caffe.proto.caffe_pb2 import BlobProto


def compute_image_mean(words: list[str]) -> None:
    """Write the mean of a database's images as a binaryproto, and log each channel's mean."""
    usage = "[flags] INPUT_DB [OUTPUT_FILE]"
    parser = Parser("compute_image_mean", usage, compute_image_mean.__doc__)
    parser.add_argument("input_db")
    parser.add_argument("output_file", nargs="?")
    parser.backend_flag()
    flags = parser.start(words)
    if flags.output_file:
        output.require_apart(flags.output_file, f"{flags.input_db}/data.mdb")

    try:
        with reading.opened(flags.input_db, flags.backend) as scan:
            glog.info(f"Opened {flags.backend} {flags.input_db}")
            mean = _mean_of(scan(0), flags.input_db)
    except OSError as error:
        title = reading.TITLES[flags.backend]
        raise CaffeError(f"cannot read the {title} {flags.input_db}: {error}") from None

    channels, height, width = mean.shape
    if flags.output_file:
        glog.info(f"Write to {flags.output_file}")
        values = mean.ravel().tolist()
        blob = BlobProto(num=1, channels=channels, height=height, width=width, data=values)
        output.write(flags.output_file, blob.SerializeToString())
    glog.info(f"Number of channels: {channels}")
    for channel, plane in enumerate(mean):
        glog.info(f"mean_value channel [{channel}]: {plane.mean():g}")


def _mean_of(records: Iterable[reading.Record], folder: str) -> np.ndarray:
    glog.info("Starting iteration")
    # Caffe sums in float32, which is no longer exact after 65,793 images.
    total: np.ndarray = np.zeros(0, np.float64)
    for count, (key, record) in enumerate(records, 1):
        with located(f"record {key.decode(errors='replace')} of {folder}"):
            image, _ = pictures.unpack(record, color=None)
            if count == 1:
                total = np.zeros(image.shape, np.float64)
            if image.shape != total.shape:
                raise CaffeError(
                    f"is {image.shape}, but the first image is {total.shape}. "
                    "Build the database with -resize_height and -resize_width."
                )
        total += image
        if count % 10000 == 0:
            glog.info(f"Processed {count} files.")
    if count % 10000:
        glog.info(f"Processed {count} files.")
    return total / count
