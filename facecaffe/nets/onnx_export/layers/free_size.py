"""Which layers give the right values for an image of any size, as they are exported."""

from __future__ import annotations

from facecaffe.nets.data_sources import is_ours
from facecaffe.nets.onnx_export.graph import LayerView

_ELEMENTWISE = {"AbsVal", "BNLL", "Dropout", "ELU", "Eltwise", "Exp", "Log", "Power", "ReLU"}
_ELEMENTWISE |= {"Sigmoid", "Split", "TanH", "Threshold"}
_BY_CHANNEL_OR_WINDOW = {"BatchNorm", "Convolution", "Deconvolution", "LRN", "PReLU", "Pooling"}
_ALONG_A_WHOLE_AXIS = {"Concat", "MVN", "Softmax", "Tile"}


def takes_any_size(layer: LayerView) -> bool:
    """Whether none of the layer's nodes holds the height or the width of its bottoms."""
    spec = layer.spec
    if spec.type == "Slice":
        return all(shape[2:] == layer.x_shape[2:] for shape in layer.top_shapes)
    if spec.type in ("Scale", "Bias"):
        options = spec.scale_param if spec.type == "Scale" else spec.bias_param
        operand = layer.bottom_shapes[1] if len(spec.bottom) == 2 else layer.weights[0].shape
        return not operand or layer.axis(options.axis) + len(operand) <= 2
    if is_ours(spec, "L2Normalize"):
        return True
    return spec.type in _ELEMENTWISE | _BY_CHANNEL_OR_WINDOW | _ALONG_A_WHOLE_AXIS


def ends_free_size(layer: LayerView) -> bool:
    """Whether its top has one size whatever its bottom's, so that any layer may follow."""
    return layer.spec.type == "Pooling" and layer.spec.pooling_param.global_pooling
