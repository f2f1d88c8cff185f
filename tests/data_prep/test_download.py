"""Downloads, from local files and from a server that each test starts on the loopback interface."""

import functools
import hashlib
import http.server
import logging
import os
import shutil
import tarfile
import threading

import pytest

import caffe
import facecaffe
from data_prep.public_files import PACKAGES, Package, Remote
from facecaffe.cli.text import downloads as text

FORKS_NET = """input: "data" input_shape { dim: 1 dim: 2 dim: 3 dim: 3 }
layer { name: "conv" type: "DepthwiseConvolution" bottom: "data" top: "conv"
        convolution_param { num_output: 2 group: 2 kernel_size: 3 } }
"""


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


def sha256(file):
    return hashlib.sha256(file.read_bytes()).hexdigest()


def publish(name, server, monkeypatch):
    """Make the served files the package of that name, so that no public address is used."""
    folder, url = server
    files = [Remote(f.name, f"{url}/{f.name}", sha256(f)) for f in sorted(folder.iterdir())]
    monkeypatch.setitem(PACKAGES, name, Package("For tests only.", files))


@pytest.fixture
def served_lfw(server, faces, monkeypatch):
    folder, _ = server
    with tarfile.open(folder / "lfw.tgz", "w:gz") as tar:
        tar.add(faces / "synthetic0000", "lfw/someone")
        tar.add(faces / "labels.csv", "lfw/../../outside")
    (folder / "pairs.txt").write_text("10 300\n")
    publish("lfw", server, monkeypatch)
    return folder


def printed(download, capsys):
    capsys.readouterr()
    text.download(download)
    return capsys.readouterr().out.splitlines()


def test_files_are_checked_unpacked_and_not_fetched_twice(server, served_lfw, tmp_path, capsys):
    _, url = server
    out = tmp_path / "out"
    first = facecaffe.download("lfw", out)
    assert printed(first, capsys) == [
        f"{out}/lfw.tgz: from {url}/lfw.tgz",
        f"{out}/lfw: 6 files unpacked",
        f"{out}/pairs.txt: from {url}/pairs.txt",
    ]
    assert sorted(os.listdir(out)) == ["lfw", "lfw.tgz", "pairs.txt"]
    assert len(os.listdir(out / "lfw/someone")) == 6
    assert list(tmp_path.rglob("outside")) == []

    shutil.rmtree(served_lfw)
    second = facecaffe.download("lfw", out)
    assert [(row["source"], row["unpacked"]) for row in second.rows()] == [(None, None)] * 2
    assert printed(second, capsys)[0] == f"{out}/lfw.tgz: already there"


def test_the_terms_come_before_the_files_and_are_in_the_result(served_lfw, tmp_path, caplog):
    assert facecaffe.download("lfw", tmp_path / "out").terms == "For tests only."
    shutil.rmtree(served_lfw)
    with caplog.at_level(logging.INFO, "facecaffe"):
        with pytest.raises(facecaffe.InputError, match="404"):
            facecaffe.download("lfw", tmp_path / "other")
        assert caplog.messages == ["For tests only."]


def test_a_copy_at_hand_serves_under_any_name(served_lfw, tmp_path):
    copy = (served_lfw / "lfw.tgz").rename(tmp_path / "5976018")
    with pytest.raises(
        facecaffe.InputError, match=r"cannot get .*lfw\.tgz .*404.* name it in `from_`"
    ):
        facecaffe.download("lfw", tmp_path / "out")
    archive, pairs = facecaffe.download("lfw", tmp_path / "out", from_=copy).files
    assert archive.source == copy.as_uri()
    assert pairs.source.startswith("http://127.0.0.1:")
    assert sorted(os.listdir(tmp_path / "out")) == ["lfw", "lfw.tgz", "pairs.txt"]


def test_a_copy_that_is_missing_or_cut_off_is_refused(served_lfw, tmp_path):
    with pytest.raises(facecaffe.MissingFile, match="nowhere does not exist"):
        facecaffe.download("lfw", tmp_path / "out", from_=tmp_path / "nowhere")
    os.truncate(served_lfw / "lfw.tgz", 1000)
    with pytest.raises(facecaffe.InputError, match="checksum of none of the files"):
        facecaffe.download("lfw", tmp_path / "out", from_=served_lfw / "lfw.tgz")


@pytest.mark.parametrize("name", ["lfw.tgz", "lfw.tgz?dl=1", "5976018", "5976018?dl=1"])
def test_a_files_own_url_serves_under_any_name(server, served_lfw, tmp_path, name):
    _, url = server
    (served_lfw / "elsewhere").mkdir()
    (served_lfw / "lfw.tgz").rename(served_lfw / "elsewhere" / name.partition("?")[0])
    files = facecaffe.download("lfw", tmp_path / "out", from_=f"{url}/elsewhere/{name}").files
    assert [file.source for file in files] == [f"{url}/elsewhere/{name}", f"{url}/pairs.txt"]


def test_the_url_of_a_later_file_serves_too(server, served_lfw, tmp_path):
    _, url = server
    (served_lfw / "pairs.txt").rename(served_lfw / "5976006")
    files = facecaffe.download("lfw", tmp_path / "out", from_=f"{url}/5976006").files
    assert [file.source for file in files] == [f"{url}/lfw.tgz", f"{url}/5976006"]


@pytest.mark.parametrize("ending", ["", "/"])
def test_a_folder_at_a_url_is_the_only_source(server, served_lfw, tmp_path, ending):
    _, url = server
    (served_lfw / "mirror").mkdir()
    shutil.copy(served_lfw / "lfw.tgz", served_lfw / "mirror")
    with pytest.raises(facecaffe.InputError, match=r"mirror/pairs\.txt \(HTTP 404"):
        facecaffe.download("lfw", tmp_path / "out", from_=f"{url}/mirror{ending}")
    assert sorted(os.listdir(tmp_path / "out")) == ["lfw", "lfw.tgz"]


def test_a_copy_of_one_model_does_not_stop_another(server, tmp_path, monkeypatch):
    folder, _ = server
    (folder / "detector.onnx").write_text("a detector")
    publish("yunet", server, monkeypatch)
    copy = (folder / "detector.onnx").rename(tmp_path / "saved")
    (folder / "det1.caffemodel").write_text("another detector")
    publish("mtcnn", server, monkeypatch)
    (file,) = facecaffe.download("mtcnn", tmp_path / "out", from_=copy).files
    assert file.path.read_text() == "another detector"


def test_a_changed_file_is_not_kept(served_lfw, tmp_path):
    os.truncate(served_lfw / "lfw.tgz", 1000)
    with pytest.raises(facecaffe.InputError, match="cut off or has changed"):
        facecaffe.download("lfw", tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_the_users_file_of_the_same_name_is_never_lost(served_lfw, tmp_path):
    own = tmp_path / "out/pairs.txt"
    own.parent.mkdir()
    own.write_text("mine")
    with pytest.raises(facecaffe.InputError, match=r"pairs\.txt exists"):
        facecaffe.download("lfw", own.parent, from_=served_lfw)
    download = facecaffe.download("lfw", own.parent, from_=served_lfw, force=True)
    assert download.notes == [f"{own} was another file, and is kept as {own}.kept1"]
    assert download.files[1].other_kept_as.read_text() == "mine"
    assert own.read_text() == "10 300\n"


def test_a_forks_model_is_converted_and_an_edited_one_kept(server, tmp_path, monkeypatch, capsys):
    folder, url = server
    (tmp_path / "net").write_text(FORKS_NET.replace("Depthwise", ""))
    caffe.Net(tmp_path / "net", caffe.TEST).save(folder / "mobilefacenet.caffemodel")
    (folder / "mobilefacenet_deploy.prototxt").write_text(FORKS_NET)
    publish("mobilefacenet", server, monkeypatch)

    model = facecaffe.download("mobilefacenet", tmp_path / "out", from_=url)
    assert model.converted
    assert caffe.Net(model.deploy, model.weights, caffe.TEST).layers[1].type == "Convolution"
    assert "Depthwise" not in model.deploy.read_text()

    model.deploy.write_text("# edited")
    again = facecaffe.download("mobilefacenet", tmp_path / "out", from_=url)
    assert (again.converted, again.deploy.read_text()) == (False, "# edited")
    forced = facecaffe.download("mobilefacenet", tmp_path / "out", from_=url, force=True)
    assert forced.other_deploy_kept_as.read_text() == "# edited"
    assert printed(forced, capsys)[2:] == [
        f"{model.deploy} was another file, and is kept as {model.deploy}.kept1",
        f"{model.deploy}: the published net, converted to run on both Caffes",
    ]


def test_the_real_models_and_their_terms(any_caffe, real_data, server, tmp_path):
    folder, url = server
    models = real_data / "models"
    for file in [*models.glob("mtcnn/det*"), models / "mobilefacenet/mobilefacenet.caffemodel"]:
        shutil.copyfile(file, folder / file.name)
    published = models / "mobilefacenet/deploy_as_published.prototxt"
    shutil.copyfile(published, folder / "mobilefacenet_deploy.prototxt")

    for name, terms in [("mtcnn", "MIT licence"), ("mobilefacenet", "No licence")]:
        report = any_caffe.tool("download", name, tmp_path / name, "--from", url).stdout
        assert terms in report.splitlines()[0]
        assert report.count(terms) == 1
    assert len(os.listdir(tmp_path / "mtcnn")) == 8
    model = tmp_path / "mobilefacenet"
    caffe.Net(model / "deploy.prototxt", model / "mobilefacenet.caffemodel", caffe.TEST)


def test_the_checksums_of_lfws_pairs(real_data):
    _, *pairs_files = PACKAGES["lfw"].files
    found = [sha256(real_data / "lfw" / remote.name) for remote in pairs_files]
    assert found == [remote.sha256 for remote in pairs_files]
    assert len(found) == 3
