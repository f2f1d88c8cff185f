import csv
import os
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

import caffe
from tests.engine.layer_cases import layer
from tests.engine.parity.old_project import OLD_PROJECT
from tests.engine.parity.programs import run_program
from tests.support.caffes import ENGINE
from tests.support.checks import assert_close
from tests.support.pycaffe import input_layer

LOG = """I1231 23:59:58.000000   101 solver.cpp:272] Solving toy
I1231 23:59:59.000000   101 solver.cpp:330] Iteration 0, Testing net (#0)
I1231 23:59:59.100000   101 solver.cpp:397]     Test net output #0: loss = 2 (* 1 = 2 loss)
I1231 23:59:59.100000   101 solver.cpp:397]     Test net output #1: top1/acc = 0.25
I1231 23:59:59.500000   101 solver.cpp:218] Iteration 0 (0 iter/s, 1s/5 iters), loss = 3
I1231 23:59:59.500000   101 solver.cpp:237]     Train net output #0: loss = 1.5 (* 2 = 3 loss)
I1231 23:59:59.500000   101 sgd_solver.cpp:105] Iteration 0, lr = 0.1
What a Python layer prints
I0101 00:00:01.500000   101 solver.cpp:218] Iteration 5 (2 iter/s, 2s/5 iters), loss = 1
I0101 00:00:01.500000   101 solver.cpp:237]     Train net output #0: loss = 0.5 (* 2 = 1 loss)
I0101 00:00:01.500000   101 sgd_solver.cpp:105] Iteration 5, lr = 1e-05
"""


def test_a_project_of_2016_gives_what_it_gives_on_stock():
    assert_close(OLD_PROJECT.on_engine("smiles"), OLD_PROJECT.stored("smiles"))


def test_a_root_works_under_any_name_and_from_any_environment(tmp_path):
    root = tmp_path / os.fsdecode(b"""my "caffe's" $HOME `id` \\N{x} \xc8""")
    run_program(ENGINE, "make_root", root)
    (tmp_path / "other/caffe").mkdir(parents=True)
    (tmp_path / "other/caffe/__init__.py").write_text("raise ImportError('another Caffe')")
    (tmp_path / "run.log").write_text(LOG)
    options = {"cwd": tmp_path, "check": True}
    strange = {"PATH": "", "PYTHONPATH": "other", "PYTHONHOME": "/nowhere"}
    subprocess.run([root / "tools/extra/parse_log.sh", "run.log"], env=strange, **options)
    assert (tmp_path / "run.log.test").read_text().splitlines() == [
        "#Iters Seconds TestAccuracy TestLoss",
        "0  1.0  0.25  2.0",
    ]
    assert (tmp_path / "run.log.train").read_text().splitlines()[2] == "5  3.5  1.0  1e-05"

    subprocess.run([sys.executable, root / "tools/extra/parse_log.py", "run.log", "."], **options)
    assert list(csv.reader((tmp_path / "run.log.train").read_text().splitlines())) == [
        ["NumIters", "Seconds", "LearningRate", "loss"],
        ["0.0", "1.0", "0.1", "1.5"],
        ["5.0", "3.5", "1e-05", "0.5"],
    ]


def test_each_iteration_line_gets_its_seconds(tmp_path):
    (tmp_path / "run.log").write_text(LOG)
    run_program(ENGINE, "log_to_seconds", tmp_path / "run.log", tmp_path / "seconds")
    assert np.loadtxt(tmp_path / "seconds").tolist() == [1, 1.5, 1.5, 3.5, 3.5]


def test_classify_saves_the_scores_of_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pool = layer("Pooling", "pooling_param { pool: AVE global_pooling: true }")
    (tmp_path / "net").write_text(input_layer(x=(1, 3, 2, 2)) + pool)
    caffe.Net("net", caffe.TEST).save("weights")
    np.save("mean.npy", np.ones((3, 8, 8)))
    Image.new("RGB", (5, 5), (11, 21, 31)).save("b.png")
    Image.new("RGB", (6, 4), (1, 1, 1)).save("a.png")
    flags = ["--model_def=net", "--pretrained_model=weights", "--mean_file=mean.npy"]
    run_program(ENGINE, "classify", *flags, "--images_dim=4,4", "--ext=png", ".", "scores")
    assert_close(np.load("scores.npy"), np.float32([[0, 0, 0], [30, 20, 10]]))
    with pytest.raises(caffe.CaffeError, match=r"has no \.jpg files"):
        run_program(ENGINE, "classify", *flags, ".", "scores")


def test_a_log_is_plotted(tmp_path):
    (tmp_path / "run.log").write_text(LOG)
    pictures = [tmp_path / "rate.png", tmp_path / "loss.png"]
    for chart, picture in zip([4, 6], pictures):
        run_program(ENGINE, "plot_training_log", chart, picture, tmp_path / "run.log")
    assert pictures[0].read_bytes().startswith(b"\x89PNG")
    assert pictures[0].read_bytes() != pictures[1].read_bytes()


def test_a_root_replaces_only_what_it_wrote(tmp_path):
    own = tmp_path / "first/tools/extra/parse_log.py"
    own.parent.mkdir(parents=True)
    own.write_text("mine")
    run_program(ENGINE, "make_root", tmp_path / "first")
    root = (tmp_path / "first").rename(tmp_path / "moved")
    run_program(ENGINE, "make_root", root)
    assert "moved/python" in (root / "build/tools/caffe").read_text()
    assert (root / "tools/extra/parse_log.py").read_text() == "mine"

    edited = root / "build/tools/caffe.bin"
    edited.write_text(edited.read_text().replace("exec", "exec nice"))
    (root / "build/tools/caffe").unlink()
    with pytest.raises(caffe.CaffeError, match=r"edited since: build/tools/caffe\.bin\. Move"):
        run_program(ENGINE, "make_root", root)
    assert "exec nice" in edited.read_text()
    assert not (root / "build/tools/caffe").exists()
