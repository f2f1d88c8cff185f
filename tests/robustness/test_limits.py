import ast
import struct
import zlib

import numpy as np
import pytest

import caffe
from caffe_layers.data.faces import FaceOptions
from caffe_layers.options import parse_options
from face_io import limits
from face_io.errors import InputError
from face_io.features import Features, write_features
from face_io.lists.label_table import LabelTable
from face_io.lists.list_files import read_list
from face_io.models import prototxt
from face_io.pixels.images import encode_image, read_image
from facecaffe.nets.outline import outline
from tests.support.caffes import CHECKOUT
from tests.support.checks import assert_refused


def sparse(path, size, start=b""):
    with open(path, "wb") as file:
        file.write(start)
        file.truncate(size)
    return path


def test_an_image_past_the_limit_is_refused_from_its_header(any_caffe, tmp_path):
    png = bytearray(encode_image(np.zeros((1, 1, 1), np.uint8), lossless=True))
    png[16:24] = struct.pack(">II", 17_000, 17_000)
    png[29:33] = struct.pack(">I", zlib.crc32(png[12:29]))
    (tmp_path / "a").mkdir()
    (tmp_path / "a/1.png").write_bytes(png)
    tool = CHECKOUT / "tools/build_lmdb.py"
    _, message = any_caffe.start("python", tool, tmp_path, tmp_path / "db").communicate()
    assert "over the limit of 268,435,456 pixels" in message
    with pytest.raises(InputError, match="over the limit of 1,024 MB"):
        read_image(sparse(tmp_path / "film.jpg", 1 << 40))


def test_long_lines_are_refused_without_reading_on(tmp_path):
    name = f"{'n' * 4000}/1.jpg"
    (tmp_path / "list").write_text(f"{name} 1\n")
    assert read_list(tmp_path / "list", tmp_path).paths == [name]
    endless = sparse(
        tmp_path / "endless", 1 << 40, b"path,pose\n" + b"a" * (2 * limits.TABLE_LINE_CHARACTERS)
    )
    with pytest.raises(InputError, match="line 2: over the limit of 10,000 characters"):
        read_list(endless, tmp_path)
    with pytest.raises(InputError, match="line 2: over the limit of 1,048,576 characters"):
        LabelTable(endless)


def test_large_or_deep_prototxts_are_refused(tmp_path):
    with pytest.raises(InputError, match="limit of 16 MB"):
        prototxt.read_net(sparse(tmp_path / "large", 1 << 40))
    with pytest.raises(caffe.CaffeError, match="limit of 16 MB"):
        caffe.Net(tmp_path / "large", caffe.TEST)
    (tmp_path / "deep").write_text("layer { " * 100_000)
    with pytest.raises(InputError, match="nested more than 50 deep"):
        outline((tmp_path / "deep").read_text(), tmp_path)
    with pytest.raises(caffe.CaffeError, match="deep:1"):
        caffe.Net(tmp_path / "deep", caffe.TEST)
    for text in "[" * 5000, "{mean: &a [1], shape: *a}":
        with pytest.raises(InputError, match="aliases, or nest over 50"):
            parse_options(text, FaceOptions)


def runs_data_as_code(call):
    starts = ("eval(", "exec(", "pickle.load", "torch.load", "yaml.load(", "os.system")
    return call.startswith(starts) or "allow_pickle=True" in call or "shell=True" in call


def test_only_our_own_processes_pipes_carry_pickles():
    packages = "tools facecaffe facecaffe_files face_eval caffe_layers data_prep face_io engine"
    found = set()
    for package in packages.split():
        files = list((CHECKOUT / package).rglob("*.py"))
        assert files, package
        for file in files:
            nodes = ast.walk(ast.parse(file.read_bytes()))
            calls = [ast.unparse(node) for node in nodes if isinstance(node, ast.Call)]
            if any(map(runs_data_as_code, calls)):
                found.add(file.relative_to(CHECKOUT).as_posix())
    assert found == {
        "caffe_layers/data/loader.py",
        "caffe_layers/data/worker.py",
        "engine/caffe/formats/databases/stream.py",
        "face_io/handover.py",
    }


@pytest.mark.parametrize(
    "name", ["../outside/1.png", "a/../../outside/1.png", "..\\outside\\1.png"]
)
def test_a_name_in_a_data_file_cannot_write_outside(engine, faces, tmp_path, name):
    for folder in "root/a", "outside", "deep":
        (tmp_path / folder).mkdir(parents=True)
    (tmp_path / "outside/1.png").write_bytes(min(faces.glob("*/*")).read_bytes())
    (tmp_path / "list").write_text(f"{name} 0\n")
    write_features(tmp_path / "f.h5", [Features([name], np.ones((1, 2)), None)], {}, False)
    root, listed, out = tmp_path / "root", ["--list", tmp_path / "list"], tmp_path / "deep"
    before = {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}
    for tool, *flags in [
        ("crop_patches", "eyes", root, out / "1", *listed),
        ("jitter_faces", root, out / "2", *listed, "--balance", 2),
        ("megaface_bin", tmp_path / "f.h5", out / "3", "--ending", ".bin"),
    ]:
        assert_refused(engine.tool(tool, *flags, check=False), "would lie outside")
    assert {path: path.read_bytes() for path in before} == before
    assert list((tmp_path / "outside").iterdir()) == [tmp_path / "outside/1.png"]
    assert {path.name for path in out.iterdir()} <= set("123")
