"""What all public functions have in common."""

import ast
import inspect
import logging
import pickle
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import grimp
import numpy as np
import pandas
import pytest

import facecaffe
from data_prep.synthetic import write_faces
from face_io.results import FileResult
from facecaffe import catalog
from facecaffe.calling.declaration import declaration_of
from facecaffe.calling.own_packages import COMMANDS_THAT_NEED
from scripts.generate import generated_files
from tests.support.caffes import CHECKOUT

WORKFLOW = """
import facecaffe
built = facecaffe.build_lmdb("faces", "db", resize=(56, 48))
recipe = facecaffe.make_prototxt("center", data="db", out="run", net="small", max_iter=20,
                                 batch_size=16)
run = facecaffe.train(recipe.solver)
result = facecaffe.lfw_eval(pairs="pairs.txt", images="test", model=recipe.deploy,
                            weights=run.weights)
print(built.people, result.accuracy)
"""


def test_the_whole_workflow_in_a_script_with_no_main_guard(any_caffe, faces, tmp_path):
    """It has enough test images for extraction to start processes."""
    shutil.copytree(faces, tmp_path / "faces")
    write_faces(tmp_path / "test", people=50, images_each=6, seed=1)
    facecaffe.make_pairs(tmp_path / "test", tmp_path / "pairs.txt")
    (tmp_path / "mine.py").write_text(WORKFLOW)
    out, errors = any_caffe.start("python", "mine.py", cwd=tmp_path).communicate(timeout=300)
    assert errors == ""
    people, accuracy = out.split()
    assert people == "12"
    assert 0.6 < float(accuracy) <= 1


def test_importing_and_asking_for_help_load_no_large_library(any_caffe):
    program = """
import facecaffe, sys
for command in facecaffe.catalog.MODULE_OF_COMMAND:
    getattr(facecaffe, command).__doc__
print([name for name in ("torch", "numpy", "cv2", "caffe", "data_prep") if name in sys.modules])"""
    assert any_caffe.run("python", "-c", program).stdout == "[]\n"


@pytest.mark.parametrize("command", catalog.MODULE_OF_COMMAND)
def test_a_function_is_documented_and_returns_a_public_result(command):
    function = getattr(facecaffe, command)
    declaration = declaration_of(function)
    assert declaration.summary.endswith(".")
    assert [option.name for option in declaration.options if not option.help] == []
    returned = inspect.signature(function).return_annotation
    for name in returned.split(" | "):
        assert issubclass(getattr(facecaffe, name), facecaffe.Result)


def test_every_result_class_is_public():
    for name in catalog.MODULE_OF_CLASS:
        getattr(facecaffe, name)
    ours = {kind for kind in facecaffe.Result.__subclasses__() if "test_" not in kind.__module__}
    ours = (ours - {FileResult}) | set(FileResult.__subclasses__())
    assert len(ours) > 30
    assert ours == {getattr(facecaffe, kind.__name__) for kind in ours}


def test_each_command_has_a_tool():
    tools = [path.stem for path in CHECKOUT.glob("tools/[!_]*.py")]
    assert sorted(tools) == sorted(catalog.MODULE_OF_COMMAND)


def test_the_stub_and_the_reference_pages_are_fresh():
    stale = [path.name for path, text in generated_files().items() if path.read_text() != text]
    assert stale == [], "run `make reference`"


def test_types_reach_a_users_program(tmp_path):
    (tmp_path / "mine.py").write_text(
        "import pathlib, facecaffe\n"
        "people: int = facecaffe.build_lmdb('faces', pathlib.Path('db'), resize=(8, 8)).people\n"
        "facecaffe.split_list('a', 'b', 'c', by='persn')\n"
        "text: str = facecaffe.lfw_eval('pairs', features=['a.h5']).accuracy\n"
    )
    command = [sys.executable, "-m", "mypy", tmp_path / "mine.py"]
    found = subprocess.run(command, cwd=CHECKOUT, capture_output=True, text=True).stdout
    lines = [line.split(":")[1] for line in found.splitlines() if ": error:" in line]
    assert lines == ["3", "4"], found


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"resize": "56x48"}, r"`resize` must be \(height, width\).*not '56x48'"),
        ({"resize": 56}, "`resize` must be"),
        ({"resize": (56, 0)}, "`resize` must be"),
        ({"seed": -1}, "`seed` must be a whole number of 0 or more, not -1"),
        ({"seed": 1.5}, "`seed` must be"),
        ({"seed": True}, "`seed` must be"),
        ({"force": "no"}, "`force` must be True or False"),
        ({"force": np.ones(2)}, "`force` must be True or False"),
        ({"val": "v", "val_fraction": 5}, "between 0 and 1"),
        ({"val": "v", "val_fraction": float("nan")}, "between 0 and 1"),
        ({"list": ""}, "`list` must be the path"),
        ({"list": ["a.jpg 0"]}, "`list` must be the path"),
        ({"val_list": "v"}, "need `val`"),
    ],
)
def test_a_bad_argument_is_named_as_python_spells_it(faces, tmp_path, arguments, message):
    with pytest.raises(facecaffe.ArgumentError, match=message):
        facecaffe.build_lmdb(faces, tmp_path / "db", **arguments)
    assert list(tmp_path.iterdir()) == []


def test_arguments_as_notebooks_give_them(faces, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    built = facecaffe.build_lmdb(
        str(faces), "~/db", resize=np.array([28, 24]), seed=np.int64(3), gray=np.True_, list=None
    )
    assert (built.path, built.shape) == (tmp_path / "db", (1, 28, 24))


def test_errors_are_of_one_family_and_name_no_flag(faces, tmp_path):
    facecaffe.make_list(faces, out=tmp_path / "list")
    with pytest.raises(facecaffe.OutputExists, match="force=True") as taken:
        facecaffe.make_list(faces, out=tmp_path / "list")
    assert "--" not in str(taken.value)
    with pytest.raises(facecaffe.MissingFile, match="nowhere") as missing:
        facecaffe.lfw_eval(tmp_path / "nowhere", features=np.eye(3))
    assert isinstance(missing.value, FileNotFoundError)
    assert str(pickle.loads(pickle.dumps(missing.value))) == str(missing.value)
    with pytest.raises(TypeError, match=r"make_list\(\).*'forse'"):
        facecaffe.make_list(faces, forse=True)
    assert all(
        issubclass(getattr(facecaffe, name), facecaffe.Error)
        for name, module in catalog.MODULE_OF_CLASS.items()
        if module == "face_io.errors"
    )


def test_an_input_is_not_replaced_but_a_later_call_may_replace_it(faces, tmp_path):
    listed = tmp_path / "list"
    facecaffe.make_list(faces, out=listed)
    before = listed.read_bytes()
    with pytest.raises(facecaffe.InputError, match="also reads it"):
        facecaffe.balance_list(listed, listed, balance=2, force=True)
    assert listed.read_bytes() == before
    facecaffe.balance_list(listed, tmp_path / "two", balance=2)
    assert facecaffe.balance_list(faces, listed, balance=2, force=True).lists[0].images == 24


def test_bars_show_only_when_asked_for_and_notes_are_logged(faces, tmp_path, capfd, caplog):
    with caplog.at_level(logging.INFO, "facecaffe"):
        built = facecaffe.build_lmdb(faces, tmp_path / "quiet")
    assert capfd.readouterr() == ("", "")
    assert built.notes
    assert [record.levelname for record in caplog.records] == ["INFO", "WARNING"]
    assert built.notes[0] in caplog.text

    facecaffe.build_lmdb(faces, tmp_path / "shown", progress=True)
    assert "image/s" in capfd.readouterr().err


def test_calls_in_threads_keep_their_own_files(faces, tmp_path):
    def build(name):
        return facecaffe.build_lmdb(faces, tmp_path / name, resize=(14, 12)).images

    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(build, "abc")) == [72, 72, 72]


def test_a_result_goes_into_pandas_and_a_notebook_as_text(faces, tmp_path):
    out = tmp_path / "<script>.txt"
    split = facecaffe.split_list(faces, out, tmp_path / "val", by="person", val_fraction=0.25)
    assert pandas.DataFrame(split.rows())["people"].tolist() == [9, 3]
    assert "&lt;script&gt;" in split._repr_html_()
    assert "<script>" not in split._repr_html_()
    assert pickle.loads(pickle.dumps(split)) == split


@pytest.mark.parametrize("own", ["data_prep.py", "data_prep/__init__.py"])
def test_a_users_data_prep_is_never_run(engine, examples_folder, own, tmp_path):
    folder = Path(shutil.copytree(examples_folder, tmp_path / "work"))
    (folder / own).parent.mkdir(exist_ok=True)
    (folder / own).write_text("raise SystemExit('the user\\'s own data_prep ran')")
    (folder / "mine.py").write_text(
        """
import facecaffe
recipe = facecaffe.make_prototxt("center", data="db", out="new", net="small", max_iter=2)
print(facecaffe.train(recipe.solver, pairs="pairs.txt", images="test").step)
try:
    facecaffe.build_lmdb("faces", "other")
except facecaffe.Error as error:
    print(error)
"""
    )
    out, errors = engine.start("python", "mine.py", cwd=folder).communicate(timeout=300)
    assert errors == ""
    assert out.startswith("2\n")
    assert f"{folder / own} hides" in out


def test_the_table_of_needed_packages_follows_the_imports():
    packages = ["facecaffe", "face_eval", "data_prep", "face_io", "caffe_layers"]
    graph = grimp.build_graph(*packages, exclude_type_checking_imports=True, cache_dir=None)

    def needs(command, package):
        imported = set()
        for node in ast.walk(ast.parse(inspect.getsource(getattr(facecaffe, command)))):
            if isinstance(node, ast.ImportFrom):
                names = [node.module, *(f"{node.module}.{alias.name}" for alias in node.names)]
                imported |= graph.modules.intersection(names)
        reached = imported.union(*map(graph.find_upstream_modules, imported))
        return any(module.partition(".")[0] == package for module in reached)

    for package, commands in COMMANDS_THAT_NEED.items():
        found = {command for command in catalog.MODULE_OF_COMMAND if needs(command, package)}
        checks_for_itself = {"train"} if package == "face_eval" else set()
        assert found == set(commands) | checks_for_itself


def test_a_net_that_cannot_be_built_is_an_error_and_no_abort(any_caffe, faces, tmp_path):
    (tmp_path / "net").write_text(
        'layer { name: "in" type: "Input" top: "a" top: "b" input_param {'
        " shape { dim: 1 dim: 2 } shape { dim: 1 dim: 3 } } }"
        ' layer { name: "misfit" type: "Eltwise" bottom: "a" bottom: "b" top: "sum" }'
    )
    (tmp_path / "weights").touch()
    (tmp_path / "mine.py").write_text(
        f"""
import facecaffe
print(facecaffe.check_net("net").rows())
try:
    facecaffe.extract_features(model="net", weights="weights", images="{faces}", out="f.h5")
except facecaffe.InputError as error:
    print(error)
"""
    )
    done = any_caffe.run("python", "mine.py", cwd=tmp_path)
    assert done.stderr == ""
    assert ["'misfit'" in line for line in done.stdout.splitlines()] == [True, True]


def test_training_needs_no_face_eval_either(engine, examples_folder, tmp_path):
    folder = Path(shutil.copytree(examples_folder, tmp_path / "work"))
    (folder / "face_eval.py").write_text(
        """
import facecaffe
assert __name__ == "__main__"
recipe = facecaffe.make_prototxt("center", data="db", out="new", net="small", max_iter=2)
print(facecaffe.train(recipe.solver).step)
try:
    facecaffe.lfw_eval("pairs.txt", features="test.h5")
except facecaffe.Error as error:
    print(error)
"""
    )
    out, errors = engine.start("python", "face_eval.py", cwd=folder).communicate(timeout=300)
    assert errors == ""
    assert out.startswith(f"2\n{folder / 'face_eval.py'} hides")


def test_a_result_stands_for_its_file_and_shows_its_picture(faces, tmp_path):
    built = facecaffe.build_lmdb(faces, tmp_path / "db", resize=(28, 24))
    sheet = facecaffe.contact_sheet(built, tmp_path / "sheet.png", count=2)
    assert '<img src="data:image/png;base64,iVBOR' in sheet._repr_html_()
    for mean in (1, 2), (1, 2, 3, 4):
        with pytest.raises(facecaffe.ArgumentError, match="one value, or three"):
            facecaffe.make_prototxt("center", data=built, out=tmp_path / "run", mean=mean)

    (tmp_path / "list").write_text("a/1.jpg 0\na/1.jpg 0\nb/1.jpg 1\n")
    with pytest.raises(facecaffe.InputError, match="`root` says where"):
        facecaffe.contact_sheet(tmp_path / "list", tmp_path / "none.png")


def test_frames_with_reordered_columns_are_refused_and_no_pca_is_none():
    names = ["A/1", "B/1", "C/1", "A/2", "B/2", "C/2"]
    frame = pandas.DataFrame(np.tile(np.eye(3), (2, 1)) + 0.1, names, list("xyz"))
    gallery = frame[:3]
    probes = frame[3:]
    reordered = probes[list("yzx")]
    assert facecaffe.gallery_eval(gallery=gallery, probes=probes).rank1 == 1
    pairs = [(0, 3, True), (0, 4, False)] * 10
    for call in [
        lambda: facecaffe.gallery_eval(gallery=gallery, probes=reordered),
        lambda: facecaffe.megaface_eval(probes=frame, distractors=reordered),
        lambda: facecaffe.lfw_eval(pairs, features=frame, fit_on=reordered),
        lambda: facecaffe.Embeddings(probes, mirrors=reordered),
    ]:
        with pytest.raises(facecaffe.InputError, match="same columns in different orders"):
            call()
    assert facecaffe.lfw_eval(pairs, features=frame.to_numpy(), pca=None).rows()[0]["pca"] == "none"
