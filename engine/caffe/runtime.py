"""Process-wide settings, as in Caffe: the device, the precision and the random seed."""

from __future__ import annotations

import ctypes
import platform
from dataclasses import dataclass
from typing import TYPE_CHECKING

from caffe.errors import CaffeError

if TYPE_CHECKING:
    import numpy as np
    from torch import Tensor

PRECISIONS = ("float32", "bf16")


@dataclass
class Settings:
    device: str = "cpu"
    gpu_id: int = 0
    precision: str = "float32"
    seed: int = 0
    solver_count: int = 1
    solver_rank: int = 0


settings = Settings()


def gpu_count() -> int:
    import torch

    return torch.cuda.device_count()


def set_mode_cpu() -> None:
    settings.device = "cpu"


def require_gpu(gpu_id: int) -> None:
    if not 0 <= gpu_id < gpu_count():
        raise CaffeError(
            f"GPU {gpu_id} was asked for, but PyTorch sees {gpu_count()} GPUs. "
            "Run on the CPU, or install a CUDA build of PyTorch."
        )


def set_mode_gpu() -> None:
    import torch

    require_gpu(settings.gpu_id)
    settings.device = f"cuda:{settings.gpu_id}"
    torch.cuda.set_device(settings.gpu_id)
    # cuDNN would otherwise round float32 to TF32, which stock Caffe does not.
    torch.backends.cudnn.allow_tf32 = False


def set_device(gpu_id: int) -> None:
    settings.gpu_id = gpu_id
    if settings.device != "cpu":
        set_mode_gpu()


def set_precision(precision: str) -> None:
    """With "bf16", convolutions and inner products run in bfloat16. Not in stock Caffe."""
    if precision not in PRECISIONS:
        raise CaffeError(f"precision is {precision!r}; use one of {', '.join(PRECISIONS)}")
    settings.precision = precision


def set_random_seed(seed: int) -> None:
    import torch

    settings.seed = seed
    torch.manual_seed(seed)


def set_multiprocess(_: bool) -> None:
    """Stock Caffe needs to be told that ranks are processes. Here they always are."""


def solver_count() -> int:
    return settings.solver_count


def solver_rank() -> int:
    return settings.solver_rank


def set_solver_count(count: int) -> None:
    settings.solver_count = count


def set_solver_rank(rank: int) -> None:
    settings.solver_rank = rank


def reuse_freed_memory() -> None:
    """Have glibc keep freed blocks, so that no pass pays for page faults: worth about 25%.

    The process then never shrinks, so this is for commands and not done on import.
    """
    if platform.libc_ver()[0] == "glibc":
        m_trim_threshold, m_mmap_max = -1, -4
        libc = ctypes.CDLL(None)
        libc.mallopt(m_mmap_max, 0)
        libc.mallopt(m_trim_threshold, -1)


def has_fast_bfloat16() -> bool:
    import torch

    return bool(torch.cpu.get_capabilities().get("avx512_bf16"))


def to_bfloat16(array: np.ndarray) -> Tensor:
    """For programs that want PyTorch's fast products without depending on it themselves."""
    import torch

    return torch.from_numpy(array).bfloat16()


def upload(array: np.ndarray) -> Tensor:
    """To the current device, without making it wait."""
    import torch

    from caffe.core.transfer import to_device

    return to_device(torch.from_numpy(array))
