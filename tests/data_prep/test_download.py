import functools
import hashlib
import http.server
import os
import shutil
import tarfile
import threading

import pytest

import caffe
from data_prep.downloads import fetch
from data_prep.public_files import PACKAGES, Package, Remote
from face_io.errors import InputError


@pytest.fixture
def server(tmp_path, monkeypatch):
    """A folder, and the local URL that serves it."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    folder = tmp_path / "served"
    folder.mkdir()
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=folder)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as running:
        threading.Thread(target=running.serve_forever, args=[0.02], daemon=True).start()
        yield folder, f"http://127.0.0.1:{running.server_port}"
        running.shutdown()


@pytest.fixture
def package(server, faces):
    folder, url = server
    with tarfile.open(folder / "lfw.tgz", "w:gz") as tar:
        tar.add(faces / "synthetic0000", "lfw/someone")
        tar.add(faces / "labels.csv", "lfw/../../outside")
    (folder / "pairs.txt").write_text("10 300\n")
    files = sorted(folder.iterdir())
    return Package(
        "",
        [
            Remote(f.name, f"{url}/{f.name}", hashlib.sha256(f.read_bytes()).hexdigest())
            for f in files
        ],
    )


def test_files_are_checked_unpacked_and_not_fetched_twice(server, package, tmp_path):
    out = tmp_path / "out"
    assert fetch(package, out, None, False).files[0].unpacked_files == 6
    assert sorted(os.listdir(out)) == ["lfw", "lfw.tgz", "pairs.txt"]
    assert (len(os.listdir(out / "lfw/someone")), list(tmp_path.rglob("outside"))) == (6, [])
    shutil.rmtree(server[0])
    assert [file.source for file in fetch(package, out, None, False).files] == [None, None]


def test_a_copy_at_hand_serves_under_any_name(server, package, tmp_path):
    copy = (server[0] / "lfw.tgz").rename(tmp_path / "5976018")
    with pytest.raises(InputError, match=r"cannot get .*lfw\.tgz .*404.*--from"):
        fetch(package, tmp_path / "out", None, False)
    fetch(package, tmp_path / "out", str(copy), False)
    assert sorted(os.listdir(tmp_path / "out")) == ["lfw", "lfw.tgz", "pairs.txt"]


def test_a_changed_file_is_not_kept(server, package, tmp_path):
    os.truncate(server[0] / "lfw.tgz", 1000)
    with pytest.raises(InputError, match="cut off or has changed"):
        fetch(package, tmp_path / "out", None, False)
    assert not list(tmp_path.glob("out/*"))


def test_the_real_models_and_their_terms(any_caffe, real_data, server, tmp_path):
    (folder, url), models = server, real_data / "models"
    for file in [*models.glob("mtcnn/det*"), models / "mobilefacenet/mobilefacenet.caffemodel"]:
        shutil.copyfile(file, folder / file.name)
    shutil.copyfile(
        models / "mobilefacenet/deploy_as_published.prototxt",
        folder / "mobilefacenet_deploy.prototxt",
    )
    assert "MIT" in any_caffe.tool("download", "mtcnn", tmp_path / "a", "--from", url).stdout
    assert len(os.listdir(tmp_path / "a")) == 8
    assert (
        "No licence"
        in any_caffe.tool("download", "mobilefacenet", tmp_path / "b", "--from", url).stdout
    )
    caffe.Net(tmp_path / "b/deploy.prototxt", tmp_path / "b/mobilefacenet.caffemodel", caffe.TEST)
    for remote in PACKAGES["lfw"].files[1:]:
        assert (
            hashlib.sha256((real_data / "lfw" / remote.name).read_bytes()).hexdigest()
            == remote.sha256
        )
