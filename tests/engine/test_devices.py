"""PyTorch's meta device has shapes but no values. Any read back from it, which on a GPU would be a
wait, is an error there, and so is mixing its tensors with the host's."""

import numpy as np
import pytest
import torch

import caffe
import facecaffe
from caffe.runtime import settings
from facecaffe.training.recipes.settings import RECIPES
from facecaffe.training.tailoring import Request, write_recipe
from tests.support.checks import assert_close
from tests.support.pycaffe import parameters

CASES = {
    **{recipe: {"recipe": recipe} for recipe in RECIPES},
    "cosine pairs": {"recipe": "deepid2", "verification": "cosine"},
    "sampled classes": {"recipe": "arcface", "sample_rate": 0.8},
    **{net: {"recipe": "center", "net": net} for net in ("resnet", "mobilefacenet", "deepid2")},
}
needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")


@pytest.fixture(params=CASES)
def solver_file(request, faces, tmp_path, monkeypatch):
    monkeypatch.setattr(settings, "device", "cpu")  # So that it is put back.
    options = {"net": "small", "data": faces, **CASES[request.param]}
    if options["recipe"] == "keypoints":
        options["data"] = tmp_path / "points.h5"
        facecaffe.build_h5(faces / "labels.csv", options["data"])
    write_recipe(Request(out=tmp_path, batch_size=8, **options))
    solver = tmp_path / "solver.prototxt"
    solver.write_text(solver.read_text().replace("display: 100", ""))
    return solver


@pytest.mark.parametrize("precision", ["float32", "bf16"])
def test_a_step_stays_on_the_device_and_reads_nothing_back(solver_file, monkeypatch, precision):
    monkeypatch.setattr(settings, "precision", precision)
    settings.device = "meta"
    solver = caffe.get_solver(solver_file)
    solver.step(2)
    learned = [one.blob for one in solver.net.graph.learnables if one.spec.lr_mult]
    assert learned
    assert not any(blob.data_storage.handed_out or blob.diff_storage.handed_out for blob in learned)
    assert all(blob.data_tensor.is_meta for blob in learned)
    with pytest.raises(NotImplementedError, match="meta"):
        solver.net.save(solver_file.with_name("w"))


@needs_gpu
def test_a_gpu_agrees_with_the_cpu_and_never_waits(solver_file):
    solver, start = caffe.get_solver(solver_file), solver_file.with_name("start")
    solver.net.save(start)
    solver.step(3)
    expected = parameters(solver.net)
    caffe.set_mode_gpu()
    solver = caffe.get_solver(solver_file)
    solver.net.copy_from(start)
    solver.step(1)
    torch.cuda.set_sync_debug_mode("error")
    try:
        solver.step(2)
    finally:
        torch.cuda.set_sync_debug_mode("default")
    assert np.isfinite(solver.net.run_forward().item())
    learned = [
        name
        for name in expected
        if solver.net.layer_dict[name].type in ("Convolution", "InnerProduct")
    ]
    assert_close(
        *({name: one[name][0] for name in learned} for one in (parameters(solver.net), expected)),
        1e-2,
    )
