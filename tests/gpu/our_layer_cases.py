"""A configuration of each of our Python layers that computes."""

import numpy as np

from caffe import TEST, TRAIN
from tests.engine.layer_cases import layer
from tests.support.gradients import our_layer

random = np.random.RandomState(0)
CASES = {}
LABELS = np.float32([0, 0, 1, 2, 1, 1, 3, 2])


def normal(*shape):
    return random.randn(*shape).astype(np.float32)


def case(name, options="", tops="y", phase=TRAIN, backward=True, **inputs):
    weight = f"loss_weight: {[2.5] + [0] * tops.count(' ')}" if name.endswith("Loss") else ""
    text = our_layer(name, f"{{{options}}}", " ".join(inputs), tops, weight)
    CASES[f"{name}-{len(CASES)}"] = (text, inputs, phase, backward)


def of_features(name, options, tops="y"):
    case(name, options, tops, x=normal(8, 6), label=LABELS)


of_features("CenterLoss", "classes: 5")
of_features("CenterLoss", "classes: 5, alpha: 0.5")
for mining in "semihard", "semihard_all", "hard", "all":
    of_features("TripletLoss", f"margin: 4, mining: {mining}", "y nearest active near far")
for kind in "l2", "l2+", "l2-", "l1", "cosine":
    of_features("VerificationLoss", f"kind: {kind}, reset_every: 4")
for classifier in "NormFace", "CosFace", "ArcFace", "SphereFace":
    of_features(classifier, "classes: 5")
of_features("ArcFace", "classes: 40, sample_rate: 0.3, margin_steps: 2", "y own")
of_features("LabelSpecificAdd", "bias: -0.35")

case("MaskedEuclideanLoss", x=normal(4, 6), t=normal(4, 6), mask=np.float32(normal(4, 6) > 0))
case("SmoothL1Loss", "sigma: 2", x=normal(4, 6), t=normal(4, 6))
case("RouteByPose", "groups: [[0, 1], [2]]", "y z", backward=False, people=LABELS, poses=LABELS % 3)
case("L2Normalize", tops="y norms", x=normal(4, 6))
case("WarmUp", "steps: 4", x=normal(4, 6))
case("UnitInnerProduct", "classes: 3, bias: true", x=normal(4, 6))
case("ChannelScale", x=normal(2, 3, 4, 5), scales=normal(2, 1, 4, 5))
for name, options in [
    ("LocalConvolution", "outputs: 3, kernel: 2"),
    ("ClampedScale", "min_value: 0, bias: true"),
    ("Clip", "min: -0.5, max: 0.5"),
    ("Swish", "beta: 2"),
    ("Flip", "height: true"),
    ("Interp", "size: [7, 9]"),
]:
    case(name, options, x=normal(2, 3, 4, 5))

weighing = our_layer("DynamicWeights", "", "x a b", "y", "loss_weight: 1")
losses = "".join(layer("Reduction", "reduction_param { operation: ASUM }", "x", n, n) for n in "ab")
CASES["DynamicWeights-0"] = (losses + weighing, {"x": normal(4, 2)}, TRAIN, True)

INFERENCE = {"phase": TEST, "backward": False}
case("Permute", "order: [0, 2, 3, 1]", **INFERENCE, x=normal(2, 3, 4, 5))
regions = np.float32([[0, 0, 1, 5, 6], [1, 2, 2, 7, 4]])
case("ROIPooling", "pooled_h: 2, pooled_w: 3", **INFERENCE, x=normal(2, 3, 8, 8), regions=regions)
case("ScaledNormalize", "channel_shared: false", **INFERENCE, x=normal(2, 3, 4, 5))
case("PriorBox", "min_size: 4", **INFERENCE, x=normal(1, 2, 3, 3), image=normal(1, 3, 12, 12))
corners = np.sort(random.rand(6, 2, 2), axis=1).ravel()
priors = np.float32([[corners, np.full(24, 0.1)]])
scores = np.float32(random.rand(1, 12))
case(
    "DetectionOutput", "num_classes: 2", **INFERENCE, x=normal(1, 24), scores=scores, priors=priors
)
