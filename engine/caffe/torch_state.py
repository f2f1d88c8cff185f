"""PyTorch's process-wide state, saved and put back without ever importing PyTorch."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from types import ModuleType


@contextmanager
def kept() -> Iterator[None]:
    """Put back PyTorch's flags, thread count, current GPU and random generators on exit.

    If the block is the first to import PyTorch, it is left as a fresh import leaves it.
    """
    saved = _SavedState(sys.modules["torch"]) if "torch" in sys.modules else None
    try:
        yield
    finally:
        if saved is not None:
            saved.restore()
        elif "torch" in sys.modules:
            _restore_defaults(sys.modules["torch"])


class _SavedState:
    def __init__(self, torch: ModuleType) -> None:
        self.torch = torch
        self.threads = torch.get_num_threads()
        self.seed = torch.initial_seed()
        self.cpu_generator = torch.get_rng_state()

        cudnn = torch.backends.cudnn
        self.cudnn_benchmark = cudnn.benchmark
        # Reading `allow_tf32` is an error once a program has given these two different values.
        self.convolution_precision = cudnn.conv.fp32_precision
        self.rnn_precision = cudnn.rnn.fp32_precision
        self.product_precision = torch.backends.cuda.matmul.fp32_precision
        self.cpu_product_precision = torch.backends.mkldnn.matmul.fp32_precision
        self.older_product_setting = "highest"
        with suppress(RuntimeError):  # It too cannot be read once it disagrees with those.
            self.older_product_setting = torch.get_float32_matmul_precision()

        # Asking about a GPU would start CUDA, which takes seconds and memory.
        self.gpu_id = 0
        self.gpu_generators = []
        if torch.cuda.is_initialized():
            self.gpu_id = torch.cuda.current_device()
            self.gpu_generators = torch.cuda.get_rng_state_all()

    def restore(self) -> None:
        torch = self.torch
        if torch.get_num_threads() != self.threads:
            torch.set_num_threads(self.threads)

        torch.manual_seed(self.seed)  # This also covers GPUs that were not yet in use.
        torch.set_rng_state(self.cpu_generator)
        torch.cuda.set_rng_state_all(self.gpu_generators)
        _select_gpu(torch, self.gpu_id)

        cudnn = torch.backends.cudnn
        cudnn.benchmark = self.cudnn_benchmark
        cudnn.allow_tf32 = self.convolution_precision == "tf32"
        cudnn.conv.fp32_precision = self.convolution_precision
        cudnn.rnn.fp32_precision = self.rnn_precision
        torch.set_float32_matmul_precision(self.older_product_setting)
        torch.backends.cuda.matmul.fp32_precision = self.product_precision
        torch.backends.mkldnn.matmul.fp32_precision = self.cpu_product_precision


def _restore_defaults(torch: ModuleType) -> None:
    torch.seed()  # A fresh import draws its seed from the operating system too.
    _select_gpu(torch, 0)
    torch.backends.cudnn.benchmark = False
    torch.backends.cudnn.allow_tf32 = True


def _select_gpu(torch: ModuleType, gpu_id: int) -> None:
    if torch.cuda.is_initialized() and torch.cuda.current_device() != gpu_id:
        torch.cuda.set_device(gpu_id)
