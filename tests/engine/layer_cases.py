"""The layer configurations that are compared with stock Caffe. Options are seeded draws.

All cases draw from one generator, so add new ones at the end. Then store stock Caffe's outputs
again, with `python -m tests.engine.parity.write`.
"""

import numpy as np

from caffe import TEST, TRAIN

random = np.random.RandomState(0)
CASES = {}


def normal(*shape):
    return random.randn(*shape).astype(np.float32)


def whole(low, high, *shape):
    """Few distinct values, so that there are ties."""
    return random.randint(low, high, shape).astype(np.float32)


def image():
    return normal(random.randint(2, 4), random.choice([2, 4, 6]), *random.randint(7, 12, 2))


def layer(kind, options="", bottoms="x", tops="y", name=None):
    ends = [f'bottom: "{b}"' for b in bottoms.split()] + [f'top: "{t}"' for t in tops.split()]
    return f'layer {{ name: "{name or kind}" type: "{kind}" {" ".join(ends)} {options} }}\n'


def net_case(title, layers, phase=TRAIN, backward=True, **inputs):
    CASES[f"{title}-{len(CASES)}"] = (layers, inputs, phase, backward)


def case(kind, options="", tops="y", phase=TRAIN, backward=True, **inputs):
    net_case(kind, layer(kind, options, " ".join(inputs), tops), phase, backward, **inputs)


for kind in ["Convolution", "Deconvolution"]:
    for _ in range(5):
        k, s, d, group = random.randint(1, 4), *random.randint(1, 3, 3)
        options = f"kernel_size: {k} stride: {s} dilation: {d} pad: {random.randint(k)}"
        options += f" group: {group} bias_term: {random.randint(2)}"
        case(kind, f"convolution_param {{ num_output: 4 {options} }}", x=image())
    for options, x in [
        ("kernel_h: 3 kernel_w: 2 pad_h: 1 stride_h: 1 stride_w: 2", image()),
        ("kernel_size: [2, 3] group: 6", normal(2, 6, 5, 4)),
        ("kernel_size: 3", normal(2, 1, 5, 4)),
        ("kernel_size: 3 stride: 2", normal(2, 3, 9)),
        ("kernel_size: [1, 2, 3] pad: [0, 1, 0]", normal(2, 2, 3, 4, 5)),
        ("kernel_size: 2 axis: 2", normal(2, 3, 2, 4, 5)),
    ]:
        case(kind, f"convolution_param {{ num_output: 6 {options} }}", x=x)
    options = "convolution_param { num_output: 2 kernel_size: 2 }"
    case(kind, options, tops="y z", a=normal(2, 3, 4, 4), b=normal(2, 3, 4, 4))

for method in ["MAX", "AVE"]:
    for _ in range(24):
        kernel, stride = random.randint(1, 6, 2), random.randint(1, 5, 2)
        pad = [random.randint(k) * random.randint(2) for k in kernel]
        if method == "MAX":  # Stock's backward pass writes out of bounds for an empty window.
            stride = np.minimum(stride, kernel)
        options = " ".join(
            f"{name}_h: {pair[0]} {name}_w: {pair[1]}"
            for name, pair in [("kernel", kernel), ("stride", stride), ("pad", pad)]
        )
        case(
            "Pooling",
            f"pooling_param {{ pool: {method} {options} }}",
            x=whole(-3, 3, *image().shape),
        )
    case("Pooling", f"pooling_param {{ pool: {method} global_pooling: true }}", x=image())
    options = f"pooling_param {{ pool: {method} kernel_size: 1 stride: 3 }}"
    case("Pooling", options, backward=False, x=normal(1, 2, 5, 8))

for options in ["", "transpose: true", "axis: 2 bias_term: false", "axis: -1", "axis: 0"]:
    case("InnerProduct", f"inner_product_param {{ num_output: 5 {options} }}", x=image())

for options in ["", "relu_param { negative_slope: 0.2 }"]:
    case("ReLU", options, x=whole(-2, 3, 3, 7))
for options in ["", "prelu_param { channel_shared: true }"]:
    for x in [image(), whole(-2, 3, 3, 7), normal(2, 3, 5)]:
        case("PReLU", options, x=x)
case("ELU", "elu_param { alpha: 0.7 }", x=image())
case("Dropout", phase=TEST, x=image())
case("Dropout", "dropout_param { dropout_ratio: 0 }", x=image())

for phase in [TRAIN, TEST]:
    for x in [image(), normal(5, 3)]:
        case(
            "BatchNorm",
            "batch_norm_param { moving_average_fraction: 0.8 eps: 0.01 }",
            phase=phase,
            x=x,
        )
    for scale in ["bias_term: true", "", "axis: 2"]:
        # Under batch statistics a bias has no gradient, and only rounding noise would be compared.
        options = f"num_output: 3 kernel_size: 2 bias_term: {phase == TEST}"
        layers = layer("Convolution", f"convolution_param {{ {options} }}")
        layers += layer("BatchNorm", bottoms="y") + layer(
            "Scale", f"scale_param {{ {scale} }}", "y"
        )
        net_case("in-place chain", layers + layer("PReLU", bottoms="y"), phase, x=image())
case("BatchNorm", "batch_norm_param { use_global_stats: true }", x=image())
case("BatchNorm", "batch_norm_param { use_global_stats: false }", phase=TEST, x=image())

for kind, field in [("Scale", "scale_param"), ("Bias", "bias_param")]:
    bias = "bias_term: true" if kind == "Scale" else ""
    for options in ["", f"num_axes: 0 {bias}", f"axis: -3 num_axes: 2 {bias}", "num_axes: -1"]:
        case(kind, f"{field} {{ {options} }}", x=image())
    case(kind, f"{field} {{ axis: 0 {bias} }}", x=normal(2, 3, 4, 5), s=normal(2, 3))
    case(kind, x=image(), s=np.float32(1.5))

for options in ["", "coeff: [1, -0.5, 2]", "operation: PROD", "operation: MAX"]:
    inputs = {name: whole(-2, 3, 2, 3, 4, 5) for name in "abc"}
    case("Eltwise", f"eltwise_param {{ {options} }}", **inputs)

case("Split", tops="a b c", x=image())
case("Silence", tops="", x=image())
case("DummyData", "dummy_data_param { shape { dim: [2, 3] } data_filler { value: 2 } }", "a b")
options = "num: 1 channels: [2, 3] height: 4 width: 5 data_filler {} data_filler { value: 3 }"
case("DummyData", f"dummy_data_param {{ {options} }}", "a b")

for axis in [1, -1, 0]:
    case("Softmax", f"softmax_param {{ axis: {axis} }}", x=image())
NORMALIZATIONS = ["", "normalize: false", "normalize: true"]
NORMALIZATIONS += [f"normalization: {mode}" for mode in ["FULL", "VALID", "BATCH_SIZE", "NONE"]]
for options in NORMALIZATIONS:
    options = f"loss_weight: 2 loss_param {{ ignore_label: -1 {options} }}"
    case("SoftmaxWithLoss", options, x=normal(3, 4, 2, 5), label=whole(-1, 4, 3, 1, 2, 5))
case("SoftmaxWithLoss", tops="", x=normal(6, 4), label=whole(0, 4, 6))
case("SoftmaxWithLoss", "softmax_param { axis: 2 }", x=normal(2, 3, 4), label=whole(0, 4, 2, 3))
case("SoftmaxWithLoss", "loss_param { ignore_label: 0 }", x=normal(2, 3), label=whole(0, 1, 2))
case("SoftmaxWithLoss", x=np.float32([[0, 200]]), label=np.float32([0]))
for options in ["", "top_k: 2", "ignore_label: 1"]:
    inputs = {"x": whole(0, 3, 9, 4, 3), "label": whole(0, 4, 9, 3)}
    case("Accuracy", f"accuracy_param {{ {options} }}", "all each", backward=False, **inputs)


for kind in ["AbsVal", "BNLL", "Sigmoid", "TanH"]:
    case(kind, x=np.concatenate([normal(2, 5), 30 * normal(1, 5), whole(0, 1, 1, 5)]))
case("Threshold", "threshold_param { threshold: 1 }", backward=False, x=whole(-1, 4, 3, 5))
for options in ["", "base: 2 scale: 0.5 shift: 1.5"]:
    case("Exp", f"exp_param {{ {options} }}", x=image())
    case("Log", f"log_param {{ {options} }}", x=abs(image()) + 0.1)
for options in [
    "power: 0",
    "scale: -2 shift: 1",
    "power: 2 shift: -1",
    "power: 0.37 scale: 2 shift: 1",
]:
    case("Power", f"power_param {{ {options} }}", x=abs(image()))
case("Power", "power_param { power: 2 scale: 0 shift: 3 }", x=image())

for region in ["ACROSS_CHANNELS", "WITHIN_CHANNEL"]:
    for size in [1, 3, 5, 9]:
        options = f"local_size: {size} alpha: {random.rand()} beta: {random.rand()} k: 2"
        case("LRN", f"lrn_param {{ norm_region: {region} {options} }}", x=image())
for options in ["", "across_channels: true eps: 0.1", "normalize_variance: false"]:
    case("MVN", f"mvn_param {{ {options} }}", x=image())

case(
    "Pooling",
    "pooling_param { kernel_size: 3 stride: 2 pad: 1 }",
    "y mask",
    x=whole(0, 3, 2, 3, 6, 7),
)
for options in ["pyramid_height: 1", "pyramid_height: 3", "pyramid_height: 2 pool: AVE"]:
    case("SPP", f"spp_param {{ {options} }}", x=normal(2, 3, 11, 16))
for options, x in [
    ("kernel_size: 3 stride: 2 pad: 1", image()),
    ("kernel_h: 2 kernel_w: 3 pad_h: 1 pad_w: 0 dilation: 2", image()),
    ("kernel_size: 2 force_nd_im2col: true", normal(2, 2, 3, 4, 3)),
    ("kernel_size: 2 axis: 2", normal(2, 3, 2, 4, 5)),
]:
    case("Im2col", f"convolution_param {{ {options} }}", x=x)

case("Concat", a=normal(2, 1, 3, 4), b=normal(2, 3, 3, 4), c=normal(2, 2, 3, 4))
case("Concat", "concat_param { concat_dim: 0 }", a=normal(1, 3), b=normal(4, 3))
case("Concat", "concat_param { axis: -1 }", a=normal(2, 3, 1), b=normal(2, 3, 4))
case("Concat", x=image())
case("Slice", tops="a b", x=image())
case("Slice", "slice_param { slice_dim: 0 }", "a b c", x=normal(6, 2))
case("Slice", "slice_param { axis: -2 slice_point: [1, 5] }", "a b c", x=image())
for options in ["", "offset: 1", "axis: 1 offset: [1, 0, 2]", "axis: -1 offset: 3"]:
    case("Crop", f"crop_param {{ {options} }}", x=normal(2, 4, 7, 8), like=normal(2, 2, 3, 5))
for axis in [0, 1, -1]:
    case("Tile", f"tile_param {{ axis: {axis} tiles: 3 }}", x=image())
for options in ["", "axis: 0", "axis: 1 end_axis: 2", "axis: -2", "axis: 2 end_axis: 2"]:
    case("Flatten", f"flatten_param {{ {options} }}", x=image())
for options in [
    "shape { dim: [0, -1] }",
    "shape { dim: [-1, 0, 2, 1] }",
    "shape { dim: [2, 2] } axis: 1 num_axes: 1",
    "shape { dim: 1 } axis: -1",
    "shape { dim: 1 } axis: 2 num_axes: 0",
    "shape { dim: [0, -1] } axis: -3",
]:
    case("Reshape", f"reshape_param {{ {options} }}", x=normal(3, 4, 5, 6))

for operation in ["SUM", "ASUM", "SUMSQ", "MEAN"]:
    for axis in [0, 1, -1]:
        options = f"operation: {operation} axis: {axis} coeff: 0.5"
        case("Reduction", f"reduction_param {{ {options} }}", x=image())
for options in ["", "top_k: 3 out_max_val: true", "axis: 1 top_k: 2", "axis: -1 out_max_val: true"]:
    for x in [whole(0, 4, 2, 4, 3, 5), normal(3, 6)]:
        case("ArgMax", f"argmax_param {{ {options} }}", backward=False, x=x)

for options in ["", "bias_term: false"]:
    options = f"loss_weight: 2 embed_param {{ input_dim: 4 num_output: 3 {options} }}"
    case("Embed", options, backward="unforced", x=whole(0, 4, 2, 5))
case("Parameter", "parameter_param { shape { dim: [2, 3] } }")

case("EuclideanLoss", "loss_weight: 2", a=normal(3, 4, 5), b=normal(3, 20))
for options in ["", "margin: 2.5", "margin: 6 legacy_version: true"]:
    options = f"loss_weight: 2 contrastive_loss_param {{ {options} }}"
    case("ContrastiveLoss", options, a=normal(9, 3) / 2, b=normal(9, 3), same=whole(0, 2, 9))
for options in NORMALIZATIONS:
    options = f"loss_weight: 2 loss_param {{ ignore_label: -1 {options} }}"
    case("SigmoidCrossEntropyLoss", options, x=20 * normal(3, 4, 2), t=whole(-2, 3, 3, 4, 2) / 2)
for norm in ["L1", "L2"]:
    options = f"loss_weight: 2 hinge_loss_param {{ norm: {norm} }}"
    case("HingeLoss", options, x=2 * normal(6, 4), label=whole(0, 4, 6))
case("MultinomialLogisticLoss", "loss_weight: 2", p=abs(normal(6, 4)), label=whole(0, 4, 6))


def python_layer(name, bottoms, tops):
    options = (
        f'python_param {{ module: "tests.support.foreign_layers" layer: "{name}" param_str: "2" }}'
    )
    return layer("Python", options, bottoms, tops, name)


_product = layer("InnerProduct", "inner_product_param { num_output: 3 }", "y", "z")
_convolution = layer("Convolution", "convolution_param { num_output: 3 kernel_size: 2 }")
net_case(
    "Python in place", _convolution + python_layer("LearnedGain", "y", "y") + _product, x=image()
)
net_case("Python reshaping", python_layer("PositiveRows", "x", "y") + _product, x=normal(9, 4))

_shared = 'param { name: "w" } inner_product_param { num_output: 4 }'
_layers = layer("InnerProduct", _shared, "x", "y", "one") + layer("InnerProduct", _shared, "y", "z")
net_case("shared and split", _layers + layer("Eltwise", "", "x y z", "sum"), x=normal(3, 4))

# Stock Caffe refuses to force a gradient into indices or gains, so these learn what they read.
_source = layer("Parameter", "parameter_param { shape { dim: [3, 4, 2] } }", "", "x")
_layers = _source + layer("BatchReindex", "loss_weight: 2", "x rows")
net_case("BatchReindex", _layers, backward="unforced", rows=np.float32([2, 0, 2, 2, 1]))
_layers = _source + layer("Filter", "loss_weight: [2, 0]", "x b keep", "c d")
net_case("Filter", _layers, backward="unforced", b=normal(3), keep=np.float32([[2], [0], [-1]]))
for options in ["", "loss_param { ignore_label: 1 }", "loss_param { normalization: BATCH_SIZE }"]:
    _layers = _source + layer("InfogainLoss", f"loss_weight: 2 {options}", "x label gains")
    net_case(
        "InfogainLoss",
        _layers,
        backward="unforced",
        label=whole(0, 4, 3, 2),
        gains=abs(normal(4, 4)),
    )

_layers = _convolution + layer("Flatten", "", "y", "flat") + layer("ReLU", "", "flat", "flat")
net_case("in place after a view", _layers + layer("TanH", "", "flat", "z"), x=image())

# With these, the top's sign does not tell the bottom's.
case("ReLU", "relu_param { negative_slope: -0.3 }", x=whole(-2, 3, 3, 7))
case("ELU", "elu_param { alpha: -0.7 }", x=image())
# Images that are shrunk by tiles, as a net's first layer does it.
for channels, down, across in [(3, 2, 2), (1, 3, 2), (3, 1, 4)]:
    options = f"kernel_h: {down} kernel_w: {across} stride_h: {down} stride_w: {across}"
    options = f"pooling_param {{ pool: AVE {options} }}"
    case("Pooling", options, backward=False, x=normal(2, channels, 6, 8))
