"""Process-wide settings, as in Caffe: the device, the precision and the random seed."""

from __future__ import annotations

import ctypes
import dataclasses
import functools
import os
import platform
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import numpy as np

from caffe import glog, torch_state
from caffe.errors import CaffeError

if TYPE_CHECKING:
    from torch import Tensor

PRECISIONS = ("float32", "bf16")

# This variable is set once the user has been told that bfloat16 is not available. It lives in the
# environment so that worker processes inherit it and do not say so again.
_FALLBACK_REPORTED = "FACECAFFE_SAID_FLOAT32"

# These are the numbers of two options of `mallopt`, from glibc's malloc.h.
_M_TRIM_THRESHOLD = -1
_M_MMAP_MAX = -4


@dataclasses.dataclass
class Settings:
    """What the `set_*` functions have chosen. The process has one instance, `settings`."""

    device: str = "cpu"  # This is PyTorch's name for it, such as "cuda:1".
    gpu_id: int = 0
    precision: str = "float32"  # This is what was asked for; see `precision_in_use`.
    seed: int = 0
    solver_count: int = 1
    solver_rank: int = 0


settings = Settings()


@contextmanager
def settings_kept() -> Iterator[None]:
    """Undo on exit whatever the block has changed in the process by using Caffe.

    That covers the device, precision, seed, rank and log; PyTorch's flags, thread count
    and random generators. It does not cover `reuse_freed_memory`, which glibc cannot undo. The
    engine never uses NumPy's or `random`'s global generator, so the block's own draws stand.
    PyTorch is not imported for this.

    A net reads the settings at every pass, so one that outlives the block goes on under the old.

    >>> with settings_kept():
    ...     set_precision("bf16")
    >>> settings.precision
    'float32'
    """
    engine_settings = dataclasses.asdict(settings)
    variable_names = (_FALLBACK_REPORTED, glog.LEVEL_VARIABLE, glog.STDERR_VARIABLE)
    variables = {name: os.environ.get(name) for name in variable_names}
    try:
        with torch_state.kept(), glog.settings_kept():
            yield
    finally:
        for name, value in engine_settings.items():
            setattr(settings, name, value)
        _restore_variables(variables)


def _restore_variables(variables: dict[str, str | None]) -> None:
    for name, value in variables.items():
        if value is None:
            os.environ.pop(name, None)
        else:
            os.environ[name] = value


def gpu_count() -> int:
    """Return the number of GPUs that PyTorch sees."""
    import torch

    return torch.cuda.device_count()


def require_gpu(gpu_id: int) -> None:
    """Raise a CaffeError unless PyTorch sees a GPU with this number."""
    from caffe import cuda

    count = gpu_count()
    if not 0 <= gpu_id < count:
        remedy = "They are numbered from 0." if count else cuda.remedy_for_no_gpu()
        ranks = int(os.environ.get("LOCAL_WORLD_SIZE", 1))
        if count and ranks > 1:
            remedy += f" Each of this machine's {ranks} ranks takes one; see --nproc-per-node."
        raise CaffeError(f"GPU {gpu_id} was asked for, but PyTorch sees {count} GPUs. {remedy}")


def set_mode_cpu() -> None:
    """Run all nets on the CPU from now on. This is the default."""
    settings.device = "cpu"


def set_mode_gpu() -> None:
    """Run all nets on a GPU from now on: number 0, or the one given to `set_device`.

    For example, to use the second GPU::

        caffe.set_device(1)
        caffe.set_mode_gpu()
    """
    from caffe import cuda

    require_gpu(settings.gpu_id)
    settings.device = cuda.use(settings.gpu_id)


def set_device(gpu_id: int) -> None:
    """Choose the GPU that `set_mode_gpu` means. They are numbered from 0."""
    settings.gpu_id = gpu_id
    if settings.device != "cpu":
        set_mode_gpu()


def set_precision(precision: str) -> None:
    """Choose "float32" or "bf16" for convolutions and inner products. Stock Caffe lacks this.

    Labels, losses, Python layers and saved weights stay float32 either way. For example::

        caffe.set_precision("bf16")
        features = net.forward(data=images)["fc5"]  # This is a float32 array as ever.
    """
    if precision not in PRECISIONS:
        raise CaffeError(f"precision is {precision!r}; use one of {', '.join(PRECISIONS)}")
    settings.precision = precision


def precision_in_use() -> str:
    """Return the precision that was asked for, or "float32" if the device lacks bfloat16.

    Emulated bfloat16 would be many times slower than float32, and less exact.
    """
    if settings.precision == "bf16" and not _device_has_bfloat16():
        return "float32"
    return settings.precision


def report_precision() -> None:
    """Warn if bfloat16 was asked for in vain: once, however many nets and workers there are."""
    if precision_in_use() != settings.precision and _FALLBACK_REPORTED not in os.environ:
        os.environ[_FALLBACK_REPORTED] = "1"
        kind = "processor" if settings.device == "cpu" else "GPU"
        glog.notice(f"This {kind} has no bfloat16 instructions, so this runs in float32.")


def _device_has_bfloat16() -> bool:
    if settings.device == "cpu":
        return has_fast_bfloat16()
    if settings.device.startswith("cuda"):
        return _gpu_has_bfloat16(settings.device)
    return True


@functools.cache
def _gpu_has_bfloat16(device: str) -> bool:
    import torch

    with torch.cuda.device(device):
        return torch.cuda.is_bf16_supported(including_emulation=False)


@functools.cache
def has_fast_bfloat16() -> bool:
    """Return whether the processor has bfloat16 instructions that PyTorch can use."""
    import torch

    capabilities = torch.cpu.get_capabilities()
    has_instructions = any(capabilities.get(name) for name in ("avx512_bf16", "amx_bf16", "bf16"))
    # oneDNN may be missing, or held to older instructions by ONEDNN_MAX_CPU_ISA.
    return (
        has_instructions
        and torch.backends.mkldnn.is_available()
        and torch.ops.mkldnn._is_mkldnn_bf16_supported()
    )


def set_random_seed(seed: int) -> None:
    """Seed the fillers, dropout, and the crops, mirrors and shuffles of nets built afterwards."""
    import torch

    settings.seed = seed
    torch.manual_seed(seed)


def set_multiprocess(_: bool) -> None:
    """Do nothing. Stock Caffe needs to be told that ranks are processes; here they always are."""


def solver_count() -> int:
    """Return the number of processes (ranks) that train together."""
    return settings.solver_count


def solver_rank() -> int:
    """Return this process's number among those that train together, counted from 0."""
    return settings.solver_rank


def set_solver_count(count: int) -> None:
    """Tell data layers built afterwards among how many ranks their records are shared."""
    settings.solver_count = count


def set_solver_rank(rank: int) -> None:
    """Tell data layers built afterwards which rank's share of the records to read."""
    settings.solver_rank = rank


def reuse_freed_memory() -> None:
    """Have glibc keep freed blocks, so that no pass pays for page faults: worth about 25%.

    The process then never shrinks, so this is for commands and not done on import.
    """
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_MMAP_MAX, 0)
        libc.mallopt(_M_TRIM_THRESHOLD, -1)


def upload(array: np.ndarray) -> Tensor:
    """Return the array as a tensor on the current device, without making the device wait."""
    import torch

    from caffe.transfer import to_device

    return to_device(torch.from_numpy(array), settings.device)
