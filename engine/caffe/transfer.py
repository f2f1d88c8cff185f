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
    shape = np.shape(values)
    if bound_for == "cpu" and len(shape) == 4 and _can_be_wrapped(values):
        # Images get the activations' layout on the way, which saves a second copy.
        return torch.from_numpy(values).clone(memory_format=torch.channels_last)
    tensor = torch.empty(shape, pin_memory=bound_for.startswith("cuda"))
    tensor.numpy()[...] = values
    return tensor


def _can_be_wrapped(values: np.ndarray) -> bool:
    return values.dtype == np.float32 and values.flags.c_contiguous and values.flags.writeable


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
