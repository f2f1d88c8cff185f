"""What a library needs to use Caffe without printing or changing its caller's process."""

import dataclasses
import os

import pytest
import torch

import caffe
from caffe import cuda, glog, runtime
from tests.support import pycaffe

NET = (
    pycaffe.input_layer(x=(2, 3))
    + """
layer { name: "fc" type: "InnerProduct" bottom: "x" top: "fc"
        inner_product_param { num_output: 3 weight_filler { type: "xavier" } } }
layer { name: "drop" type: "Dropout" bottom: "fc" top: "drop" loss_weight: 1 }
"""
)


def process_state():
    cudnn = torch.backends.cudnn
    return {
        "engine": dataclasses.asdict(runtime.settings),
        "environment": dict(os.environ),
        "threads": torch.get_num_threads(),
        "cudnn": (cudnn.benchmark, cudnn.conv.fp32_precision, cudnn.rnn.fp32_precision),
        "products": torch.backends.cuda.matmul.fp32_precision,
        "torch's generator": torch.get_rng_state().tolist(),
    }


def change_everything(folder, monkeypatch):
    monkeypatch.setattr(runtime, "has_fast_bfloat16", lambda: False)
    monkeypatch.setattr(runtime, "gpu_count", lambda: 2)
    monkeypatch.setattr(torch.cuda, "set_device", lambda gpu_id: None)
    monkeypatch.setattr(cuda, "_require_kernels", lambda gpu_id: None)
    caffe.set_precision("bf16")
    caffe.init_log(2)
    path = folder / "solver.prototxt"
    path.write_text(f'net_param {{ {NET} }} base_lr: 0.1 lr_policy: "fixed" random_seed: 41')
    caffe.get_solver(path).step(2)
    caffe.set_device(1)
    caffe.set_mode_gpu()
    torch.set_num_threads(torch.get_num_threads() + 1)


def test_settings_come_back_even_after_an_error(tmp_path, monkeypatch):
    before = process_state()
    with pytest.raises(KeyError, match="planted"), runtime.settings_kept():
        change_everything(tmp_path, monkeypatch)
        inside = process_state()
        raise KeyError("planted")
    assert [name for name in before if inside[name] == before[name]] == []
    assert process_state() == before
    assert torch.backends.cudnn.allow_tf32


def test_settings_come_back_where_cudnn_has_mixed_precisions(tmp_path, monkeypatch):
    with runtime.settings_kept():
        torch.backends.cudnn.conv.fp32_precision = "ieee"
        before = process_state()
        with runtime.settings_kept():
            change_everything(tmp_path, monkeypatch)
        assert process_state() == before


@pytest.mark.parametrize("setting", ["high", "medium"])
def test_a_gpu_gets_no_tf32_though_the_program_has_chosen_it(tmp_path, monkeypatch, setting):
    with runtime.settings_kept():
        torch.set_float32_matmul_precision(setting)
        with runtime.settings_kept():
            change_everything(tmp_path, monkeypatch)
            assert torch.backends.cuda.matmul.fp32_precision == "ieee"
            assert torch.backends.cudnn.conv.fp32_precision == "ieee"
            assert not torch.backends.cuda.matmul.allow_tf32
        assert torch.get_float32_matmul_precision() == setting
    assert torch.get_float32_matmul_precision() == "highest"


IMPORTS_PYTORCH_LATE = """
import sys, caffe
with caffe.runtime.settings_kept(), caffe.glog.sent_to(print):
    caffe.set_precision("bf16")
assert "torch" not in sys.modules
with caffe.runtime.settings_kept():
    caffe.set_random_seed(41)
    import torch
    torch.backends.cudnn.allow_tf32 = False
print(torch.initial_seed() != 41, torch.backends.cudnn.allow_tf32, caffe.runtime.settings.seed)
"""


def test_pytorch_is_not_imported_but_may_be_imported_inside(engine):
    assert engine.run("python", "-c", IMPORTS_PYTORCH_LATE).stdout == "True True 0\n"


def test_log_lines_go_to_the_callback_at_any_level(monkeypatch, capsys):
    monkeypatch.setenv("GLOG_minloglevel", "3")
    lines = []
    with glog.sent_to(lambda *line: lines.append(line)):
        pycaffe.make_net(NET)
        glog.notice("take note")
    assert lines[-2:] == [("I", "Network initialization done."), ("W", "take note")]
    assert capsys.readouterr() == ("", "")


def test_the_log_goes_back_where_it_went_before(capsys):
    outer = []
    with glog.sent_to(lambda *line: outer.append(line)):
        with pytest.raises(KeyError), glog.sent_to(lambda *line: None):
            glog.info("inner")
            raise KeyError
        glog.warning("outer")
    glog.notice("outside")
    assert outer == [("W", "outer")]
    assert capsys.readouterr().err.endswith("] outside\n")
