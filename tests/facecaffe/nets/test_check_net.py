import pytest

from data_prep.building.build import build
from data_prep.building.settings import BuildSettings
from face_io.datasets.lmdb_faces import LmdbWriter
from facecaffe.nets.check_report import CheckReport
from facecaffe.training.tailoring import Request, write_recipe
from tests.engine.layer_cases import layer
from tests.support.gradients import our_layer
from tests.support.pycaffe import input_layer, make_net


def sloppy_net(classes=11):
    source = (
        'data_param { source: "sorted" backend: LMDB batch_size: 2 } transform_param { '
        "mirror: true }"
    )
    return (
        layer("Data", source, "", "x label")
        + layer("BatchNorm", "batch_norm_param { use_global_stats: true }", "x", "x", "frozen")
        + layer("BatchNorm", "batch_norm_param { use_global_stats: false }", "x", "x", "loose")
        + layer("InnerProduct", f"inner_product_param {{ num_output: {classes} }}")
        + layer("SoftmaxWithLoss", bottoms="y label", tops="loss")
        + our_layer("CenterLoss", "{classes: 12}", "y label", "center")
    )


@pytest.fixture
def project(faces, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    build(BuildSettings(faces, tmp_path / "sorted", resize=(4, 4), shuffle=False), LmdbWriter)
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
def test_our_own_recipes_are_clean(any_caffe, small_lmdbs, tmp_path, recipe):
    write_recipe(Request(recipe, small_lmdbs[0], tmp_path, "small", val=small_lmdbs[1]))
    assert "No problems found" in any_caffe.tool("check_net", tmp_path / "solver.prototxt").stdout


def test_it_says_which_layers_the_weights_would_load(project):
    other = input_layer(x=(1, 3, 4, 4)) + layer("BatchNorm", "", "x", "x", "frozen")
    other += layer("InnerProduct", "inner_product_param { num_output: 5 }") + layer(
        "PReLU", bottoms="y"
    )
    make_net(other).save("weights")
    report = CheckReport(project / "weights")
    report.check(project / "net")
    for phrase in [
        "2 layers with",
        "weights: frozen, InnerProduct",
        "weights: loose, CenterLoss",
        "weights: PReLU",
    ]:
        assert phrase in "\n".join(report.facts)
    assert "needs weights of shape [(11, 48), (11,)]" in str(report)
    assert "use_global_stats: true" not in str(report)


def test_a_list_that_stock_would_misread(faces, tmp_path):
    first, second = sorted(faces.glob("*/*"))[:2]
    (tmp_path / "list").write_text(f"{first} 0\n{second} 1 \n")
    (tmp_path / "net").write_text(
        layer("ImageData", f'image_data_param {{ source: "{tmp_path}/list" }}', "", "x y")
    )
    report = CheckReport()
    report.check(tmp_path / "net")
    assert f"1 files that do not exist, as stock Caffe reads its lines: '{second} 1'" in str(report)
