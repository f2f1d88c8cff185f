"""A GPU that PyTorch counts but cannot use gives one message. The errors are worded as its own."""

import warnings

import pytest
import torch

import caffe
from caffe import cuda, runtime

NO_KERNEL = "CUDA error: no kernel image is available for execution on the device\nSearch for"
OLD_DRIVER = "The NVIDIA driver on your system is too old (found version 12020). Please update"


@pytest.mark.parametrize(
    ("error", "capability", "remedy"),
    [
        (NO_KERNEL, (7, 0), "leaves out the Card. Take the one that has it: .*cu126$"),
        (NO_KERNEL, (12, 0), "The Card is newer than this build"),
        (NO_KERNEL, (3, 7), "No current PyTorch runs on the Card"),
        (OLD_DRIVER, None, r"12020\)\)\. Update NVIDIA's driver, or .*cu126$"),
        ("CUDA error: out of memory", None, "another program holds it"),
    ],
)
def test_the_remedy_is_named(monkeypatch, recwarn, error, capability, remedy):
    def fail(_gpu_id):
        warnings.warn("a long warning of PyTorch's", stacklevel=1)
        raise RuntimeError(error)

    monkeypatch.setattr(runtime, "gpu_count", lambda: 100)
    monkeypatch.setattr(cuda, "_run_a_kernel", fail)
    monkeypatch.setattr(torch.cuda, "get_device_name", lambda _: "Card")
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda _: capability)
    with runtime.settings_kept():
        caffe.set_device(99)
        with pytest.raises(caffe.CaffeError, match=f"cannot use GPU 99 .*{remedy}"):
            caffe.set_mode_gpu()
        assert runtime.settings.device == "cpu"
    assert not recwarn.list


@pytest.mark.parametrize(("has_cuda", "remedy"), [(False, "CPUs only"), (True, "nvidia-smi")])
def test_no_gpu_at_all(monkeypatch, has_cuda, remedy):
    monkeypatch.setattr(runtime, "gpu_count", lambda: 0)
    monkeypatch.setattr(torch.backends.cuda, "is_built", lambda: has_cuda)
    with pytest.raises(caffe.CaffeError, match=f"sees 0 GPUs.*{remedy}"):
        caffe.set_mode_gpu()
