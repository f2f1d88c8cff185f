"""Small nets in the forks' own words, with seeded inputs.

OpenCV 4 is the reference for those of CASES. Those of WORKED_OUT have what OpenCV lacks or gets
wrong, so their outputs are worked out here from the forks' rules.
"""

from pathlib import Path

import numpy as np

from facecaffe.nets.convert.conversion import convert
from tests.engine.layer_cases import layer
from tests.support.pycaffe import input_layer

OPENCV_OUTPUTS = Path(__file__).with_name("opencv_outputs.npz")

random = np.random.RandomState(0)
X = random.randn(2, 6, 7, 8).astype(np.float32) * 4
FEATURES = {"x": X[:, :1, :3, :4], "image": np.zeros((2, 1, 30, 48), np.float32)}
CASES = {}  # The layers, whose last top is y, and their inputs.


def case(name, kind, options, **inputs):
    inputs = inputs or {"x": X}
    CASES[name] = (layer(kind, options, " ".join(inputs)), inputs)


def prior_box(options, top="y"):
    return layer("PriorBox", f"prior_box_param {{ {options} }}", "x image", top)


def detection_case(name, options, suppression, classes=3, boxes=1, spread=1):
    priors = "min_size: 12 max_size: 20 aspect_ratio: 2 clip: false variance: [0.1, 0.15, 0.2, 0.3]"
    count = 3 * 4 * 4
    offsets = random.randn(2, count * boxes * 4).astype(np.float32) * spread
    scores = random.rand(2, count * classes).astype(np.float32)
    options = f"num_classes: {classes} {options} nms_param {{ {suppression} }}"
    detection = layer("DetectionOutput", f"detection_output_param {{ {options} }}", "at of priors")
    CASES[name] = (prior_box(priors, "priors") + detection, dict(FEATURES, at=offsets, of=scores))


case("permute", "Permute", "permute_param { order: [0, 2, 3, 1] }")
case("permute the batch", "Permute", "permute_param { order: [2, 0, 1] }", x=X[0])
case("normalize images", "Normalize", "norm_param { }")
case("normalize positions", "Normalize", "norm_param { across_spatial: false eps: 3 }")
case(
    "normalize channels", "Normalize", "norm_param { across_spatial: false channel_shared: false }"
)

PRIORS = {
    "ratios": "min_size: [8, 16] max_size: [12, 30] aspect_ratio: [2, 3, 0.5] clip: false",
    "unflipped": "min_size: 20 aspect_ratio: [1, 2] flip: false clip: true variance: 0.3",
    "step": "min_size: 8 step: 8 offset: 0.25 clip: false variance: [0.1, 0.2, 0.3, 0.4]",
    "steps": "min_size: 8 step_h: 7 step_w: 9 clip: false",
}
for name, options in PRIORS.items():
    variance = "" if "variance" in options else "variance: 0.1"  # OpenCV has no default.
    CASES[f"priors {name}"] = (prior_box(f"{options} {variance}"), FEATURES)

USUAL = "share_location: true background_label_id: 0"
detection_case(
    "detect centres",
    f"{USUAL} code_type: CENTER_SIZE keep_top_k: 200 confidence_threshold: 0.5",
    "nms_threshold: 0.3",
)
detection_case(
    "detect the best",
    f"{USUAL} code_type: CENTER_SIZE keep_top_k: 9 confidence_threshold: 0.1 clip: true",
    "nms_threshold: 0.45 top_k: 8",
)
detection_case(
    "detect corners",
    "share_location: true background_label_id: 1 code_type: CORNER keep_top_k: 200",
    "nms_threshold: 0.2 top_k: 20",
    spread=0.3,
)
detection_case(
    "detect a box for each class",
    "share_location: false background_label_id: -1 code_type: CENTER_SIZE keep_top_k: 200 "
    "confidence_threshold: 0.6",
    "nms_threshold: 0.4",
    boxes=3,
)

POOLINGS = {
    "max": "kernel_size: 3 stride: 2",
    "padded": "kernel_size: 3 stride: 2 pad: 1",
    "average": "pool: AVE kernel_size: 2 stride: 2",
    "sides": "pool: AVE kernel_h: 2 kernel_w: 3 stride_h: 3 stride_w: 2 pad_h: 1 pad_w: 0",
    "one window": "kernel_size: 7 stride: 3",
    "sparse": "kernel_size: 1 stride: 2",
}
for name, options in POOLINGS.items():
    case(f"floor {name}", "Pooling", f"pooling_param {{ {options} ceil_mode: false }}")
case("ceil", "Pooling", "pooling_param { kernel_size: 3 stride: 2 ceil_mode: true }")

case("relu6", "ReLU6", "")
case("swish", "Swish", "")
case("shuffle", "ShuffleChannel", "shuffle_channel_param { group: 2 }")
case("shuffle nothing", "ShuffleChannel", "shuffle_channel_param { group: 1 }")
case("interp size", "Interp", "interp_param { height: 10 width: 5 }")
case("interp zoom", "Interp", "interp_param { zoom_factor: 2 }", x=X[:, :2])
REGIONS = np.float32([[0, 0, 0, 15, 13], [1, 3, 5, 9, 6], [1, 8, 8, 40, 40], [0, 4, 4, 2, 2]])
ROI_POOLING = "roi_pooling_param { pooled_h: 2 pooled_w: 3 spatial_scale: 0.5 }"
case("regions", "ROIPooling", ROI_POOLING, x=X, regions=REGIONS)

WORKED_OUT = {}  # As CASES, and then y.


def worked_out(name, kind, options, y, **inputs):
    inputs = {name: np.float32(x) for name, x in (inputs or {"x": X}).items()}
    WORKED_OUT[name] = (layer(kind, options, " ".join(inputs)), inputs, np.float32(y))


def worked_out_priors(name, options, image_side, corners, variance=0.1):
    y = np.stack([corners, np.full_like(corners, variance, float)]).reshape(1, 2, -1)
    inputs = {"x": np.zeros((1, 1, 1, 1)), "image": np.zeros((1, 1, image_side, image_side))}
    worked_out(name, "PriorBox", f"prior_box_param {{ {options} }}", y, **inputs)


def worked_out_detections(name, options, priors, offsets, scores, rows):
    """There is one class besides the background, and each variance is a half."""
    priors = np.stack([priors, np.full_like(priors, 0.5, float)]).reshape(1, 2, -1)
    scores = np.stack([np.ones_like(scores), scores], axis=-1).reshape(len(scores), -1)
    options = f"detection_output_param {{ num_classes: 2 {options} }}"
    worked_out(name, "DetectionOutput", options, [[rows]], at=offsets, of=scores, priors=priors)


worked_out("permute in part", "Permute", "permute_param { order: 3 }", X.transpose(3, 0, 1, 2))
SCALES = np.random.RandomState(0).uniform(-1, 1, (6, 1, 1))  # As `randomize_parameters` has them.
UNIT_IMAGES = X / np.sqrt((X**2).sum((1, 2, 3), keepdims=True))
BY_CHANNEL = "normalize_bbox_param { channel_shared: false }"
worked_out("normalize and scale", "NormalizeBBox", BY_CHANNEL, UNIT_IMAGES * SCALES)

worked_out_priors("whole sizes, unclipped", "min_size: 20.9", 10, [-0.5, -0.5, 1.5, 1.5])
worked_out_priors("given image", "min_size: 20 img_h: 100 img_w: 50", 10, [0.3, 0.4, 0.7, 0.6])
TILED = [(64 + x, 64 + y, 31) for y in (-16, -8, 0, 8) for x in (-16, -8, 0, 8)]
TILED += [(64 + x, 64 + y, 63) for y in (-16, 0) for x in (-16, 0)] + [(64, 64, 127)]
CORNERS = np.array([(x - s / 2, y - s / 2, x + s / 2, y + s / 2) for x, y, s in TILED]) / 128
worked_out_priors("faceboxes", "min_size: [32, 64, 128] faceboxes: true", 128, CORNERS)

BOX = [[0.2, 0.2, 0.4, 0.6]]
for name, options, box in [
    ("corner sizes", "code_type: CORNER_SIZE", [0.3, 0, 0.45, 0.8]),
    (
        "variance in the target",
        "code_type: 3 variance_encoded_in_target: true",
        [0.4, -0.2, 0.5, 1],
    ),
]:
    worked_out_detections(name, options, BOX, [[1, -1, 0.5, 1]], [[0.7]], [[0, 1, 0.7, *box]])
NO_OFFSETS = np.zeros((2, 4))
EMPTY_ROWS = [[0, *[-1] * 6], [1, *[-1] * 6]]
for name, scores, rows in [
    ("nothing found", [[0.5], [0.25]], EMPTY_ROWS),
    ("found in one image", [[0.5], [0.75]], [[1, 1, 0.75, *BOX[0]]]),
]:
    worked_out_detections(name, "confidence_threshold: 0.5", BOX, NO_OFFSETS, scores, rows)
# The second and the third overlap the first by 0.6 and 0.5, and the last is the first inside out.
BOXES = [[0, 0, 1, 1], [0, 0, 1, 0.6], [0, 0.5, 1, 1], [1, 1, 0, 0]]
SCORES = [0.9, 0.8, 0.7, 0.6]
for name, suppression, kept in [
    ("fixed limit", "nms_threshold: 0.7 top_k: -1", [0, 1, 2, 3]),
    ("adapted limit", "nms_threshold: 0.7 eta: 0.8", [0, 2, 3]),
]:
    rows = [[0, 1, SCORES[index], *BOXES[index]] for index in kept]
    options = f"keep_top_k: -1 nms_param {{ {suppression} }}"
    worked_out_detections(name, options, BOXES, np.zeros((1, 16)), [SCORES], rows)

FACTORS = X[:, :, :1, :1]
worked_out("axpy", "Axpy", "", FACTORS * X + X[::-1], a=FACTORS, x=X, z=X[::-1])
worked_out("clip", "Clip", "clip_param { min: -inf max: 1.5 }", np.minimum(X, 1.5))
STEEP_SWISH = X / (1 + np.exp(-2 * X))
worked_out("steep swish", "Swish", "swish_param { beta: 2 }", STEEP_SWISH)
WORKED_OUT["swish in place"] = (
    layer("Power") + layer("Swish", "swish_param { beta: 2 }", "y", "y"),
    {"x": X},
    STEEP_SWISH,
)
FLOOR = "pooling_param { kernel_size: 2 stride: 2 round_mode: FLOOR }"
worked_out("round down", "Pooling", FLOOR, X[:, :, :6].reshape(2, 6, 3, 2, 4, 2).max((3, 5)))
worked_out("upsample", "Upsample", "upsample_param { scale: 2 }", X.repeat(2, 2).repeat(2, 3))
UNEVEN = "upsample_param { mode: NEAREST height_scale: 3 width_scale: 2 }"
worked_out("upsample unevenly", "Upsample", UNEVEN, X.repeat(3, 2).repeat(2, 3))
SHRINK = "interp_param { shrink_factor: 2 pad_beg: -1 pad_end: -1 }"
worked_out("interp shrink", "Interp", SHRINK, X[:, :, 1:6:2, 1:6:2], x=X[..., :7])
worked_out("interp like", "Interp", "", X[:, :, ::3, ::7], x=X, like=X[:, :, :3, :2])
DROPOUT = "dropout_param { dropout_ratio: 0.25 scale_train: false }"
worked_out("unscaled dropout", "Dropout", DROPOUT, X * 0.75)


def fork_text(layers, inputs):
    return input_layer(**{name: x.shape for name, x in inputs.items()}) + layers


def converted_text(text, folder):
    (folder / "fork").write_text(text)
    return convert(folder / "fork", None)[0]
