"""Which runtime runs a net, and that each gives what Caffe gives, from any thread."""

import importlib.util
import shutil

import numpy as np
import pytest

import caffe
import facecaffe
from face_io import calls
from face_io.errors import ArgumentError, InputError
from face_io.features import read_features
from face_io.models.loading import set_up_caffe
from facecaffe.recognition.runtimes import compiling, on_openvino
from facecaffe.training.driver import pair_sets, pairs_watch
from tests.support import tiny_model
from tests.support.checks import assert_close
from tests.support.tiny_model import DEPLOY, features, features_by_threads, load, write_model

RUNTIMES = ["openvino", "onnxruntime", "pycaffe"]
COUNTS = [2, 20, 1, 7, 33, 4, 11, 3]


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    return write_model(tmp_path_factory.mktemp("model"))


@pytest.fixture(scope="module")
def expected(files):
    """The blobs for the first of `pixels`, by plain pycaffe."""
    net = caffe.Net(str(files[0]), caffe.TEST, weights=str(files[1]))
    net.blobs["data"].reshape(max(COUNTS), 3, 112, 96)
    net.forward(data=(tiny_model.pixels(max(COUNTS)).transpose(0, 3, 1, 2) - 127.5) / 128)
    return {name: blob.data.reshape(max(COUNTS), -1).copy() for name, blob in net.blobs.items()}


@pytest.mark.parametrize("runtime", RUNTIMES)
def test_threads_share_a_model_with_batches_of_any_size(files, expected, runtime, capfd):
    capfd.readouterr()
    model = load(files, runtime=runtime)
    assert model.runtime == runtime
    assert_close(features_by_threads(model, COUNTS), [expected["f"][:n] for n in COUNTS])
    assert features(model, 0).shape == (0, 16)
    assert capfd.readouterr() == ("", "")


def test_the_default_is_compiled_except_on_stock_caffe(any_caffe, files, expected):
    runtime, found = any_caffe.call(tiny_model.by_default, files, COUNTS)
    assert runtime == {"engine": "openvino", "stock": "pycaffe"}[any_caffe.name]
    assert_close(found, [expected["f"][:count] for count in COUNTS])


def test_any_blob_can_be_asked_for_later(files, expected):
    model = load(files)
    assert_close(model.run(tiny_model.pixels(3), ["c", "f"]), [expected[n][:3] for n in "cf"])
    with pytest.raises(InputError, match="has no blob 'g'"):
        model.run(tiny_model.pixels(3), ["g"])


@pytest.mark.parametrize("runtime", ["openvino", "pycaffe"])
def test_each_model_keeps_its_own_precision(files, expected, runtime):
    coarse = load(files, runtime=runtime, precision="bf16")
    if coarse.setup.precision != "bf16":
        pytest.skip("needs a processor with bfloat16")
    exact = load(files, runtime=runtime)
    error = np.abs(features(coarse) - expected["f"][:5]).max() / np.abs(expected["f"]).max()
    assert 2e-4 < error < 2e-2
    assert caffe.runtime.settings.precision == "float32"
    with calls.entered(in_python=True, shows_progress=False):
        set_up_caffe("bf16")  # As in a training run's callback.
        assert_close(features(exact), expected["f"][:5])
        assert caffe.runtime.settings.precision == "bf16"


def test_the_threads_of_a_call_that_holds_caffe_do_not_wait_for_its_end(files, expected):
    model = load(files, runtime="pycaffe")
    with calls.entered(in_python=True, shows_progress=False):
        set_up_caffe()
        assert_close(features_by_threads(model, [2]), [expected["f"][:2]])


def test_bf16_without_the_instructions_is_float32_and_says_so(files, expected, monkeypatch):
    monkeypatch.setattr(on_openvino, "_capabilities", lambda: ["FP32"])
    model = load(files, precision="bf16")
    assert model.provenance()["precision"] == "float32"
    assert "in float32 (this device has no bfloat16 instructions)" in str(model.setup)
    assert_close(features(model), expected["f"][:5])


def hide(monkeypatch, package):
    find = importlib.util.find_spec
    monkeypatch.setattr(
        importlib.util, "find_spec", lambda name: None if name == package else find(name)
    )


@pytest.mark.parametrize("package", ["onnx", "openvino"])
def test_a_missing_package_means_pycaffe_unless_the_runtime_was_named(files, monkeypatch, package):
    hide(monkeypatch, package)
    assert load(files).runtime == "pycaffe"
    with pytest.raises(InputError, match=f"runtime='openvino' needs `pip install {package}`"):
        load(files, runtime="openvino")


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"runtime": "openvino", "gpu": 0}, "runs on the CPU"),
        ({"runtime": "onnxruntime", "precision": "bf16"}, "has no bf16"),
        ({"precision": "int8"}, "needs `calibration`"),
        ({"calibration": "faces"}, "goes only with precision='int8'"),
        ({"precision": "int8", "calibration": "faces", "runtime": "pycaffe"}, "has no int8"),
        ({"precision": "int8", "calibration": "faces", "gpu": 0}, "runs on the CPU"),
    ],
)
def test_settings_that_do_not_go_together(files, settings, message):
    with pytest.raises(ArgumentError, match=message):
        load(files, **settings)


@pytest.mark.parametrize(
    ("last_layer", "reason"),
    [
        (
            'type: "Python" python_param { module: "tests.support.foreign_layers" '
            'layer: "LearnedGain" param_str: "2" }',
            "Python layers of your own",
        ),
        ('type: "Softmax" softmax_param { axis: 0 }', "blob 'g' would not be what Caffe gives"),
    ],
)
def test_a_net_that_cannot_be_compiled_runs_on_pycaffe(tmp_path, last_layer, reason):
    deploy = f'{DEPLOY} layer {{ name: "g" bottom: "f" top: "g" {last_layer} }}'
    files = write_model(tmp_path, deploy)
    model = load(files, blob="g")
    assert (model.runtime, features(model).shape) == ("pycaffe", (5, 16))
    assert reason in str(model.setup)
    with pytest.raises(InputError, match=f"{reason}. Use runtime='pycaffe'"):
        load(files, blob="g", runtime="openvino")


def test_a_wrong_export_is_caught_before_it_is_used(tmp_path, monkeypatch):
    files = write_model(tmp_path / "model", seed=1)
    other = write_model(tmp_path / "other", seed=2)
    export = compiling.export
    monkeypatch.setattr(compiling, "export", lambda *_, **options: export(*other, **options))
    assert load(files).runtime == "pycaffe"


def test_a_full_disk_means_pycaffe_only_while_it_lasts(tmp_path, monkeypatch):
    def no_space(*_):
        raise OSError(28, "No space left on device")

    files = write_model(tmp_path, seed=3)
    with monkeypatch.context() as patch:
        patch.setattr(compiling.onnx, "save", no_space)
        assert "pycaffe in float32 (not compiled, since [Errno 28]" in str(load(files).setup)
    assert load(files).runtime == "openvino"


def test_a_check_on_many_pairs_is_compiled_but_not_kept(small_lmdbs, faces, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setattr(pairs_watch, "_FEWEST_TO_COMPILE", 10)
    runtimes = []
    extract_with = pair_sets.extract_with

    def watched(model, *arguments, **options):
        runtimes.append(model.runtime)
        return extract_with(model, *arguments, **options)

    monkeypatch.setattr(pair_sets, "extract_with", watched)
    recipe = facecaffe.make_prototxt(
        "softmax", data=small_lmdbs[0], out=tmp_path / "run", net="small", max_iter=2, batch_size=8
    )
    facecaffe.make_pairs(faces, tmp_path / "pairs.txt")
    facecaffe.train(recipe.solver, pairs=tmp_path / "pairs.txt", images=faces, allow_overlap=True)
    assert set(runtimes) == {"openvino"}
    assert not (tmp_path / "cache").exists()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('name: "f"', 'name: "g"', "has no weights for the layers g"),
        ('"BatchNorm"', '"BatchNorm" batch_norm_param { use_global_stats: false }', "Remove that"),
        ('"PReLU"', '"Nothing"', "which this Caffe lacks"),
    ],
)
def test_a_cached_net_does_not_excuse_a_faulty_one(files, tmp_path, old, new, message):
    load(files)
    (tmp_path / "deploy.prototxt").write_text(DEPLOY.replace(old, new))
    with pytest.raises(InputError, match=message):
        load((tmp_path / "deploy.prototxt", files[1]))


def extract(files, images, out, **options):
    deploy, weights = files
    return facecaffe.extract_features(
        model=deploy, weights=weights, images=images, out=out, **options
    )


def test_shards_of_two_runtimes_go_together_but_not_of_two_precisions(files, faces, tmp_path):
    first = extract(files, faces, tmp_path / "1.h5", shard=(1, 2))
    second = extract(files, faces, tmp_path / "2.h5", shard=(2, 2), runtime="pycaffe")
    assert "run by openvino in float32" in str(first.setup)
    assert "run by pycaffe in float32" in str(second.setup)
    assert facecaffe.merge_shards([first.path, second.path], out=tmp_path / "all.h5").images == 72

    int8 = {"precision": "int8", "calibration": faces}
    other = extract(files, faces, tmp_path / "3.h5", shard=(2, 2), **int8)
    with pytest.raises(InputError, match="differ in their precision: 'float32' and 'int8'"):
        facecaffe.merge_shards([first.path, other.path], out=tmp_path / "mixed.h5")


def test_int8_is_recorded_with_its_agreement(files, faces, tmp_path):
    exact = extract(files, faces, tmp_path / "exact.h5").features
    int8 = extract(files, faces, tmp_path / "int8.h5", precision="int8", calibration=faces)
    lengths = np.linalg.norm(exact, axis=1) * np.linalg.norm(int8.features, axis=1)
    cosines = (exact * int8.features).sum(axis=1, dtype=float) / lengths
    record = int8.setup.int8
    assert record.int8_layers
    assert 1 - cosines.mean() == pytest.approx(1 - record.mean_cosine, rel=0.5)
    assert f"mean {record.mean_cosine:.4f}" in str(int8.setup)
    assert read_features(int8.path).origin["precision"] == "int8"
    assert load(files, precision="int8", calibration=faces).setup.int8 == record  # From the cache.


def test_int8_follows_its_calibration_faces(files, faces, tmp_path):
    folder = shutil.copytree(faces, tmp_path / "faces")
    paths = sorted(folder.glob("*/*.png"))
    for path in paths[:20]:
        path.write_bytes(b"")
    model = load(files, precision="int8", calibration=folder)
    record = model.setup.int8
    assert record.calibration_faces + record.held_out_faces == 52
    assert "20 calibration images are unreadable" in str(model.setup)

    for path in paths[20:50]:
        shutil.copy(paths[-1], path)
    with pytest.raises(InputError, match="has 22 different faces that can be read"):
        load(files, precision="int8", calibration=folder)
