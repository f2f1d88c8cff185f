"""Models are found by name, and a missing one names the command that gets it."""

from pathlib import Path

import pytest

import facecaffe
from face_io.models import store
from facecaffe.recognition.detection import make_detector
from tests.support.checks import assert_close, assert_refused


@pytest.fixture
def models(tmp_path, monkeypatch):
    monkeypatch.setenv("FACECAFFE_MODELS", str(tmp_path / "models"))
    monkeypatch.chdir(tmp_path)
    return tmp_path / "models"


def make_model(folder, *weights):
    folder.mkdir(parents=True)
    for name in ["deploy.prototxt", *weights]:
        (folder / name).touch()


def test_the_folder_of_models_is_in_the_users_cache_unless_one_is_chosen(monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setenv("FACECAFFE_MODELS", "")
    assert store.models_folder() == tmp_path / "facecaffe/models"
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("FACECAFFE_MODELS", "~/nets")
    assert store.models_folder() == tmp_path / "nets"


def test_a_folder_here_wins_over_a_typed_name_but_never_over_the_default(models):
    make_model(models / "mobilefacenet", "published.caffemodel")
    assert store.model_files(Path("mobilefacenet"), None).weights.name == "published.caffemodel"
    make_model(Path("mobilefacenet"), "mine.caffemodel")
    assert store.model_files(Path("mobilefacenet"), None).weights.name == "mine.caffemodel"
    assert store.model_files(None, None).weights.name == "published.caffemodel"


def test_a_folder_here_is_not_taken_for_the_default_detector(models):
    Path("yunet").mkdir()
    with pytest.raises(facecaffe.MissingFile, match=f"yunet is not in {models}"):
        make_detector()


@pytest.mark.parametrize(
    ("model", "weights", "message"),
    [
        ("run", None, "has a.caffemodel, b.caffemodel. Choose one with --weights"),
        ("run/deploy.prototxt", None, "needs --weights"),
        (None, "run/a.caffemodel", "--weights needs --model"),
        ("resnet", None, "has no model of that name"),
        ("data/mobilefacenet", None, "`facecaffe download mobilefacenet data/mobilefacenet` gets"),
        (None, None, r"mobilefacenet.caffemodel is missing. `facecaffe download models` gets"),
    ],
)
def test_what_is_missing_or_ambiguous_is_named(models, model, weights, message):
    make_model(Path("run"), "a.caffemodel", "b.caffemodel")
    make_model(models / "mobilefacenet")
    with pytest.raises(facecaffe.Error, match=message):
        store.model_files(model and Path(model), weights and Path(weights))


def test_one_command_gets_all_that_verify_lacks(engine, real_data, models):
    photo = next(real_data.glob("lfw/original_fold1/*/*"))
    done = engine.tool("verify", photo, photo, check=False)
    assert_refused(done, f"mobilefacenet is not in {models}. `facecaffe download models` gets it")
    with pytest.raises(facecaffe.MissingFile, match=r"facecaffe\.download\('models'\)"):
        facecaffe.Recognizer()
    assert not models.exists()

    engine.tool("download", "models", "--from", real_data / "models")
    assert facecaffe.verify(photo, photo).same
    assert "yunet_n_dynamic.onnx: already there" in engine.tool("download").stdout


def test_a_model_of_ones_own_is_found_by_name(known_people, models):
    (models / "tiny").mkdir(parents=True)
    for name in "deploy.prototxt", "w.caffemodel":
        (models / "tiny" / name).symlink_to(known_people / name)
    images = known_people / "album"
    named = facecaffe.extract_features(model="tiny", images=images, out="named.h5")
    files = {"model": known_people / "deploy.prototxt", "weights": known_people / "w.caffemodel"}
    spelt_out = facecaffe.extract_features(**files, images=images, out="files.h5")
    assert_close(named.features, spelt_out.features)
    assert facecaffe.net_summary("tiny").layers[-1].params == 32 * 3 * 112 * 96
