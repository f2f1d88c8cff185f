"""Starting to use a GPU, and saying why PyTorch cannot."""

from __future__ import annotations

import functools
import warnings

import torch

from caffe.errors import CaffeError

# Of PyTorch's builds, only this one has kernels for Maxwell, Pascal and Volta.
_FOR_OLD_CARDS = (
    "pip install --force-reinstall torch --index-url https://download.pytorch.org/whl/cu126"
)
_NEWEST_CARD_OF_THAT_BUILD = (9, 0)


def use(gpu_id: int) -> str:
    """Make this GPU the current one, with float32 as exact as on stock Caffe. Return its name."""
    _require_kernels(gpu_id)
    torch.cuda.set_device(gpu_id)
    # Convolutions round to TF32 by default, and products do in NVIDIA's containers. The older
    # switches come first, since PyTorch refuses to read them if they disagree with the newer.
    torch.backends.cudnn.allow_tf32 = False
    torch.backends.cudnn.conv.fp32_precision = "ieee"  # type: ignore[attr-defined]
    torch.backends.cuda.matmul.allow_tf32 = False
    return f"cuda:{gpu_id}"


def remedy_for_no_gpu() -> str:
    """Return what to do when PyTorch sees none at all."""
    if not torch.backends.cuda.is_built():
        return "This PyTorch is built for CPUs only. Run on the CPU, or install a CUDA build."
    return "Run on the CPU, or see that `nvidia-smi` lists it and CUDA_VISIBLE_DEVICES allows it."


@functools.cache
def _require_kernels(gpu_id: int) -> None:
    """PyTorch counts GPUs that it cannot use, and fails only at the first operation."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # The error below says it all.
            _run_a_kernel(gpu_id)
    except RuntimeError as error:
        summary = str(error).partition("\n")[0].partition(". ")[0]
        raise CaffeError(
            f"PyTorch {torch.__version__} cannot use GPU {gpu_id} ({summary}). "
            f"{_remedy(summary, gpu_id)}"
        ) from None


def _run_a_kernel(gpu_id: int) -> None:
    torch.ones(1, device=f"cuda:{gpu_id}").item()


def _remedy(error: str, gpu_id: int) -> str:
    if "driver" in error.lower():
        return f"Update NVIDIA's driver, or take the build for older ones: {_FOR_OLD_CARDS}"
    if "no kernel image" not in error:
        return "See with `nvidia-smi` whether another program holds it."
    name = torch.cuda.get_device_name(gpu_id)
    capability = torch.cuda.get_device_capability(gpu_id)
    if capability > _NEWEST_CARD_OF_THAT_BUILD:
        return f"The {name} is newer than this build. Install PyTorch's default or newest one."
    if capability < (5, 0):
        return f"No current PyTorch runs on the {name}. Use the CPU, or BVLC Caffe."
    return f"This build leaves out the {name}. Take the one that has it: {_FOR_OLD_CARDS}"
