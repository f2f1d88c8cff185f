"""Pieces that several nets use."""

from __future__ import annotations

from typing import Any, Mapping

from caffe import layers as L
from caffe import params as P
from caffe_layers.options import format_options
from face_io.errors import InputError
from face_io.pixels.images import Shape

NetSpec = Any
Top = Any
Filler = Mapping[str, Any]

WEIGHT = {"lr_mult": 1, "decay_mult": 1}
BIAS = {"lr_mult": 2, "decay_mult": 0}
UNDECAYED = {"lr_mult": 1, "decay_mult": 0}
FROZEN = {"lr_mult": 0, "decay_mult": 0}
XAVIER, MSRA = {"type": "xavier"}, {"type": "msra"}


def our_layer(
    layer: str, *bottoms: Top, options: dict[str, Any] | None = None, **fields: Any
) -> Any:
    """Options that are None are left out."""
    given = {key: value for key, value in (options or {}).items() if value is not None}
    described = {"param_str": format_options(**given)} if given else {}
    return L.Python(*bottoms, module="caffe_layers", layer=layer, **described, **fields)


def normalised(net: NetSpec, name: str, top: Top) -> Top:
    """Names `top`, and follows it with BatchNorm and Scale in place."""
    net[name] = top
    # The default 0.999 would average over most of a short run's history.
    net[f"{name}/bn"] = L.BatchNorm(top, moving_average_fraction=0.95, in_place=True)
    net[f"{name}/scale"] = L.Scale(
        net[f"{name}/bn"], bias_term=True, param=[UNDECAYED] * 2, in_place=True
    )
    return net[f"{name}/scale"]


def gaussian(std: float) -> Filler:
    return {"type": "gaussian", "std": std}


def fully_connected(x: Top, size: int, filler: Filler = XAVIER, **fields: Any) -> Top:
    return L.InnerProduct(
        x, num_output=size, weight_filler=filler, **{"param": [WEIGHT, BIAS], **fields}
    )


def rectified(net: NetSpec, name: str, top: Top) -> Top:
    """Names `top`, and follows it with a ReLU in place."""
    net[name] = top
    net[f"{name}/relu"] = L.ReLU(top, in_place=True)
    return net[f"{name}/relu"]


def rectified_product(net: NetSpec, name: str, x: Top, size: int, filler: Filler) -> Top:
    return rectified(net, name, fully_connected(x, size, filler))


def rectified_convolution(
    net: NetSpec, name: str, x: Top, channels: int, kernel: int, filler: Filler, **options: int
) -> Top:
    fields = {"num_output": channels, "kernel_size": kernel, "weight_filler": filler}
    return rectified(net, name, L.Convolution(x, **fields, **options, param=[WEIGHT, BIAS]))


def max_pool(x: Top, kernel: int, **options: int) -> Top:
    return L.Pooling(x, pool=P.Pooling.MAX, kernel_size=kernel, **{"stride": 2, **options})


def require_size(name: str, shape: Shape, smallest: int) -> None:
    if min(shape[1:]) < smallest:
        raise InputError(
            f"{name} needs images of {smallest}x{smallest} or more, not {shape[1]}x{shape[2]}. "
            "Use --net small, or build larger images."
        )
