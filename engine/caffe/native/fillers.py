"""Initial values of parameters."""

from __future__ import annotations

import math

import torch
from torch import Tensor

from caffe.errors import CaffeError
from caffe.proto.caffe_pb2 import FillerParameter

_TYPES = "constant, gaussian, uniform, xavier, msra, positive_unitball or bilinear"


def constant(value: float) -> FillerParameter:
    """Return a filler that sets every element to this value."""
    return FillerParameter(value=value)


def fill(values: Tensor, filler: FillerParameter) -> Tensor:
    """Fill `values` in place, and return it."""
    if filler.sparse >= 0 and filler.type != "gaussian":
        raise CaffeError(f"only the gaussian filler can be sparse, not {filler.type!r}")
    match filler.type:
        case "constant":
            return values.fill_(filler.value)
        case "uniform":
            return values.uniform_(filler.min, filler.max)
        case "gaussian":
            values.normal_(filler.mean, filler.std)
            if filler.sparse >= 0:  # `sparse` is the mean number of non-zero weights per input.
                is_kept = torch.rand_like(values) < filler.sparse / len(values)
                values *= is_kept
            return values
        case "xavier":
            bound = math.sqrt(3 / _fan(values, filler))
            return values.uniform_(-bound, bound)
        case "msra":
            return values.normal_(0, math.sqrt(2 / _fan(values, filler)))
        case "positive_unitball":
            rows = values.uniform_().view(len(values), -1)
            rows /= rows.sum(1, keepdim=True)
            return values
        case "bilinear":
            return values.copy_(_bilinear_kernel(values.shape))
    raise CaffeError(
        f"unknown filler type {filler.type!r}; use {_TYPES}. `facecaffe convert_prototxt` replaces "
        "a fork's own filler of weights."
    )


def _fan(values: Tensor, filler: FillerParameter) -> float:
    """Return the number of connections by which the xavier and msra fillers scale."""
    outputs = values.shape[0] if values.ndim > 0 else 1
    inputs = values.shape[1] if values.ndim > 1 else 1
    fan_in = values.numel() / outputs
    fan_out = values.numel() / inputs
    if filler.variance_norm == FillerParameter.FAN_IN:
        return fan_in
    if filler.variance_norm == FillerParameter.FAN_OUT:
        return fan_out
    return (fan_in + fan_out) / 2


def _bilinear_kernel(shape: torch.Size) -> Tensor:
    """Return the height x width kernel with which a Deconvolution interpolates linearly."""
    if len(shape) != 4 or shape[2] != shape[3]:
        raise CaffeError(f"the bilinear filler needs square 2-d kernels, not {tuple(shape)}")
    factor = math.ceil(shape[3] / 2)
    centre = (2 * factor - 1 - factor % 2) / (2 * factor)
    ramp = 1 - (torch.arange(shape[3]) / factor - centre).abs()
    return torch.outer(ramp, ramp)
