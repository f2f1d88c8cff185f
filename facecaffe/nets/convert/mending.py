"""Mends `bias_term` and `group` where a published prototxt disagrees with its own weights."""

from __future__ import annotations

from typing import Iterator

from caffe.proto import caffe_pb2
from face_io.errors import InputError
from face_io.models.weights import LayerShapes

_OPTIONS = {
    "Convolution": "convolution_param",
    "Deconvolution": "convolution_param",
    "InnerProduct": "inner_product_param",
    "Scale": "scale_param",
}
_KEEP_CHANNELS = {
    *("AbsVal", "BNLL", "BatchNorm", "Bias", "Dropout", "ELU", "Eltwise", "Exp", "LRN", "Log"),
    *("MVN", "PReLU", "Pooling", "Power", "ReLU", "Scale", "Sigmoid", "Softmax", "Split", "TanH"),
}


class Mender:
    """Give it the layers in order. It follows the channel counts, which `group` depends on."""

    def __init__(self, stored: LayerShapes, inputs: dict[str, int]) -> None:
        self.stored, self.channels = stored, inputs
        self.matched = 0

    def mend(self, layer: caffe_pb2.LayerParameter, is_depthwise: bool) -> list[str]:
        options = layer.convolution_param
        if is_depthwise and options.group == 1:
            options.group = self.channels.get(layer.bottom[0]) or options.num_output
        shapes = self.stored.get(layer.name)
        self.matched += bool(shapes)
        changes = list(self._changes(layer, shapes)) if shapes and layer.type in _OPTIONS else []
        counts = self._top_channels(layer, [self.channels.get(name, 0) for name in layer.bottom])
        self.channels.update(zip(layer.top, counts + [0] * len(layer.top)))
        return changes

    def _changes(
        self, layer: caffe_pb2.LayerParameter, shapes: list[tuple[int, ...]]
    ) -> Iterator[str]:
        options = getattr(layer, _OPTIONS[layer.type])
        has_bias = len(shapes) == 2
        if options.bias_term != has_bias and len(layer.bottom) == 1:
            options.bias_term = has_bias
            del layer.param[len(shapes) :]
            yield f"bias_term set to {str(has_bias).lower()}, as in the weights"
        if layer.type.endswith("onvolution"):
            is_plain = layer.type == "Convolution"
            whole = self.channels.get(layer.bottom[0], 0) if is_plain else options.num_output
            group, rest = divmod(whole, shapes[0][1])
            if rest:
                raise InputError(
                    f"has {whole} channels, which no group fits to weights of {shapes[0]}"
                )
            if group not in (0, options.group):
                yield f"group changed from {options.group} to {group}, as in the weights"
                options.group = group

    @staticmethod
    def _top_channels(layer: caffe_pb2.LayerParameter, bottoms: list[int]) -> list[int]:
        """0 where the count is not known."""
        if layer.type in _KEEP_CHANNELS:
            return bottoms[:1] * len(layer.top)
        if layer.type in _OPTIONS:
            return [getattr(layer, _OPTIONS[layer.type]).num_output] * len(layer.top)
        if layer.type == "Input":
            return [[*shape.dim, 0, 0][1] for shape in layer.input_param.shape]
        if layer.type == "Concat" and layer.concat_param.axis == layer.concat_param.concat_dim == 1:
            return [sum(bottoms) * all(bottoms)]
        if layer.type == "Slice" and layer.slice_param.axis == layer.slice_param.slice_dim == 1:
            edges = [0, *layer.slice_param.slice_point, bottoms[0]]
            sizes = [max(b - a, 0) for a, b in zip(edges, edges[1:])]
            return sizes if len(sizes) > 1 else [bottoms[0] // len(layer.top)] * len(layer.top)
        return []
