"""A device that stands in for a GPU on machines without one.

Its tensors claim to be on PyTorch's meta device, and hide a tensor on the CPU that does the work.
As on a GPU, NumPy cannot see them, mixing them with the host's is an error, and some operations
count as waits. It says nothing about CUDA's own kernels, streams or pinned memory.
"""

import threading
from contextlib import ExitStack, contextmanager
from unittest import mock

import torch
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode, return_and_correct_aliasing
from torch.utils._pytree import tree_leaves, tree_map_only

from caffe import cuda, runtime

DEVICE = torch.device("meta")
_TAKE_HOST_TENSORS = {"copy_", "index", "index_put", "index_put_", "_index_put_impl_"}
_READ_VALUES = {"_local_scalar_dense", "equal", "nonzero", "masked_select", "_unique2", "bincount"}

waits = []  # The name of each operation so far that would have made the host wait for a GPU.
faults = {}  # By an operation's name, a function of its arguments and result that spoils them.


class OnDevice(torch.Tensor):
    __torch_function__ = torch._C._disabled_torch_function_impl

    def __new__(cls, inner):
        tensor = torch.Tensor._make_wrapper_subclass(
            cls,
            inner.shape,
            inner.stride(),
            inner.storage_offset(),
            dtype=inner.dtype,
            device=DEVICE,
        )
        tensor.inner = inner
        return tensor

    def __repr__(self):
        return f"OnDevice({self.inner})"

    def data_ptr(self):
        return self.inner.data_ptr()

    def tolist(self):
        return self.cpu().tolist()

    @classmethod
    def __torch_dispatch__(cls, operation, _types, args=(), kwargs=None):
        return _run(operation, args, kwargs or {})


def _run(operation, args, kwargs):
    name = operation.overloadpacket.__name__
    tensors = [one for one in tree_leaves((args, kwargs)) if isinstance(one, torch.Tensor)]
    on_host = [one for one in tensors if not isinstance(one, OnDevice)]
    reads_device = len(on_host) < len(tensors)
    is_on_device = kwargs["device"] == DEVICE if kwargs.get("device") else reads_device
    if not reads_device and not is_on_device:
        return operation(*args, **kwargs)
    if name == "copy_":
        is_on_device = isinstance(args[0], OnDevice)
    _check_devices(name, args, on_host, reads_device)
    if _is_a_wait(name, args, is_on_device):
        waits.append(name)

    inner_args, inner_kwargs = tree_map_only(OnDevice, lambda one: one.inner, (args, kwargs))
    if kwargs.get("device"):
        inner_kwargs["device"] = torch.device("cpu")
    result = operation(*inner_args, **inner_kwargs)
    if name in faults:
        faults[name](inner_args, result)
    if not is_on_device:
        return result
    return return_and_correct_aliasing(
        operation, args, kwargs, tree_map_only(torch.Tensor, OnDevice, result)
    )


def _check_devices(name, args, on_host, reads_device):
    """A GPU's operations take the host's tensors only as single numbers, or as indices."""
    may_mix = name == "copy_" or (name in _TAKE_HOST_TENSORS and isinstance(args[0], OnDevice))
    writes_to_host = name.endswith("_") and any(one is args[0] for one in on_host)
    if reads_device and not may_mix and (writes_to_host or any(one.ndim for one in on_host)):
        raise RuntimeError(f"{name} expects all tensors on one device")


def _is_a_wait(name, args, is_on_device):
    indices = tree_leaves(args[1]) if name == "index" else []
    has_mask = any(isinstance(one, OnDevice) and one.dtype == torch.bool for one in indices)
    return name in _READ_VALUES or has_mask or not is_on_device


class _Factories(TorchDispatchMode):
    """Catches the operations that make a tensor on the device from none."""

    def __torch_dispatch__(self, operation, _types, args=(), kwargs=None):
        return _run(operation, args, kwargs or {})


class _FromData(TorchFunctionMode):
    """For the meta device, these functions would drop their data before any operation runs."""

    def __torch_function__(self, function, _types, args=(), kwargs=None):
        kwargs = kwargs or {}
        takes_data = function in (torch.tensor, torch.as_tensor, torch.asarray)
        if takes_data and str(kwargs.get("device")) == "meta" and not torch.is_tensor(args[0]):
            return function(*args, **{**kwargs, "device": "cpu"}).to(DEVICE)
        return function(*args, **kwargs)


@contextmanager
def installed():
    """Within the block, GPU 0 is the stand-in."""
    this_thread = threading.local()

    def use(_gpu_id):
        if not hasattr(this_thread, "modes"):  # PyTorch keeps modes for each thread.
            this_thread.modes = ExitStack()
            this_thread.modes.enter_context(_Factories())
            this_thread.modes.enter_context(_FromData())
        return "meta"

    with ExitStack() as patches:
        patches.enter_context(mock.patch.object(cuda, "use", use))
        patches.enter_context(mock.patch.object(runtime, "gpu_count", lambda: 1))
        patches.enter_context(mock.patch.object(torch.cuda, "synchronize", waits.append))
        try:
            yield
        finally:
            getattr(this_thread, "modes", ExitStack()).close()
