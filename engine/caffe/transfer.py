"""Sending values from the host to a device, without making either wait for the other.

A device is given by PyTorch's name for it, such as "cpu" or "cuda:1".
"""

from __future__ import annotations

import functools

import numpy as np
import torch
from torch import Tensor


def host_copy(values: np.ndarray, bound_for: str) -> Tensor:
    """Copy an array into a float32 tensor on the host, pinned if it is bound for a GPU."""
    tensor = torch.empty(np.shape(values), pin_memory=bound_for.startswith("cuda"))
    tensor.numpy()[...] = values
    return tensor


def to_device(tensor: Tensor, device: str) -> Tensor:
    """Return the tensor on that device.

    A copy to a GPU runs on a stream of its own, so the next batch travels while the GPU still
    works on this one.
    """
    if not (tensor.is_cpu and device.startswith("cuda")):
        return tensor.to(device)
    copying = _copying_stream(device)
    computing = torch.cuda.current_stream(device)
    with torch.cuda.stream(copying):
        sent = tensor.pin_memory().to(device, non_blocking=True)
    computing.wait_stream(copying)
    sent.record_stream(computing)
    return sent


@functools.cache
def _copying_stream(device: str) -> torch.cuda.Stream:
    return torch.cuda.Stream(device)
