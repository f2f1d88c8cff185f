"""Mends `bias_term` and `group` where a published prototxt disagrees with its own weights."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Sequence

from caffe.proto.caffe_pb2 import LayerParameter
from face_io.errors import InputError
from face_io.models.weights import LayerShapes
from facecaffe.nets.data_sources import is_ours

# The layers that can be mended, and the field with each one's options.
_OPTIONS_FIELD = {
    "Convolution": "convolution_param",
    "Deconvolution": "convolution_param",
    "InnerProduct": "inner_product_param",
    "Scale": "scale_param",
}
_KEEP_CHANNELS = {
    "AbsVal",
    "BNLL",
    "BatchNorm",
    "Bias",
    "Dropout",
    "ELU",
    "Eltwise",
    "Exp",
    "LRN",
    "Log",
    "MVN",
    "PReLU",
    "Pooling",
    "Power",
    "ReLU",
    "Scale",
    "Sigmoid",
    "Softmax",
    "Split",
    "TanH",
}
_OURS_THAT_KEEP_CHANNELS = ("Clip", "Interp", "ROIPooling", "ScaledNormalize", "Swish")
_UNKNOWN = 0  # As a number of channels.


@dataclass
class Mended:
    """What was changed in one layer. A field is None where nothing was."""

    new_bias_term: bool | None = None
    old_group: int | None = None
    new_group: int | None = None


class Mender:
    """Give it a net's layers in order. It follows the channel counts, which `group` depends on."""

    def __init__(self, stored: LayerShapes, input_channels: dict[str, int]) -> None:
        self._stored = stored
        self._channels = dict(input_channels)  # By the name of each blob so far.
        self.has_met_weights = False

    def mend(self, layer: LayerParameter, is_depthwise: bool) -> Mended:
        """Change `layer` in place. A fork's depthwise layer has a group for each channel."""
        bottom_channels = [self._channels.get(name, _UNKNOWN) for name in layer.bottom]
        in_channels = bottom_channels[0] if bottom_channels else _UNKNOWN
        convolution = layer.convolution_param
        if is_depthwise and convolution.group == 1:
            convolution.group = in_channels or convolution.num_output

        mended = Mended()
        shapes = self._stored.get(layer.name)
        if shapes:
            self.has_met_weights = True
        if shapes and layer.type in _OPTIONS_FIELD:
            _mend_bias_term(layer, len(shapes), mended)
        if shapes and layer.type == "Convolution":
            _mend_group(layer, in_channels, shapes[0], mended)
        if shapes and layer.type == "Deconvolution":
            _mend_group(layer, convolution.num_output, shapes[0], mended)

        top_channels = _top_channels(layer, bottom_channels)
        self._channels.update(dict.fromkeys(layer.top, _UNKNOWN))
        self._channels.update(zip(layer.top, top_channels))
        return mended

    def pass_through(self, steps: Sequence[LayerParameter]) -> None:
        """Follow the stock layers that stand for one of a fork's. None changes the channels."""
        channels = self._channels.get(steps[0].bottom[0], _UNKNOWN)
        self._channels.update((top, channels) for step in steps for top in step.top)


def _options_of(layer: LayerParameter) -> Any:
    return getattr(layer, _OPTIONS_FIELD[layer.type])


def _mend_bias_term(layer: LayerParameter, stored_blobs: int, mended: Mended) -> None:
    options = _options_of(layer)
    has_bias = stored_blobs == 2
    # A Scale with two bottoms stores no scale, so the count would mislead.
    if options.bias_term != has_bias and len(layer.bottom) == 1:
        options.bias_term = has_bias
        del layer.param[stored_blobs:]
        mended.new_bias_term = has_bias


def _mend_group(
    layer: LayerParameter, channels: int, weight_shape: tuple[int, ...], mended: Mended
) -> None:
    """Axis 1 of the weights has the size `channels` / group."""
    if channels == _UNKNOWN:
        return
    group, left_over = divmod(channels, weight_shape[1])
    if left_over:
        raise InputError(
            f"has {channels} channels, which no group fits to weights of {weight_shape}"
        )
    options = layer.convolution_param
    if group != options.group:
        mended.old_group = options.group
        mended.new_group = group
        options.group = group


def _top_channels(layer: LayerParameter, bottom_channels: list[int]) -> list[int]:
    """The channels of the layer's tops, as far as they can be told."""
    if layer.type == "Input":
        shapes = layer.input_param.shape
        return [shape.dim[1] if len(shape.dim) > 1 else _UNKNOWN for shape in shapes]
    if not bottom_channels or not layer.top:
        return []
    if layer.type in _KEEP_CHANNELS or is_ours(layer, *_OURS_THAT_KEEP_CHANNELS):
        return [bottom_channels[0] for _ in layer.top]
    if layer.type in _OPTIONS_FIELD:
        return [_options_of(layer).num_output for _ in layer.top]
    if layer.type == "Concat" and layer.concat_param.axis == layer.concat_param.concat_dim == 1:
        return [] if _UNKNOWN in bottom_channels else [sum(bottom_channels)]
    if layer.type == "Slice" and layer.slice_param.axis == layer.slice_param.slice_dim == 1:
        return _sliced_channels(layer, bottom_channels[0])
    return []


def _sliced_channels(layer: LayerParameter, channels: int) -> list[int]:
    points = list(layer.slice_param.slice_point)
    if not points:
        return [channels // len(layer.top) for _ in layer.top]
    starts = [0, *points]
    ends = [*points, channels]
    return [end - start if end > start else _UNKNOWN for start, end in zip(starts, ends)]
