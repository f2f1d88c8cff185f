"""Pieces that several nets use.

Functions that take the `net` give their layers names in it. The others return an unnamed top.
"""

from __future__ import annotations

from typing import Any, Mapping, Sequence

from caffe import layers as L
from caffe import params as P
from caffe_layers.options import format_options
from face_io.calls import option
from face_io.errors import InputError
from face_io.pixels.images import Shape

NetSpec = Any  # caffe.NetSpec, of either Caffe
Top = Any  # One output of a layer in a NetSpec
Filler = Mapping[str, Any]

# Each of these says how the solver treats one parameter blob.
WEIGHT = {"lr_mult": 1, "decay_mult": 1}
BIAS = {"lr_mult": 2, "decay_mult": 0}
UNDECAYED = {"lr_mult": 1, "decay_mult": 0}
FROZEN = {"lr_mult": 0, "decay_mult": 0}

XAVIER = {"type": "xavier"}
MSRA = {"type": "msra"}


def gaussian(std: float) -> Filler:
    """Return the filler that draws weights with this standard deviation."""
    return {"type": "gaussian", "std": std}


def named(net: NetSpec, name: str, top: Top) -> Top:
    """Give `top` a name in the net, and return it."""
    net[name] = top
    return top


def name_tops(net: NetSpec, names: Sequence[str], tops: Sequence[Top]) -> None:
    """Give each top of one layer its name."""
    for name, top in zip(names, tops):
        net[name] = top


def only_the_first_is_a_loss(weight: float, tops: int) -> list[float]:
    """Return the loss weights of a layer whose further tops are figures for the log."""
    return [weight] + [0] * (tops - 1)


def our_layer(
    layer: str, *bottoms: Top, options: dict[str, Any] | None = None, **fields: Any
) -> Any:
    """Return the top, or the tops, of a layer of caffe_layers.

    `options` go into its param_str, apart from those that are None. `fields` are Caffe's own.
    """
    given = {key: value for key, value in (options or {}).items() if value is not None}
    if given:
        fields["param_str"] = format_options(**given)
    return L.Python(*bottoms, module="caffe_layers", layer=layer, **fields)


def fully_connected(x: Top, size: int, filler: Filler = XAVIER, **fields: Any) -> Top:
    """Return an InnerProduct with `size` outputs and a bias."""
    fields.setdefault("param", [WEIGHT, BIAS])
    return L.InnerProduct(x, num_output=size, weight_filler=filler, **fields)


def max_pool(x: Top, kernel: int, stride: int = 2, **options: int) -> Top:
    """Return a max pooling, which by default halves the height and the width."""
    return L.Pooling(x, pool=P.Pooling.MAX, kernel_size=kernel, stride=stride, **options)


def response_norm(x: Top) -> Top:
    """Return local response normalisation with AlexNet's settings."""
    return L.LRN(x, local_size=5, alpha=1e-4, beta=0.75)


def with_batch_norm(net: NetSpec, name: str, top: Top) -> Top:
    """Name `top`, and follow it with BatchNorm and Scale in place."""
    net[name] = top
    # The default 0.999 would average over most of a short run's history.
    x = named(net, f"{name}/bn", L.BatchNorm(top, moving_average_fraction=0.95, in_place=True))
    scale = L.Scale(x, bias_term=True, param=[UNDECAYED, UNDECAYED], in_place=True)
    return named(net, f"{name}/scale", scale)


def relu_after(net: NetSpec, name: str, x: Top) -> Top:
    """Add the ReLU, in place, that belongs to the layer `name`."""
    return named(net, f"{name}/relu", L.ReLU(x, in_place=True))


def rectified(net: NetSpec, name: str, top: Top) -> Top:
    """Name `top`, and follow it with a ReLU in place."""
    net[name] = top
    return relu_after(net, name, top)


def rectified_product(net: NetSpec, name: str, x: Top, size: int, filler: Filler) -> Top:
    """Add an InnerProduct with `size` outputs, and a ReLU."""
    return rectified(net, name, fully_connected(x, size, filler))


def rectified_convolution(
    net: NetSpec, name: str, x: Top, channels: int, kernel: int, filler: Filler, **options: int
) -> Top:
    """Add a convolution with a square kernel, and a ReLU. `options` are such as pad and stride."""
    convolution = L.Convolution(
        x,
        num_output=channels,
        kernel_size=kernel,
        weight_filler=filler,
        param=[WEIGHT, BIAS],
        **options,
    )
    return rectified(net, name, convolution)


def require_size(net_name: str, shape: Shape, smallest: int) -> None:
    """Raise unless the images have at least `smallest` pixels on each side."""
    _, height, width = shape
    if min(height, width) < smallest:
        raise InputError(
            f"{net_name} needs images of {smallest}x{smallest} or more, not {height}x{width}. "
            f"Use {option('net', 'small')}, or build larger images."
        )
