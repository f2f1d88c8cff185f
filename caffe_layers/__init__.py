"""Python layers that run on stock Caffe and on our engine alike.

A prototxt names each as `module: "caffe_layers" layer: "NAME"`, wherever its file lies.
"""

import importlib

_MODULES = {
    "FaceData": "data.faces",
    "KeypointData": "data.keypoints",
    "CenterLoss": "losses.center",
    "TripletLoss": "losses.triplet",
    "VerificationLoss": "losses.verification",
    "MaskedEuclideanLoss": "losses.masked_euclidean",
    "DynamicWeights": "losses.dynamic_weights",
    "RouteByPose": "routing",
    "LocalConvolution": "local",
    "L2Normalize": "normalize",
    "WarmUp": "warm_up",
    "NormFace": "classifiers",
    "CosFace": "classifiers",
    "ArcFace": "classifiers",
    "SphereFace": "classifiers",
    "ChannelScale": "forks.scales",
    "ClampedScale": "forks.scales",
    "Clip": "forks.activations",
    "DetectionOutput": "forks.ssd.detection_output",
    "Flip": "forks.flip",
    "Interp": "forks.interp",
    "LabelSpecificAdd": "forks.label_add",
    "Permute": "forks.ssd.permute",
    "PriorBox": "forks.ssd.prior_box",
    "ROIPooling": "forks.roi_pooling",
    "ScaledNormalize": "forks.ssd.scaled_normalize",
    "SmoothL1Loss": "forks.smooth_l1",
    "Swish": "forks.activations",
    "UnitInnerProduct": "forks.unit_inner_product",
}


def __getattr__(name: str) -> type:
    """Import a layer on demand, so that the maths and the loader processes load none of them."""
    if name not in _MODULES:
        raise AttributeError(f"caffe_layers has no layer {name!r}; it has {', '.join(_MODULES)}")
    module = importlib.import_module(f"{__name__}.{_MODULES[name]}")
    return getattr(module, name)
