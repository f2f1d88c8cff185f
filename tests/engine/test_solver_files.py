"""The files that a prototxt names: a solver's `weights`, and paths in any encoding."""

import os
from pathlib import Path

import h5py
import numpy as np
import pytest

import caffe
from tests.engine.layer_cases import layer
from tests.support.pycaffe import input_layer, make_net

GBK = "人脸".encode("gbk")
NET = (
    input_layer(x=(1, 1))
    + layer("Scale", "loss_weight: 1", tops="a", name="a")
    + layer("Scale", tops="b", name="b")
    + layer("Scale", "include { phase: TEST }", tops="c", name="c")
)
SETTINGS = 'base_lr: 0.1 lr_policy: "fixed" test_iter: 1 test_interval: 9'


@pytest.fixture(autouse=True)
def _in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def save_factors(path, **factors):
    layers = [layer("Scale", tops=name, name=name) for name in factors]
    net = make_net(input_layer(x=(1, 1)) + "".join(layers))
    for name, factor in factors.items():
        net.params[name][0].data[...] = factor
    net.save(path)


def factors(net):
    return [blobs[0].data.item() for blobs in net.params.values()]


@pytest.mark.parametrize("weights", ['weights: "one, two"', 'weights: "one" weights: "two"'])
def test_a_solver_starts_from_its_weights_in_their_order(weights):
    save_factors("one", a=2, b=3, c=4)
    save_factors("two", b=5)
    Path("solver").write_text(f"net_param {{ {NET} }} {SETTINGS} {weights}")
    solver = caffe.get_solver("solver")
    assert factors(solver.net) == [2, 5]
    assert factors(solver.test_nets[0]) == [2, 5, 4]


@pytest.mark.parametrize("written", [GBK, rb"\310\313\301\263"], ids=["raw", "escaped"])
def test_a_path_is_bytes_in_any_encoding(written):
    folder = Path(os.fsdecode(GBK))
    folder.mkdir()
    with h5py.File("rows.h5", "w") as file:
        file["x"] = np.float32([[3]])
    (folder / "list").write_text("rows.h5")
    data = layer("HDF5Data", 'hdf5_data_param { source: "@/list" batch_size: 1 }', "", "x")
    net = data + layer("Scale", "loss_weight: 1", name="a") + "# @"
    (folder / "net").write_bytes(net.encode().replace(b"@", written))
    save_factors(folder / "start", a=2)
    solver_text = f'net: "@/net" weights: "@/start" snapshot_prefix: "@/run" {SETTINGS}'
    Path("solver").write_bytes(solver_text.encode().replace(b"@", written))
    solver = caffe.get_solver("solver")
    assert solver.net.forward()["y"] == 6
    solver.snapshot()
    solver.restore(folder / "run_iter_0.solverstate")
    assert (folder / "run_iter_0.caffemodel").exists()


def test_names_in_another_encoding_stay_apart_and_find_their_weights():
    first, second = GBK[:2], GBK[2:]
    save_factors("model", QQ=2, ZZ=5)
    Path("model").write_bytes(
        Path("model").read_bytes().replace(b"QQ", first).replace(b"ZZ", second)
    )
    text = input_layer(x=(1, 1)) + layer("Scale", name="QQ") + layer("Scale", "", "y", "z", "ZZ")
    Path("net").write_bytes(text.encode().replace(b"QQ", first).replace(b"ZZ", second))
    assert factors(caffe.Net("net", caffe.TEST, weights="model")) == [2, 5]
