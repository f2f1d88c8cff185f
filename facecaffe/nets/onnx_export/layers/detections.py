"""The ONNX form of DetectionOutput.

Each of N images has K candidates for each of C classes. They keep their places until the last step,
and one that is dropped only loses its score. That leaves the rows in SSD's order with no sorting.
"""

from __future__ import annotations

import numpy as np
from onnx import TensorProto

from caffe_layers.forks.ssd.detection_output import COLUMNS, DetectionOptions
from caffe_layers.maths.detections import LEAST_ADAPTED_LIMIT
from face_io.errors import InputError
from facecaffe.nets.data_sources import our_options
from facecaffe.nets.onnx_export.graph import LayerView, Value

_DROPPED = np.finfo(np.float32).min  # As a score.


def detection_output(layer: LayerView) -> Value:
    """The detections of the whole batch, as 1 x 1 x D x 7."""
    options: DetectionOptions = our_options(layer.spec)
    if options.eta < 1 and options.nms_threshold > LEAST_ADAPTED_LIMIT:
        raise InputError("lowers its threshold by eta as it goes, which ONNX cannot. Remove eta.")
    priors = layer.bottom_shapes[2][2] // 4
    per_class = min(options.top_k or priors, priors)
    per_image = len(options.labels) * per_class

    scores, boxes = _candidates(layer, options, priors, per_class)
    scores = _suppressed(layer, options, scores, boxes, per_class)
    scores = layer.op("Reshape", scores, [-1, per_image])
    if options.keep_top_k and options.keep_top_k < per_image:
        best, places = layer.op_with_outputs("TopK", 2, scores, [options.keep_top_k], axis=1)
        scores = layer.op("ScatterElements", _all_dropped(layer, scores), places, best, axis=1)
    boxes = layer.op("Reshape", boxes, [-1, per_image, 4])
    return _rows(layer, np.repeat(options.labels, per_class), scores, boxes)


def _candidates(
    layer: LayerView, options: DetectionOptions, priors: int, per_class: int
) -> tuple[Value, Value]:
    """The best scores of each class (N x C x K), and their boxes (N x C x K x 4)."""
    scores = layer.op("Reshape", layer.inputs[1], [-1, priors, options.num_classes])
    scores = layer.op("Transpose", scores, perm=[0, 2, 1])
    scores = layer.op("Gather", scores, options.labels, axis=1)
    scores, places = layer.op_with_outputs("TopK", 2, scores, [per_class], axis=2)

    offsets = layer.op("Reshape", layer.x, [-1, priors, options.boxes_per_prior, 4])
    boxes = _decoded(layer, options, layer.op("Transpose", offsets, perm=[0, 2, 1, 3]), priors)
    of_each_class = [0 if options.share_location else label for label in options.labels]
    boxes = layer.op("Gather", boxes, of_each_class, axis=1)
    places = layer.op("Tile", layer.op("Unsqueeze", places, [3]), [1, 1, 1, 4])
    return scores, layer.op("GatherElements", boxes, places, axis=2)


def _decoded(layer: LayerView, options: DetectionOptions, offsets: Value, count: int) -> Value:
    """As `decode` in caffe_layers.maths.detections, for offsets of N x C x P x 4."""
    both = layer.op("Reshape", layer.inputs[2], [1, 2, count, 4])
    priors, variances = layer.op_with_outputs("Split", 2, both, axis=1)
    if not options.variance_encoded_in_target:
        offsets = layer.op("Mul", offsets, variances)
    near, far = _halves(layer, priors)
    sizes = layer.op("Sub", far, near)

    if options.code_type == "CENTER_SIZE":
        shifts, growths = _halves(layer, offsets)
        centres = layer.op("Add", near, layer.op("Mul", layer.affine(shifts, shift=0.5), sizes))
        reaches = layer.op("Mul", layer.op("Exp", growths), layer.affine(sizes, 0.5))
        corners = [layer.op(side, centres, reaches) for side in ("Sub", "Add")]
        boxes = layer.op("Concat", *corners, axis=3)
    else:
        if options.code_type == "CORNER_SIZE":
            offsets = layer.op("Mul", offsets, layer.op("Concat", sizes, sizes, axis=3))
        boxes = layer.op("Add", priors, offsets)
    return layer.op("Clip", boxes, 0.0, 1.0) if options.clip else boxes


def _halves(layer: LayerView, boxes: Value) -> list[Value]:
    return layer.op_with_outputs("Split", 2, boxes, axis=3)


def _suppressed(
    layer: LayerView, options: DetectionOptions, scores: Value, boxes: Value, per_class: int
) -> Value:
    """The scores, with those dropped that are too low or whose box a better one overlaps."""
    # ONNX would turn a box that is inside out the right way round. To SSD it has no area.
    near, far = _halves(layer, boxes)
    boxes = layer.op("Concat", near, layer.op("Max", near, far), axis=3)
    # Each class of each image is an image of its own here, since it may have boxes of its own.
    boxes = layer.op("Reshape", boxes, [-1, per_class, 4])
    scores = layer.op("Reshape", scores, [-1, 1, per_class])
    most = min(options.keep_top_k or per_class, per_class)
    limits = [np.array([min(options.nms_threshold, 1)])]
    if options.confidence_threshold is not None:  # OpenCV refuses a stand-in below 0.
        limits.append(np.array([options.confidence_threshold]))
    places = layer.op("NonMaxSuppression", boxes, scores, [most], *limits)
    kept = layer.op("GatherND", scores, places)
    return layer.op("ScatterND", _all_dropped(layer, scores), places, kept)


def _all_dropped(layer: LayerView, scores: Value) -> Value:
    return layer.op("Expand", _DROPPED, layer.op("Shape", scores))


def _rows(layer: LayerView, labels: np.ndarray, scores: Value, boxes: Value) -> Value:
    """A row for each score that is left or, if there is none, SSD's empty row for each image."""
    scores = layer.op("Unsqueeze", scores, [2])
    shape = layer.op("Shape", scores)
    zero = layer.graph.constant(layer.name, np.array(0, np.int64))
    batch_size = layer.op("Cast", layer.op("Gather", shape, zero), to=TensorProto.FLOAT)
    images = layer.op("Reshape", layer.op("Range", 0.0, batch_size, 1.0), [-1, 1, 1])

    numbers = [layer.op("Expand", values, shape) for values in (images, labels[:, None])]
    rows = layer.op("Concat", *numbers, scores, boxes, axis=2)
    empty_rows = layer.op("Pad", images, [0, 0, 0, 0, 0, COLUMNS - 1], -1.0)
    rows = layer.op("Reshape", layer.op("Concat", rows, empty_rows, axis=1), [-1, COLUMNS])

    is_kept = layer.op("Greater", scores, _DROPPED)
    none_is_kept = layer.op("Not", layer.op("Greater", layer.op("ReduceMax", scores), _DROPPED))
    is_empty = layer.op("Expand", none_is_kept, layer.op("Shape", images))
    is_shown = layer.op("Reshape", layer.op("Concat", is_kept, is_empty, axis=1), [-1])
    places = layer.op("Reshape", layer.op("NonZero", is_shown), [-1])
    return layer.op("Reshape", layer.op("Gather", rows, places, axis=0), [1, 1, -1, COLUMNS])
