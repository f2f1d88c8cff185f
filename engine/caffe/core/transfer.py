"""Sending values from the host to the device, without making either wait for the other."""

from __future__ import annotations

import functools

import numpy as np
import torch
from torch import Tensor

from caffe.runtime import settings


def on_cuda() -> bool:
    return settings.device.startswith("cuda")


def host_copy(values: np.ndarray) -> Tensor:
    """In pinned memory, if it is bound for a GPU."""
    tensor = torch.empty(np.shape(values), pin_memory=on_cuda())
    tensor.numpy()[...] = values
    return tensor


@functools.cache
def _copying_stream(device: str) -> torch.cuda.Stream:
    return torch.cuda.Stream(device)


def to_device(tensor: Tensor) -> Tensor:
    """On a stream of its own, the next batch travels while the GPU still works on this one."""
    if not (tensor.is_cpu and on_cuda()):
        return tensor.to(settings.device)
    copying, computing = (
        _copying_stream(settings.device),
        torch.cuda.current_stream(settings.device),
    )
    with torch.cuda.stream(copying):
        sent = tensor.pin_memory().to(settings.device, non_blocking=True)
    computing.wait_stream(copying)
    sent.record_stream(computing)
    return sent
