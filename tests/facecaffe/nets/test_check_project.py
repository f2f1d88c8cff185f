"""check_net on a project's folder."""

import os
from pathlib import Path

import pytest

import facecaffe
from face_io.errors import InputError
from facecaffe.nets.checks.python2 import outdated_uses, parse_old
from tests.engine.layer_cases import layer
from tests.support.gradients import our_layer
from tests.support.pycaffe import input_layer

INPUT = input_layer(x=(1, 2, 4, 4))
OLD_LAYER = """import cPickle, caffe
from helpers import flip
from . import shapes
open("ran", "w")
print "loading"
"""


def python_layer(module):
    return layer("Python", f'python_param {{ module: "{module}" layer: "L" }}', tops=module)


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    writer = layer("HDF5Output", 'hdf5_output_param { file_name: "kept.h5" }', "x x", "")
    files = {
        "broken.prototxt": "layer {",
        "fork.prototxt": INPUT + layer("Permute") + layer("ReLU6", "", "y", "y"),
        "labels.prototxt": 'item { name: "face" }',
        "lost.prototxt": 'net: "nowhere.prototxt"',
        "misfit.prototxt": INPUT + layer("Reshape", "reshape_param { shape { dim: 5 } }"),
        "odd.prototxt": INPUT + layer("Insanity") + layer("Proposal"),
        "python.prototxt": INPUT + python_layer("old.data") + python_layer("absent"),
        "models/solver.prototxt": 'net: "models/train.txt" snapshot_prefix: "models/s"',
        "models/train.txt": INPUT + writer,
        "lib/old/data.py": OLD_LAYER,
        "lib/old/helpers.py": "flip = xrange",
        "lib/old/shapes.py": "",
        "python/caffe/__init__.py": 'print "not the one in use"',
        "train.py": 'print "not a layer"',
        ".git/hidden.prototxt": "layer {",
        "kept.h5": "results",
    }
    write(tmp_path / "project", files)
    monkeypatch.syspath_prepend(tmp_path / "project/lib")
    return tmp_path / "project"


def test_each_file_is_reported_and_none_is_run_or_changed(project):
    before = {path: path.read_bytes() for path in project.rglob("*") if path.is_file()}
    check = facecaffe.check_net("project")
    assert Path.cwd() == project.parent
    assert {path: path.read_bytes() for path in Path.cwd().rglob("*") if path.is_file()} == before

    found = {
        os.path.relpath(file.path, project): [
            file.kind,
            *(problem.kind for problem in check.problems if problem.file == file.path),
        ]
        for file in check.files
    }
    assert found == {
        "broken.prototxt": ["other", "unreadable"],
        "fork.prototxt": ["net", "needs_conversion"],
        "labels.prototxt": ["other"],
        "lib/old/data.py": ["module", "python2", "python2", "python2"],
        "lib/old/helpers.py": ["module", "python2"],
        "lib/old/shapes.py": ["module"],
        "lost.prototxt": ["solver", "missing_net"],
        "misfit.prototxt": ["net", "cannot_build"],
        "models/solver.prototxt": ["solver"],
        "models/train.txt": ["net"],
        "odd.prototxt": ["net", "unsupported"],
        "python.prototxt": ["net", "missing_module"],
    }
    assert sum(file.problems for file in check.files) == len(check.problems)
    messages = "\n".join(problem.message for problem in check.problems)
    for phrase in ["type Permute, ReLU6", "(Insanity)", "(Proposal)", "Name it old.helpers"]:
        assert phrase in messages
    assert "Shapes are unchecked in" in check.notes[0]


def test_the_command_outlives_a_net_that_stock_caffe_aborts_on(any_caffe, project):
    done = any_caffe.tool("check_net", "project", check=False)
    assert done.returncode == 1, done.stderr
    assert "\n10 problems:" in done.stdout
    assert (project / "kept.h5").read_text() == "results"
    assert [str(project / "misfit.prototxt"), "net", "1"] in map(
        str.split, done.stdout.splitlines()
    )


def test_a_folder_without_nets_or_with_weights_is_refused(project):
    with pytest.raises(InputError, match=r"has no \.prototxt files"):
        facecaffe.check_net(project / "lib")
    with pytest.raises(InputError, match="goes with one solver or net"):
        facecaffe.check_net(project, weights=project / "kept.h5")


def test_a_loss_behind_a_layer_for_inference_is_a_problem(tmp_path):
    net = layer("DummyData", "dummy_data_param { shape { dim: [1, 2] } }", "", "x")
    net += our_layer("Permute", "", "x", "y") + layer("TanH", "", "y", "z")
    write(tmp_path, {"a.prototxt": net, "b.prototxt": net + layer("EuclideanLoss", "", "z x", "l")})
    (problem,) = facecaffe.check_net(tmp_path).problems
    assert (problem.kind, problem.file.name, problem.line) == ("inference_only", "b.prototxt", 2)


def test_a_real_leveldb_is_no_mistake(tmp_path):
    write(tmp_path, {"a.prototxt": data_layer("db") + python_layer("os"), "db/data.mdb": ""})
    assert "leveldb" in [problem.kind for problem in facecaffe.check_net(tmp_path).problems]
    write(tmp_path, {"db/CURRENT": ""})
    assert facecaffe.check_net(tmp_path).problems == []


def data_layer(source):
    return layer("Data", f'data_param {{ source: "{source}" batch_size: 1 }}', "", "x")


def test_missing_data_is_one_problem_and_a_note(tmp_path):
    write(tmp_path, {"a.prototxt": data_layer("absent")})
    check = facecaffe.check_net(tmp_path)
    assert [problem.kind for problem in check.problems] == ["unreadable_data"]
    assert "Shapes are unchecked" in check.notes[0]


def test_a_path_in_another_encoding_is_not_called_missing(tmp_path):
    (tmp_path / "net.prototxt").write_text(data_layer("人脸"), "gbk")
    (tmp_path / "solver.prototxt").write_text('net: "人脸/n" snapshot_prefix: "人脸/s"', "gbk")
    check = facecaffe.check_net(tmp_path)
    assert check.problems == []
    assert ["not UTF-8" in note for note in check.notes] == [True, True]


def test_the_converter_is_not_advised_where_it_cannot_help(tmp_path):
    solver = 'base_lr: 1\neval_type: "detection"\nap_version: "11point"'
    write(tmp_path, {"solver.prototxt": solver, "net.prototxt": layer("WindowData", "", "")})
    for_solver, for_net = (problem.message for problem in facecaffe.check_net(tmp_path).problems)
    assert "eval_type (line 2), ap_version (line 3)" in for_solver
    assert "WindowData, which only stock Caffe runs" in for_net
    assert "convert_prototxt" not in for_solver + for_net


def outdated(source):
    tree, found = parse_old(source)
    return sorted([*found, *(outdated_uses(tree) if tree else [])])


def test_every_old_line_is_found_in_one_go():
    lines = {
        "print >>log, 'a', \\\n 'b'": "print statement",
        "if a <> b: pass": "<>",
        "if a: raise ValueError, 'no'": "raise E, text",
        "size = 10L": "ends in L",
        "from Queue import Queue": "uses Queue",
        "for key, value in self.table.iteritems(): pass": "uses iteritems",
        "x = x.astype(np.float)": "uses np.float",
        "first = table.keys()[0]": "indexes keys()",
        "options = yaml.load(self.param_str)": "yaml.safe_load",
        "top[0].reshape(n / 3, 1)": "Use //",
        "half = x[:, : n / 2 + 1]": "Use //",
        "os.chmod(path, 0755)": "octal",
        "name = 'blob' + `index`": "backquotes",
        "exec 'a = 1'": "exec statement",
        "pattern = ur'a'": "Leave the u out",
        "from scipy.misc import imresize": "uses misc.imresize",
        "image = scipy.misc.imread(path)": "uses misc.imread",
        "self.order = range(9); random.shuffle(self.order)": "shuffles a range",
    }
    found = outdated("\n".join(lines))
    assert [line for line, _ in found] == [1, *range(3, 20)]
    for (_, complaint), phrase in zip(found, lines.values()):
        assert phrase in complaint
    mixed = "try:\n\ta = 1\n        b = 2\nexcept (A, B), error:\n\tpass\nc = `a`"
    assert [line for line, _ in outdated(mixed)] == [3, 4, 6]


def test_code_for_both_pythons_is_left_alone():
    source = """
try:
    import cPickle as pickle
except ImportError:
    import pickle
from functools import reduce
if sys.version_info[0] == 2:
    text = unicode
print("a", reduce(add, six.iteritems(table)), yaml.load(text, Loader=loader))
top[0].reshape(int(n / 3), n // 2)
y = np.reshape(x / 255, (1, -1)).astype(np.float32)
order = range(9)
order = list(order)
random.shuffle(order)
"print this"
"""
    assert outdated(source) == []
