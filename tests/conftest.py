import os
import shutil
from collections import Counter
from pathlib import Path

import pytest
from hypothesis import settings

import facecaffe
from data_prep.synthetic import write_faces
from tests.support.caffes import ENGINE, STOCK

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # Tests import ONNX Runtime by themselves.

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=150
)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption(
        "--no-skips", action="store_true", help="fail where stock Caffe or the real data is missing"
    )
    parser.addoption(
        "--real-gpu", action="store_true", help="fail where tests/gpu would use its stand-in"
    )


@pytest.fixture(scope="session", autouse=True)
def _own_cache_and_models(tmp_path_factory):
    """No test touches the user's cache. Models are found by name only among the real data."""
    cache = tmp_path_factory.mktemp("cache")
    models = Path(os.environ.get("FACECAFFE_DATA") or cache, "models").resolve()
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(cache))
        patch.setenv("FACECAFFE_MODELS", str(models))
        yield


def _missing(request, reason):
    (pytest.fail if request.config.getoption("--no-skips") else pytest.skip)(reason)


@pytest.fixture(scope="session")
def engine():
    return ENGINE


@pytest.fixture(scope="session")
def stock(request):
    if not (STOCK.bin / "caffe").exists():
        _missing(request, "needs stock Caffe: run `make stock-caffe`, then `make test`")
    return STOCK


@pytest.fixture(scope="session", params=["engine", "stock"])
def any_caffe(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(scope="session")
def real_data(request):
    folder = os.environ.get("FACECAFFE_DATA")
    if not folder or not Path(folder).is_dir():
        _missing(request, "needs the real data: set FACECAFFE_DATA (see docs/contributing.md)")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def faces(tmp_path_factory):
    """Twelve drawn people with six images each. Tests must not change it."""
    folder = tmp_path_factory.mktemp("faces")
    write_faces(folder, people=12, images_each=6)
    return folder


@pytest.fixture(scope="session")
def small_lmdbs(tmp_path_factory, faces):
    """A training set and a validation set of those faces, at 56x48."""
    folder = tmp_path_factory.mktemp("lmdbs")
    train, val = folder / "train", folder / "val"
    facecaffe.build_lmdb(faces, train, resize=(56, 48), val=val, val_fraction=0.3)
    return train, val


@pytest.fixture(scope="session")
def crowd(tmp_path_factory):
    """Forty drawn people in `faces`, split by person as tables, LMDBs and keypoint sets."""
    folder = tmp_path_factory.mktemp("crowd")
    faces, table = folder / "faces", folder / "faces/labels.csv"
    write_faces(faces, people=40, images_each=10)
    facecaffe.split_list(
        table, folder / "train.csv", folder / "val.csv", by="person", val_fraction=0.25
    )
    for part in "train", "val":
        listed = folder / f"{part}.csv"
        facecaffe.build_lmdb(faces, folder / part, list=listed, resize=(42, 36))
        facecaffe.build_h5(
            faces, folder / f"{part}.h5", landmarks=listed, resize=(42, 36), gray=True
        )
    return folder


@pytest.fixture(scope="session")
def mobilefacenet(real_data):
    """The flags that name it."""
    folder = real_data / "models/mobilefacenet"
    return ["--model", folder / "deploy.prototxt", "--weights", folder / "mobilefacenet.caffemodel"]


@pytest.fixture(scope="session")
def lfw_features(engine, real_data, mobilefacenet, tmp_path_factory):
    path, images = tmp_path_factory.mktemp("lfw") / "lfw.h5", real_data / "lfw/aligned"
    engine.tool("extract_features", *mobilefacenet, "--images", images, "--out", path)
    return path


@pytest.fixture(scope="session")
def examples_folder(engine, faces, tmp_path_factory):
    """The files that the examples take for granted. docs/python.md lists them."""
    folder = tmp_path_factory.mktemp("examples")
    shutil.copytree(faces, folder / "faces")
    write_faces(folder / "test", people=40, images_each=5, seed=1)
    model = "--model run/deploy.prototxt --weights run/snapshot_iter_20.caffemodel"
    for line in [
        "build_lmdb faces db --resize 56x48",
        "make_prototxt center --data db --out run --net small --max-iter 20 --batch-size 16",
        "train --solver run/solver.prototxt",
        "make_pairs test pairs.txt",
        f"extract_features {model} --images test --out test.h5",
        "fit_scorer --features test.h5 --out scorer.h5",
    ]:
        engine.tool(*line.split(), cwd=folder)
    return folder


@pytest.fixture(scope="session")
def known_people(tmp_path_factory):
    """A tiny model with a scorer, an album and a gallery. Tests must not change it."""
    from tests.support.known_people import write_project

    folder = tmp_path_factory.mktemp("photos")
    write_project(folder)
    return folder


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Tests that share a costly fixture go to one worker, so that it is made once."""
    for item in items:
        group = "lfw" if "lfw_features" in item.fixturenames else item.path.name
        item.add_marker(pytest.mark.xdist_group(group))


def pytest_unconfigure(config):
    """A run ends by saying what it skipped, and how to run that too."""
    reporter = config.pluginmanager.get_plugin("terminalreporter")
    skipped = reporter.stats.get("skipped", []) if reporter else []
    reasons = Counter(report.longrepr[2].removeprefix("Skipped: ") for report in skipped)
    if reasons:
        reporter.write_line("\nTo run the rest:")
    for reason, count in reasons.most_common():
        reporter.write_line(f"{count:6} skipped; each {reason}")
