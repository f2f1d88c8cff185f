"""The cache of compiled nets, and what a process with a warm one does and leaves undone."""

import os
import shutil
import subprocess
import sys

import numpy as np
import pytest

from face_io.errors import InputError
from facecaffe.recognition.choice import ModelChoice
from facecaffe.recognition.runner import FeatureModel
from facecaffe.recognition.runtimes import cache, compiling, on_openvino
from tests.support.caffes import ENGINE
from tests.support.checks import assert_close
from tests.support.tiny_model import features, load, pixels, write_model


@pytest.fixture
def files(tmp_path, monkeypatch):
    """A model, and an empty cache."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return write_model(tmp_path / "model")


@pytest.fixture
def compilations(monkeypatch):
    """It grows by one item for each net that is compiled."""
    made = []
    compile_net = compiling.compile_net

    def counted(*arguments):
        made.append(arguments)
        return compile_net(*arguments)

    monkeypatch.setattr(compiling, "compile_net", counted)
    return made


def test_a_net_is_known_by_its_content_and_settings(files, compilations, tmp_path, monkeypatch):
    first = features(load(files))
    copies = [shutil.copy(file, tmp_path / file.name) for file in files]
    assert np.array_equal(features(load(copies)), first)
    assert len(compilations) == 1

    for settings in [{"rgb": True}, {"mean": (1.0,)}, {"scale": 0.5}, {"blob": "c"}]:
        on_caffe = load(files, runtime="pycaffe", **settings)
        assert_close(features(load(files, **settings)), features(on_caffe))
    before = files[1].stat()
    write_model(files[1].parent, seed=1)
    os.utime(files[1], ns=(before.st_atime_ns, before.st_mtime_ns))
    assert_close(features(load(files)), features(load(files, runtime="pycaffe")))

    compilations.clear()
    monkeypatch.setattr(on_openvino, "_instruction_sets", lambda: "another processor's")
    load(files)
    monkeypatch.setattr(cache, "code_digest", lambda *_: "another release")
    load(files)
    assert len(compilations) == 2


@pytest.mark.parametrize(
    "damaged",
    [
        lambda content: b"",
        lambda content: content[: len(content) // 2],
        lambda content: content[:4] + bytes([content[4] ^ 1]) + content[5:],
        lambda content: content[:-40] + bytes([content[-40] ^ 1]) + content[-39:],
    ],
)
def test_a_damaged_entry_is_made_again(files, compilations, damaged):
    first = features(load(files))
    for entry in cache.folder().iterdir():
        entry.write_bytes(damaged(entry.read_bytes()))
    assert np.array_equal(features(load(files)), first)
    load(files)
    assert len(compilations) == 2


def test_a_cache_that_cannot_be_written_costs_only_time(files, tmp_path):
    (tmp_path / "cache").write_text("A file is in the folder's way, which stops even root.")
    assert load(files).runtime == "openvino"


def test_weights_that_are_run_once_are_not_kept(files):
    assert FeatureModel(ModelChoice(*files), is_cached=False).runtime == "openvino"
    assert not cache.folder().exists()


def test_weights_that_change_meanwhile_are_not_taken_for_the_old(files):
    model = load(files)
    write_model(files[1].parent, seed=1)
    with pytest.raises(InputError, match=r"was changed or moved while in use"):
        model.run(pixels(1), ["c"])


@pytest.mark.usefixtures("files")
def test_the_entries_that_were_used_longest_ago_make_room(monkeypatch):
    monkeypatch.setattr(cache, "MOST_BYTES", 3500)
    entry = cache.Entry({}, np.zeros(1000, np.uint8))
    for seconds, key in enumerate("abc"):
        cache.write(key, entry)
        os.utime(cache.folder() / f"{key}.entry", (seconds, seconds))
    (cache.folder() / "notes.txt").write_text("Not ours. " * 1000)
    cache.read("a")
    cache.write("d", entry)
    assert sorted(path.stem for path in cache.folder().iterdir()) == ["a", "c", "d", "notes"]


# Each script starts so. Any use of a socket ends it.
START = """
import os, sys
def refuse_sockets(event, arguments):
    if event.startswith("socket."):
        print("A socket was used:", event, flush=True)
        os._exit(1)
sys.addaudithook(refuse_sockets)

import facecaffe
def extract(runtime=None):
    return facecaffe.extract_features(
        model="model/deploy.prototxt", weights="model/w.caffemodel", images=sys.argv[1],
        out="f.h5", force=True, runtime=runtime, workers=2,
    )
"""


def run_script(script, folder, faces):
    """The lines that it prints. A stand-in for OpenVINO's reporting package prints one too."""
    stand_in = 'print("reporting was imported"); raise ImportError'
    (folder / "openvino_telemetry.py").write_text(stand_in)
    (folder / "home").mkdir()
    environment = {**ENGINE.env, "HOME": str(folder / "home")}
    environment.pop("ORT_DISABLE_TELEMETRY", None)
    done = subprocess.run(
        [sys.executable, "-c", START + script, faces],
        env=environment,
        cwd=folder,
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert (done.returncode, done.stderr) == (0, ""), done.stdout
    assert not list((folder / "home").iterdir())
    assert [path.name for path in (folder / "cache").iterdir()] == ["facecaffe"]
    return list(dict.fromkeys(done.stdout.splitlines()))


def test_a_warm_run_imports_no_pytorch_and_reports_to_nobody(files, faces, tmp_path):
    load(files)
    load(files, runtime="onnxruntime")
    script = """
print(extract().setup.runtime, extract("onnxruntime").setup.runtime)
print({"torch", "onnx", "openvino.tools.ovc"} & set(sys.modules))
print("ORT_DISABLE_TELEMETRY" in os.environ)
import openvino
print(openvino.convert_model.__name__)
"""
    lines = run_script(script, tmp_path, faces)
    # Only the program's own use of the converter brings the reporting in.
    assert lines[:3] == ["openvino onnxruntime", "set()", "False"]
    assert lines[3:] == ["reporting was imported", "convert_model"]


def test_a_program_that_imported_openvino_first_keeps_its_own(files, faces, tmp_path):
    load(files)
    script = """
import openvino
own = openvino.convert_model
print(extract().setup.runtime, openvino.convert_model is own, sys.modules["openvino"] is openvino)
"""
    assert run_script(script, tmp_path, faces)[-1] == "openvino True True"


def test_a_forked_process_runs_its_parents_model_and_ends_cleanly(files, faces, tmp_path):
    load(files)
    script = """
import signal, warnings
from pathlib import Path
import numpy as np
from facecaffe.recognition.choice import ModelChoice
from facecaffe.recognition.runner import FeatureModel

warnings.simplefilter("ignore", DeprecationWarning)  # Python 3.12 warns of forking with threads.
choice = ModelChoice(Path("model/deploy.prototxt"), Path("model/w.caffemodel"))
images = np.zeros((20, 112, 96, 3), np.uint8)
model = FeatureModel(choice, cores=2)
expected = model.run(images, ["f"])
for make in [lambda: None, lambda: model, lambda: FeatureModel(choice, cores=2)]:
    if os.fork() == 0:
        signal.alarm(30)
        own = make()
        sys.exit(0 if own is None or np.array_equal(own.run(images, ["f"]), expected) else 1)
    print(os.wait()[1], flush=True)
"""
    assert run_script(script, tmp_path, faces) == ["0"]
