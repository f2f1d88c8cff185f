"""The ROIPooling layer of Fast R-CNN. Its windows depend on values, so it works on the host."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Iterator, Sequence

import numpy as np

from caffe_layers.base import Blobs, FaceLayer, set_data, set_diff
from caffe_layers.options import require_at_least
from face_io.errors import InputError
from face_io.models.extras import host_data


@dataclass(frozen=True)
class RoiPoolingOptions:
    """The size of the grid, and the feature map's size as a share of the image's."""

    pooled_h: int
    pooled_w: int
    spatial_scale: float = 1

    def __post_init__(self) -> None:
        require_at_least(1, pooled_h=self.pooled_h, pooled_w=self.pooled_w)


class ROIPooling(FaceLayer):
    """Lays a grid over each region, and gives each cell's maximum, or 0 for a cell off the map.

    Bottoms: features (N x C x H x W), and regions (R x 5: the image's number, left, top, right and
    bottom). Top: R x C x pooled_h x pooled_w.
    """

    bottoms = ("features", "regions")
    tops = ("pooled",)
    options_type = RoiPoolingOptions

    def reshape(self, bottom: Blobs, top: Blobs) -> None:
        features, regions = (tuple(blob.shape) for blob in bottom)
        if len(features) != 4 or bottom[1].count != regions[0] * 5:
            raise InputError(f"needs N x C x H x W and R x 5, not {features} and {regions}")
        top[0].reshape(regions[0], features[1], self.options.pooled_h, self.options.pooled_w)

    def forward(self, bottom: Blobs, top: Blobs) -> None:
        features = host_data(bottom[0])
        pooled = np.zeros(tuple(top[0].shape), np.float32)
        for cell, window in self._windows(bottom):
            pooled[cell] = features[window].max(axis=(1, 2))
        set_data(top[0], pooled)

    def backward(self, top: Blobs, propagate_down: Sequence[bool], bottom: Blobs) -> None:
        if propagate_down[1]:
            set_diff(bottom[1], np.zeros(bottom[1].count, np.float32))
        if not propagate_down[0]:
            return
        features = host_data(bottom[0])
        d_pooled = top[0].diff
        gradient = np.zeros(features.shape, np.float32)
        channels = np.arange(features.shape[1])
        for cell, window in self._windows(bottom):
            values = features[window]
            winners = values.reshape(len(channels), -1).argmax(axis=1)
            rows, columns = np.unravel_index(winners, values.shape[1:])
            gradient[window][channels, rows, columns] += d_pooled[cell]
        set_diff(bottom[0], gradient)

    def _windows(self, bottom: Blobs) -> Iterator[tuple[tuple, tuple]]:
        """For each cell that is on the map, its index in the top and its window's in the bottom."""
        images, _, height, width = bottom[0].shape
        regions = host_data(bottom[1]).reshape(-1, 5)
        scaled = regions[:, 1:] * np.float32(self.options.spatial_scale)
        corners = np.trunc(scaled + np.copysign(0.5, scaled))  # C rounds halves away from zero.
        every_channel = slice(None)
        for region, (left, top, right, lowest) in enumerate(corners):
            image = int(regions[region, 0])
            if not 0 <= image < images:
                raise InputError(f"region {region} is of image {image}, in a batch of {images}")
            across = _spans(left, right, self.options.pooled_w, width)
            for row, rows in _spans(top, lowest, self.options.pooled_h, height):
                for column, columns in across:
                    cell = (region, every_channel, row, column)
                    yield cell, (image, every_channel, rows, columns)


def _spans(first: float, last: float, cells: int, length: int) -> list[tuple[int, slice]]:
    """The number and the pixels of each cell along a side, if it has any."""
    cell_length = np.float32(max(last - first + 1, 1)) / np.float32(cells)
    edges = np.arange(cells + 1, dtype=np.float32) * cell_length  # The fork rounds float32 too.
    starts = (first + np.floor(edges[:-1])).clip(0, length).astype(int)
    ends = (first + np.ceil(edges[1:])).clip(0, length).astype(int)
    spans = [slice(start, end) for start, end in zip(starts, ends)]
    return [(cell, span) for cell, span in enumerate(spans) if span.start < span.stop]
