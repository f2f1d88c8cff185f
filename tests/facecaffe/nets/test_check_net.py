from pathlib import Path
from typing import get_args

import h5py
import numpy as np
import pytest

import caffe
import facecaffe
from facecaffe.nets import snapshot_checks
from facecaffe.nets.problems import ProblemKind
from tests.engine.layer_cases import layer
from tests.support.caffes import CHECKOUT
from tests.support.gradients import our_layer
from tests.support.pycaffe import input_layer, make_net
from tests.support.tiny_training import tiny_solver


def sloppy_net(classes=11):
    source = 'data_param { source: "sorted" backend: LMDB batch_size: 2 }'
    source += " transform_param { mirror: true }"
    return (
        layer("Data", source, "", "x label")
        + layer("BatchNorm", "batch_norm_param { use_global_stats: true }", "x", "x", "frozen")
        + layer("BatchNorm", "batch_norm_param { use_global_stats: false }", "x", "x", "loose")
        + layer("InnerProduct", f"inner_product_param {{ num_output: {classes} }}")
        + layer("SoftmaxWithLoss", bottoms="y label", tops="loss")
        + our_layer("CenterLoss", "{classes: 12}", "y label", "center")
    )


@pytest.fixture
def project(engine, faces, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    engine.tool("build_lmdb", faces, "sorted", "--resize", "4x4", "--no-shuffle")
    (tmp_path / "net").write_text(sloppy_net())
    (tmp_path / "solver").write_text('net: "net" test_iter: 1 snapshot_prefix: "nowhere/s"')
    return tmp_path


def test_each_mistake_is_found_with_its_line(any_caffe, project):
    done = any_caffe.tool("check_net", "solver", check=False)
    problems = [line for line in done.stdout.splitlines() if line.startswith("- ")]
    expected = [
        "solver: the snapshot folder nowhere does not exist",
        "line 6: layer 'CenterLoss' is a Python loss with no loss_weight",
        "line 1: layer 'Data' reads data that is sorted by class",
        "line 5: layer 'SoftmaxWithLoss' has 11 classes, but 6 labels",
        "line 2: layer 'frozen' has use_global_stats: true in TRAIN",
        "line 1: layer 'Data' mirrors images at random in TEST",
        "line 3: layer 'loose' has use_global_stats: false in TEST",
    ]
    assert (done.returncode, len(problems)) == (1, len(expected)), done.stdout + done.stderr
    for problem, phrase in zip(problems, expected):
        assert phrase in problem
    whose = "a compiled Caffe" if any_caffe.name == "stock" else "facecaffe's engine"
    assert f"`import caffe` gives {whose}" in done.stdout
    assert f"`caffe` runs {whose}: {any_caffe.bin}" in done.stdout


@pytest.mark.parametrize("recipe", ["center", "triplet"])
def test_our_own_recipes_are_clean(any_caffe, engine, small_lmdbs, tmp_path, recipe):
    train, val = small_lmdbs
    flags = ["--data", train, "--val", val, "--out", tmp_path, "--net", "small"]
    engine.tool("make_prototxt", recipe, *flags)
    assert "No problems found" in any_caffe.tool("check_net", tmp_path / "solver.prototxt").stdout


def test_python_gets_records_and_no_exit(project, capfd):
    check = facecaffe.check_net("solver")
    assert not check.ok
    assert [(one.kind, one.file.name, one.line, one.layer) for one in check.problems] == [
        ("snapshot_folder", "solver", None, None),
        ("no_loss_weight", "net", 6, "CenterLoss"),
        ("sorted_data", "net", 1, "Data"),
        ("label_range", "net", 5, "SoftmaxWithLoss"),
        ("frozen_statistics", "net", 2, "frozen"),
        ("mirror_in_test", "net", 1, "Data"),
        ("batch_statistics", "net", 3, "loose"),
    ]
    assert "check with the `weights` that you will" in check.rows()[4]["message"]
    assert check.package.is_engine
    assert capfd.readouterr() == ("", "")


def test_it_says_which_layers_the_weights_would_load(engine, project):
    other = input_layer(x=(1, 3, 4, 4))
    other += layer("BatchNorm", "", "x", "x", "frozen")
    other += layer("InnerProduct", "inner_product_param { num_output: 5 }")
    other += layer("PReLU", bottoms="y")
    make_net(other).save("weights")
    check = facecaffe.check_net("net", weights="weights")
    messages = {problem.kind: problem.message for problem in check.problems}
    assert "needs weights of shape [(11, 48), (11,)]" in messages["weights_misfit"]
    assert "frozen_statistics" not in messages

    printed = engine.tool("check_net", "net", "--weights", "weights", check=False).stdout
    assert printed.splitlines()[2:5] == [
        "net loads 2 layers with weights: frozen, InnerProduct",
        "net leaves unset 2 layers with weights: loose, CenterLoss",
        "net has no use for 1 layers with weights: PReLU",
    ]


def kinds_in(text, **options):
    """The kinds of the problems in a prototxt, which is written to the current folder."""
    Path("checked").write_text(text)
    return [problem.kind for problem in facecaffe.check_net("checked", **options).problems]


@pytest.fixture
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


def test_a_list_that_stock_would_misread(faces, here):
    first, second = sorted(faces.glob("*/*"))[:2]
    Path("list").write_text(f"{first} 0\n{second} 1 \n")
    Path("net").write_text(layer("ImageData", 'image_data_param { source: "list" }', "", "x y"))
    (problem,) = facecaffe.check_net("net").problems
    assert f"1 files that do not exist, as stock Caffe reads its lines: '{second} 1'" in (
        problem.message
    )


def classifier(loss_options=""):
    product = layer("InnerProduct", "inner_product_param { num_output: 3 }")
    return product + layer("SoftmaxWithLoss", loss_options, "y label", "loss")


@pytest.mark.parametrize(
    ("labels", "source_options", "loss_options", "expected"),
    [
        ([0, 1, 2, 1, 0, 2], "", "", []),
        ([0, 0, 1, 1, 2, 2], "", "", ["sorted_data"]),
        ([0, 0, 1, 1, 2, 2], "shuffle: true", "", []),
        ([0, 0, 1, 1, 2, 2], "} include { phase: TEST", "", []),
        ([0, 1, 2, 1, 0, 3], "", "", ["label_range"]),
        ([0, 1, 2, 1, 0, 0.5], "", "", ["label_range"]),
        ([0, 1, 2, 1, 0, -1], "", "", ["label_range"]),
        ([0, 1, 2, 1, 0, -1], "", "loss_param { ignore_label: -1 }", []),
    ],
)
def test_the_labels_of_an_h5_file(here, labels, source_options, loss_options, expected):
    with h5py.File("a.h5", "w") as file:
        file["x"] = np.zeros((6, 2))
        file["label"] = labels
    Path("list").write_text("a.h5\n")
    options = f'hdf5_data_param {{ source: "list" batch_size: 2 {source_options} }}'
    source = layer("HDF5Data", options, "", "x label")
    assert kinds_in(source + classifier(loss_options)) == expected


def test_data_that_is_not_at_hand(here):
    source = layer("Data", 'data_param { source: "nowhere" batch_size: 2 }', "", "x label")
    assert kinds_in(source + classifier()) == ["unreadable_data"]
    assert kinds_in(source + classifier(), input=(4, 4)) == ["unreadable_data"]


@pytest.mark.parametrize(
    ("counter", "loss_weight", "expected"),
    [
        ("param { lr_mult: 0 }", "loss_weight: 0", []),
        ("", "loss_weight: 0", ["counter_is_learned"]),
        ("param { lr_mult: 0 }", "", ["loss_counts_twice"]),
    ],
)
def test_what_our_own_layers_need(faces, here, counter, loss_weight, expected):
    net = our_layer("FaceData", f"{{source: {faces}, batch_size: 2}}", "", "x label", counter)
    net += layer("InnerProduct", "inner_product_param { num_output: 12 }")
    net += layer("SoftmaxWithLoss", loss_weight, "y label", "loss")
    net += layer("InnerProduct", "inner_product_param { num_output: 1 }", "x", "z", "logit")
    net += our_layer("DynamicWeights", "", "z loss", "total", "loss_weight: 1")
    assert kinds_in(net) == expected


def test_a_layer_with_bad_options_is_a_problem_and_no_crash(project):
    assert "cannot_build" in kinds_in(sloppy_net().replace("classes: 12", "clases: 12"))


def test_weights_for_another_net(here):
    make_net(input_layer(x=(1, 2)) + layer("PReLU")).save("weights")
    net = input_layer(x=(1, 2), label=(1,)) + classifier()
    assert kinds_in(net, weights="weights") == ["no_weights_match"]


def test_a_caffe_without_python_layers_or_room_for_a_snapshot(here, monkeypatch):
    solver = tiny_solver(here)
    assert facecaffe.check_net(solver).ok
    others = [name for name in caffe.layer_type_list() if name != "Python"]
    monkeypatch.setattr(caffe, "layer_type_list", lambda: others)
    monkeypatch.setattr(snapshot_checks, "copies_in_a_file", lambda *_: 10**9)
    assert kinds_in(solver.read_text()) == ["no_python_layers", "snapshot_format"]


def test_it_says_what_stock_caffes_command_would_miss(here):
    note = '# facecaffe: {"format_version": 1, "weights": "my net", "final_momentum": 0.9}'
    solver = tiny_solver(here, note)
    make_net(Path("net.prototxt").read_text()).save("my net")
    check = facecaffe.check_net(solver)
    assert check.ok
    assert "needs `-weights 'my net'`" in check.notes[0]
    assert "will stay at 0.5" in check.notes[1]
    assert check.weights_uses[0].loaded == ["fc"]

    Path("my net").unlink()
    (problem,) = facecaffe.check_net(solver).problems
    assert problem.kind == "solver_note"
    assert "my net, which is missing" in problem.message


def test_the_manual_lists_every_kind():
    page = (CHECKOUT / "docs/net-tools.md").read_text()
    assert [kind for kind in get_args(ProblemKind) if f"| `{kind}` |" not in page] == []
