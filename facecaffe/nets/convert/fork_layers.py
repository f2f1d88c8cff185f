"""What each of the forks' layer types and options becomes. Names and blobs stay as they are."""

from __future__ import annotations

from typing import Any, Callable

from google.protobuf import text_format

from caffe.proto import caffe_pb2
from caffe_layers.options import format_options
from face_io.errors import InputError
from facecaffe.nets.outline import Field

_SPHERE_MARGINS = ("SINGLE", "DOUBLE", "TRIPLE", "QUADRUPLE")
_TRUTH = {"true": True, "True": True, "t": True, "1": True}
_TRUTH.update({"false": False, "False": False, "f": False, "0": False})


class _Options:
    """A fork's options. Each has to be taken; one that is left over cannot be converted."""

    def __init__(self, field: Field | None, name: str) -> None:
        self.field, self.name = field or Field(name, None, [], 0, (0, 0)), name

    def take(self, name: str, default: Any, kind: Callable[[str], Any] | None = None) -> Any:
        text = self.field.get(name)
        if not self.field.remove(name):
            return default
        try:
            kind = kind or type(default)
            return (
                _TRUTH[text] if kind is bool else kind(text.rstrip("f") if kind is float else text)
            )
        except (KeyError, ValueError):
            raise InputError(f"{self.name}'s {name} cannot be {text!r}") from None

    def given(self, **kinds: Callable[[str], Any]) -> dict[str, Any]:
        return {
            name: self.take(name, None, kind)
            for name, kind in kinds.items()
            if self.field.all(name)
        }

    def require(self, **usual: Any) -> None:
        for name, value in usual.items():
            found = self.take(name, value)
            if found != value:
                raise InputError(f"{self.name}'s {name}: {found} has no counterpart here")

    def filler(self, name: str) -> _Options:
        return _Options(self.field.remove(name), name)

    def finish(self) -> None:
        if self.field.children:
            raise InputError(f"{self.name}'s {self.field.children[0].name} has no counterpart here")


def parse_layer(layer: Field) -> caffe_pb2.LayerParameter:
    try:
        return text_format.Parse(layer.content(), caffe_pb2.LayerParameter())
    except text_format.ParseError as error:
        reason = str(error).rpartition(" : ")[2].rpartition("': ")[2]
        raise InputError(f"cannot be converted: {reason}") from None


def _take_options(layer: Field, name: str) -> _Options:
    return _Options(layer.remove(name), name)


def _python(layer: Field, used: _Options, name: str, **options: Any) -> caffe_pb2.LayerParameter:
    used.finish()
    spec = parse_layer(layer)
    spec.type = "Python"
    spec.python_param.module, spec.python_param.layer = "caffe_layers", name
    if options:
        spec.python_param.param_str = format_options(**options)
    return spec


def _class_rows(options: _Options, filler_name: str, directions: bool) -> dict[str, Any]:
    """Of a filler only the spread matters, and not even that where rows are only directions."""
    filler = options.filler(filler_name)
    rows = {"classes": options.take("num_output", 0)}
    options.require(axis=1)
    spreads = {"constant": 0.0, "gaussian": filler.take("std", 1.0)}
    spread = spreads.get(filler.take("type", "constant"))
    return rows if directions or spread is None else {**rows, "std": spread}


def _center_loss(layer: Field) -> caffe_pb2.LayerParameter:
    options = _take_options(layer, "center_loss_param")
    options.require(distance_type="L2")
    spec = _python(layer, options, "CenterLoss", **_class_rows(options, "center_filler", False))
    # A C++ loss has these by default, and a Python layer does not.
    spec.top.extend([] if spec.top else [spec.name])
    spec.loss_weight.extend([] if spec.loss_weight else [1])
    return spec


def _normalize(layer: Field) -> caffe_pb2.LayerParameter:
    if layer.all("norm_param"):
        raise InputError("is SSD's Normalize, with a learned scale, which has no counterpart here")
    options = _take_options(layer, "normalize_param")
    options.require(normalize_type="L2", fix_gradient=False)
    through_norms = options.take("bp_norm", False)
    extra = {"norm_gradient": through_norms} if len(layer.all("top")) > 1 else {}
    return _python(layer, options, "L2Normalize", eps=1e-6, **extra)


def _inner_product(layer: Field) -> caffe_pb2.LayerParameter | None:
    return _with_extra_options(layer, "inner_product_param", _unit_inner_product, "normalize")


def _unit_inner_product(layer: Field, options: _Options) -> caffe_pb2.LayerParameter:
    if not options.take("normalize", False):
        return parse_layer(layer)
    layer.remove(options.name)
    options.require(transpose=False)
    options.filler("bias_filler")
    rows = _class_rows(options, "weight_filler", True)
    return _python(layer, options, "UnitInnerProduct", **rows, bias=options.take("bias_term", True))


def _scale(layer: Field) -> caffe_pb2.LayerParameter | None:
    return _with_extra_options(layer, "scale_param", _clamped_scale, "min_value", "max_value")


def _clamped_scale(layer: Field, options: _Options) -> caffe_pb2.LayerParameter:
    layer.remove(options.name)
    has_filler, filler = bool(options.field.all("filler")), options.filler("filler")
    filler.require(type="constant")
    options.filler("bias_filler").require(type="constant", value=0.0)
    settings = options.given(min_value=float, max_value=float, axis=int, num_axes=int)
    settings["value"] = filler.take("value", 0.0) if has_filler else 1.0
    return _python(
        layer, options, "ClampedScale", **settings, bias=options.take("bias_term", False)
    )


def _accuracy(layer: Field) -> caffe_pb2.LayerParameter | None:
    def plain(layer: Field, options: _Options) -> caffe_pb2.LayerParameter:
        options.require(min_is_better=False)
        return parse_layer(layer)

    return _with_extra_options(layer, "accuracy_param", plain, "min_is_better")


def _with_extra_options(
    layer: Field,
    name: str,
    rewrite: Callable[[Field, _Options], caffe_pb2.LayerParameter],
    *extras: str,
) -> caffe_pb2.LayerParameter | None:
    """A stock type is rewritten only if it uses one of the options that the fork added."""
    for field in layer.all(name):
        if any(map(field.all, extras)):
            return rewrite(layer, _Options(field, name))
    return None


def _margin_inner_product(layer: Field) -> caffe_pb2.LayerParameter:
    options = _take_options(layer, "margin_inner_product_param")
    defaults = {"base": 1.0, "gamma": 0.0, "power": 1.0, "lambda_min": 0.0, "iteration": 0}
    return _python(
        layer,
        options,
        "SphereFace",
        **_class_rows(options, "weight_filler", True),
        margin=1
        + options.take("type", 0, lambda t: int(t) if t.isdecimal() else _SPHERE_MARGINS.index(t)),
        **{name: options.take(name, default) for name, default in defaults.items()},
        keep_count=False,
    )


def _label_specific_add(layer: Field) -> caffe_pb2.LayerParameter:
    options = _take_options(layer, "label_specific_add_param")
    options.take("transform_test", False)  # The fork reads it in a way that has no effect.
    numbers = ("bias", "bias_base", "bias_gamma", "bias_power", "bias_min", "bias_max")
    settings = options.given(**dict.fromkeys(numbers, float), iteration=int)
    return _python(layer, options, "LabelSpecificAdd", **settings)


def _channel_scale(layer: Field) -> caffe_pb2.LayerParameter:
    options = _take_options(layer, "channel_scale_param")
    options.require(
        do_forward=True, do_backward_feature=True, do_backward_scale=True, global_scale=False
    )
    return _python(layer, options, "ChannelScale")


def _flip(layer: Field) -> caffe_pb2.LayerParameter:
    options = _take_options(layer, "flip_param")
    axes = {"width": options.take("flip_width", True), "height": options.take("flip_height", False)}
    return _python(layer, options, "Flip", **axes)


def _depthwise(layer: Field) -> caffe_pb2.LayerParameter:
    spec = parse_layer(layer)
    spec.type, options = "Convolution", spec.convolution_param
    options.engine = options.CAFFE  # cuDNN is very slow with many groups.
    return spec


# Each returns the new layer, or None if it is fine as it is.
REWRITES: dict[str, Callable[[Field], caffe_pb2.LayerParameter | None]] = {
    "Accuracy": _accuracy,
    "CenterLoss": _center_loss,
    "ChannelScale": _channel_scale,
    "ConvolutionDepthwise": _depthwise,
    "DepthwiseConvolution": _depthwise,
    "Flip": _flip,
    "InnerProduct": _inner_product,
    "LabelSpecificAdd": _label_specific_add,
    "MarginInnerProduct": _margin_inner_product,
    "Normalize": _normalize,
    "Scale": _scale,
}
