import os
import shutil
import tracemalloc

import lmdb
import numpy as np
import pytest

from caffe.proto import caffe_pb2
from data_prep.building.build import build
from data_prep.building.settings import BuildSettings
from face_io.datasets import open_faces
from face_io.datasets.h5_faces import H5Writer
from face_io.datasets.lmdb_faces import LmdbWriter
from face_io.errors import InputError
from face_io.pixels.images import encode_image, read_image, resize
from tests.support.checks import assert_refused
from tests.support.pycaffe import batches

WRITERS = [LmdbWriter, H5Writer]


def contents(path):
    faces = open_faces(path)
    planes = [faces.image(index).transpose(2, 0, 1) for index in range(len(faces))]
    return np.array(planes), faces.labels


def by_person(path):
    """Each image's bytes, and the name that its label stands for."""
    names = open_faces(path).names
    return {image.tobytes(): names[label] for image, label in zip(*contents(path))}


@pytest.mark.parametrize("writer", WRITERS)
def test_every_image_goes_to_one_set_under_its_persons_label(faces, tmp_path, writer):
    train, val = tmp_path / "train", tmp_path / "val"
    build(
        BuildSettings(faces, train, resize=(28, 24), gray=True, val=val, val_fraction=0.25), writer
    )
    expected = {
        resize(read_image(path, gray=True), (28, 24)).tobytes(): path.parent.name
        for path in faces.glob("*/*.png")
    }
    assert (len(by_person(train)), len(by_person(val))) == (54, 18)
    assert {**by_person(train), **by_person(val)} == expected


def test_the_shuffle_follows_the_seed(faces, tmp_path):
    orders = []
    for name, seed in [("a", 1), ("b", 1), ("c", 2)]:
        build(BuildSettings(faces, tmp_path / name, seed=seed), LmdbWriter)
        orders.append(open_faces(tmp_path / name).labels.tolist())
    assert orders[0] == orders[1] != orders[2] != sorted(orders[2])


def test_each_person_keeps_an_image_for_training(faces, tmp_path):
    build(BuildSettings(faces, tmp_path / "a", val=tmp_path / "b", val_fraction=0.99), LmdbWriter)
    assert sorted(open_faces(tmp_path / "a").labels) == list(range(12))


@pytest.mark.parametrize("tool", ["build_lmdb", "build_h5"])
def test_unreadable_images_are_listed_and_labels_stay_dense(engine, faces, tmp_path, tool):
    root = shutil.copytree(faces, tmp_path / "faces")
    (root / "synthetic0003-empty").mkdir()
    broken = [*sorted(root.glob("synthetic0001/*")), root / "synthetic0005/synthetic0005_0004.png"]
    for path in broken:
        path.write_bytes(path.read_bytes()[:500])
    report = engine.tool(tool, root, tmp_path / "out").stdout
    assert "65 images" in report
    assert "7 unreadable images" in report
    assert "1 people dropped" in report
    (skipped,) = tmp_path.rglob("*skipped.txt")
    assert [root / line.partition(":")[0] for line in skipped.read_text().splitlines()] == broken
    built = open_faces(tmp_path / "out")
    assert np.unique(built.labels).tolist() == list(range(11))
    assert built.names[:2] == ["synthetic0000", "synthetic0002"]


@pytest.mark.parametrize("tool", ["build_lmdb", "build_h5"])
def test_no_usable_image_leaves_nothing(engine, tmp_path, tool):
    (tmp_path / "faces/a").mkdir(parents=True)
    (tmp_path / "faces/a/1.jpg").write_text("<html>")
    assert_refused(engine.tool(tool, tmp_path / "faces", tmp_path / "out", check=False), "a/1.jpg")
    assert os.listdir(tmp_path) == ["faces"]


def test_earlier_output_and_other_folders_survive(faces, tmp_path):
    root, database = shutil.copytree(faces, tmp_path / "faces"), tmp_path / "db"
    build(BuildSettings(root, database), LmdbWriter)
    with pytest.raises(InputError, match="--force"):
        build(BuildSettings(root, database), LmdbWriter)
    with pytest.raises(InputError, match="holds other files"):
        build(BuildSettings(root, root, force=True), LmdbWriter)
    (root / "synthetic0007/odd.png").write_bytes(encode_image(np.zeros((9, 9, 3), np.uint8), True))
    with pytest.raises(InputError, match=r"odd\.png is 9x9 colour.*--resize"):
        build(BuildSettings(root, database, force=True), LmdbWriter)
    assert len(contents(database)[0]) == 72
    build(BuildSettings(root, database, resize=(9, 9), force=True), LmdbWriter)
    assert contents(database)[0].shape == (73, 3, 9, 9)
    assert sorted(os.listdir(tmp_path)) == ["db", "faces"]


@pytest.mark.parametrize("writer", WRITERS)
def test_memory_does_not_hold_the_images(faces, tmp_path, writer, monkeypatch):
    monkeypatch.setattr("face_io.parallel.core_count", lambda: 2)
    (tmp_path / "list").write_text("synthetic0000/synthetic0000_0001.png 0\n" * 6000)
    tracemalloc.start()
    build(BuildSettings(faces, tmp_path / "out", list=tmp_path / "list"), writer)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert len(open_faces(tmp_path / "out")) == 6000  # 194 MB, far past LMDB's first map.
    assert peak < 50e6


@pytest.mark.parametrize("flags", ["", "--encoded", "--encoded --gray --resize 30x20"])
def test_stocks_data_layer_reads_our_lmdb(stock, engine, faces, tmp_path, flags, monkeypatch):
    monkeypatch.setenv("LMDB_DEFAULT_LIB_VERSION", "1")
    database = tmp_path / "db"
    engine.tool("build_lmdb", faces, database, *flags.split())
    monkeypatch.undo()
    layer = f"""layer {{ name: "d" type: "Data" top: "data" top: "label"
        transform_param {{ mean_file: "{database}/mean.binaryproto" }}
        data_param {{ source: "{database}" backend: LMDB batch_size: 72 }} }}"""
    (data,), (labels,) = stock.call(batches, layer, 1)
    images, expected_labels = contents(database)
    np.testing.assert_allclose(data, images - images.mean(0), atol=1e-4)
    assert np.array_equal(labels, expected_labels)


@pytest.mark.parametrize("rows_per_part", [72, 30])
def test_stocks_hdf5_data_reads_our_h5(stock, faces, tmp_path, rows_per_part, monkeypatch):
    monkeypatch.setattr(H5Writer, "values_per_part", rows_per_part * 3 * 112 * 96)
    build(BuildSettings(faces, tmp_path / "a.h5"), H5Writer)
    assert len((tmp_path / "a.h5.txt").read_text().split()) == -(-72 // rows_per_part)
    layer = f"""layer {{ name: "d" type: "HDF5Data" top: "data" top: "label"
        hdf5_data_param {{ source: "{tmp_path}/a.h5.txt" batch_size: 72 }} }}"""
    for found, expected in zip(stock.call(batches, layer, 1), contents(tmp_path / "a.h5")):
        assert np.array_equal(found[0], expected)


@pytest.mark.parametrize("flags", ["", "--gray", "--encoded"])
def test_we_read_convert_imagesets_lmdb(stock, faces, tmp_path, flags):
    paths = sorted(faces.glob("*/*.png"))[:9]
    lines = [f"{path.relative_to(faces)} {index}\n" for index, path in enumerate(paths)]
    (tmp_path / "list").write_text("".join([*lines[:4], "missing.png 0\n", *lines[4:]]))
    stock.run("convert_imageset", *flags.split(), f"{faces}/", tmp_path / "list", tmp_path / "db")
    images, labels = contents(tmp_path / "db")
    expected = [read_image(path, flags == "--gray").transpose(2, 0, 1) for path in paths]
    assert np.array_equal(images, expected)
    assert labels.tolist() == list(range(9))


def test_we_read_a_real_lmdb(real_data):
    folder = real_data / "lmdb/train_lmdb"
    images, labels = contents(folder)
    assert images.shape == (380, 3, 32, 32)
    assert len(set(labels)) > 1


def test_float_records_under_any_keys(tmp_path):
    with lmdb.open(str(tmp_path)) as environment, environment.begin(write=True) as transaction:
        for index in [0, 1, 256]:
            datum = caffe_pb2.Datum(
                channels=1, height=1, width=2, float_data=[index, 0.5], label=index
            )
            transaction.put(index.to_bytes(4, "big"), datum.SerializeToString())
    images, labels = contents(tmp_path)
    assert images.reshape(3, 2).tolist() == [[0, 0.5], [1, 0.5], [256, 0.5]]
    assert labels.tolist() == [0, 1, 256]


def test_a_cut_off_lmdb_is_refused(small_lmdbs, tmp_path):
    copy = shutil.copytree(small_lmdbs[0], tmp_path / "db")
    os.truncate(copy / "data.mdb", 100_000)
    with pytest.raises(InputError, match="cut off"):
        open_faces(copy)
