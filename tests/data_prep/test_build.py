import logging
import os
import shutil
import tracemalloc
from collections import Counter
from pathlib import Path

import h5py
import lmdb
import numpy as np
import pytest

import facecaffe
from caffe.proto import caffe_pb2
from face_io.datasets import open_faces
from face_io.datasets.h5_faces import H5Writer
from face_io.datasets.lmdb_faces import LmdbWriter
from face_io.errors import ArgumentError, InputError
from face_io.pixels import images as image_files
from face_io.pixels.images import encode_image, read_image, resize
from face_io.provenance import fingerprints
from tests.support.checks import assert_refused
from tests.support.pycaffe import batches

each_builder = pytest.mark.parametrize("build", [facecaffe.build_lmdb, facecaffe.build_h5])


def contents(path):
    faces = open_faces(path)
    planes = [faces.image(index).transpose(2, 0, 1) for index in range(len(faces))]
    return np.array(planes), faces.labels


def by_person(path):
    """Each image's bytes, and the name that its label stands for."""
    names = open_faces(path).names
    return {image.tobytes(): names[label] for image, label in zip(*contents(path))}


def write_paths(file, root, pattern):
    file.write_text("".join(f"{path.relative_to(root)}\n" for path in sorted(root.glob(pattern))))
    return file


@pytest.fixture
def reads(monkeypatch):
    """How often each image file has been read, by its name."""
    counts = Counter()
    read_content = image_files.read_content

    def counted(path):
        counts[Path(path).name] += 1
        return read_content(path)

    monkeypatch.setattr(image_files, "read_content", counted)
    monkeypatch.setattr(fingerprints, "read_content", counted)
    return counts


@each_builder
def test_every_image_goes_to_one_set_under_its_persons_label(faces, tmp_path, build):
    train = tmp_path / "train"
    val = tmp_path / "val"
    built = build(faces, train, resize=(28, 24), gray=True, val=val, val_fraction=0.25)
    expected = {
        resize(read_image(path, gray=True), (28, 24)).tobytes(): path.parent.name
        for path in faces.glob("*/*.png")
    }
    assert (len(by_person(train)), len(by_person(val))) == (54, 18)
    assert {**by_person(train), **by_person(val)} == expected
    assert built.rows() == [{"path": train, "images": 54}, {"path": val, "images": 18}]
    assert (built.people, built.shape) == (12, (1, 28, 24))
    assert built.names == sorted(set(expected.values()))
    for part in (train, val):
        stored = open_faces(part)
        of_files = fingerprints.file_fingerprints(faces, stored.paths)
        assert stored.file_fingerprints().tolist() == of_files.tolist()


def test_the_shuffle_follows_the_seed(faces, tmp_path):
    def labels(name, **options):
        facecaffe.build_lmdb(faces, tmp_path / name, **options)
        return open_faces(tmp_path / name).labels.tolist()

    in_order = np.repeat(range(12), 6).tolist()
    first = labels("a", seed=1)
    assert first != in_order
    assert labels("b", seed=1) == first
    assert labels("c", seed=2) != first
    assert labels("d", shuffle=False) == in_order


def test_each_person_keeps_an_image_for_training(faces, tmp_path):
    facecaffe.build_lmdb(faces, tmp_path / "a", val=tmp_path / "b", val_fraction=0.99)
    assert sorted(open_faces(tmp_path / "a").labels) == list(range(12))


@each_builder
def test_validation_options_need_a_set_of_its_own(faces, tmp_path, build):
    for options in ({"val_fraction": 0.2}, {"val_list": faces / "labels.csv"}):
        with pytest.raises(ArgumentError, match="need `val`"):
            build(faces, tmp_path / "db", **options)
    with pytest.raises(ArgumentError, match="lies inside"):
        build(faces, tmp_path / "db", val=tmp_path / "db/val")
    assert os.listdir(tmp_path) == []


def test_with_a_validation_list_a_training_image_is_read_once(faces, tmp_path, reads):
    lists = {
        "list": write_paths(tmp_path / "train.txt", faces, "*/*[1-5].png"),
        "val_list": write_paths(tmp_path / "val.txt", faces, "*/*6.png"),
    }
    built = facecaffe.build_lmdb(faces, tmp_path / "db", val=tmp_path / "val", **lists)
    assert (built.images, built.val_images) == (60, 12)
    # Each person's first image is also read beforehand, to learn who gets a label.
    others = [count for name, count in reads.items() if name[-5] in "2345"]
    assert others == [1] * 48


@pytest.mark.parametrize(
    ("name", "content_of"),
    [
        ("copy.png", "synthetic0003_0006.png"),
        ("synthetic0003_0006.jitter1.png", "synthetic0003_0002.png"),
    ],
    ids=["identical", "jittered"],
)
def test_a_validation_list_may_have_no_copy_in_training(faces, tmp_path, name, content_of):
    root = shutil.copytree(faces, tmp_path / "faces")
    person = root / "synthetic0003"
    train_list = write_paths(tmp_path / "train.txt", root, "*/*[1-5].png")
    val_list = write_paths(tmp_path / "val.txt", root, "*/*6.png")
    shutil.copy(person / content_of, person / name)
    train_list.write_text(f"{train_list.read_text()}synthetic0003/{name}\n")

    options = {"list": train_list, "val": tmp_path / "val", "val_list": val_list}
    shared = "shares 1 of its 12 images (synthetic0003/synthetic0003_0006.png)"
    with pytest.raises(InputError, match=r"shares 1 of its 12 images.*split_list and root="):
        facecaffe.build_lmdb(root, tmp_path / "db", **options)
    assert sorted(os.listdir(tmp_path)) == ["faces", "train.txt", "val.txt"]
    (note,) = facecaffe.build_lmdb(root, tmp_path / "db", allow_overlap=True, **options).notes
    assert shared in note


def open_files_under(folder):
    links = Path("/proc/self/fd").iterdir()
    return [link.readlink() for link in links if str(folder) in os.path.realpath(link)]


@pytest.mark.parametrize(
    ("build", "writer"), [(facecaffe.build_lmdb, LmdbWriter), (facecaffe.build_h5, H5Writer)]
)
def test_a_stopped_call_leaves_nothing_open_and_resumes(
    faces, tmp_path, monkeypatch, build, writer
):
    append = writer.append

    def stop_after_appending(self, records):
        append(self, records)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr("face_io.datasets.lmdb_faces._BYTES_PER_COMMIT", 1)
        patch.setattr(writer, "append", stop_after_appending)
        # A notebook keeps the traceback, and with it all that the call held.
        with pytest.raises(KeyboardInterrupt) as kept:
            build(faces, tmp_path / "resumed")
    assert open_files_under(tmp_path) == [], kept

    assert build(faces, tmp_path / "resumed").resumed == 64
    assert build(faces, tmp_path / "whole").resumed == 0
    assert open_files_under(tmp_path) == []
    resumed = open_faces(tmp_path / "resumed")
    whole = open_faces(tmp_path / "whole")
    assert resumed.paths == whole.paths
    assert resumed.file_fingerprints().tolist() == whole.file_fingerprints().tolist()
    first_mean, second_mean = tmp_path.rglob("*mean.binaryproto")
    assert first_mean.read_bytes() == second_mean.read_bytes()


def test_a_python_call_leaves_the_allocator_alone(faces, tmp_path, monkeypatch):
    monkeypatch.setattr("face_io.models.extras.reuse_freed_memory", lambda: pytest.fail("tuned"))
    assert facecaffe.build_lmdb(faces, tmp_path / "db", resize=(4, 4)).images == 72


def test_python_hears_of_unreadable_images(faces, tmp_path, caplog):
    (tmp_path / "list").write_text("synthetic0000/synthetic0000_0001.png\nnobody/1.png\n")
    with caplog.at_level(logging.WARNING, "facecaffe"):
        built = facecaffe.build_lmdb(faces, tmp_path / "db", list=tmp_path / "list")
    assert built.unreadable == {"nobody/1.png": "No such file or directory"}
    assert (built.people, built.people_dropped) == (1, 1)
    assert "1 unreadable images skipped" in caplog.text


@pytest.mark.parametrize(("pixels", "black"), [("0:1", 0), ("-1:1", -1)])
def test_a_keypoint_set_accounts_for_every_row(tmp_path, pixels, black):
    halves = np.repeat(np.uint8([0, 255]), 200).reshape(20, 20, 1)
    for name in "abc":
        (tmp_path / f"{name}.png").write_bytes(encode_image(halves, lossless=True))
    (tmp_path / "points.csv").write_text(
        "path,mole_x,mole_y,scar_x,scar_y,ear_x,ear_y\n"
        "a.png,3,9,4,15,,\nb.png,3,9,-1,-1,,\nc.png,,,,,,\ngone.png,3,9,4,15,,\n"
    )
    built = facecaffe.build_h5(tmp_path / "points.csv", tmp_path / "set.h5", pixels=pixels)
    assert (built.images, built.complete, built.points) == (2, 1, ["mole", "scar"])
    assert built.skipped == [("c.png", "no points"), ("gone.png", "No such file or directory")]
    assert not built.can_flip
    with h5py.File(built.path) as file:
        assert np.unique(file["data"]).tolist() == pytest.approx([black, 1])


def test_a_keypoint_set_that_was_a_source_can_be_replaced(faces, tmp_path):
    first = facecaffe.build_h5(faces / "labels.csv", tmp_path / "a.h5", resize=(28, 24))
    second = facecaffe.build_h5(first.path, tmp_path / "b.h5", val=tmp_path / "c.h5")
    assert open_files_under(tmp_path) == []
    assert (second.images + second.val_images, second.shape) == (72, (3, 28, 24))
    assert facecaffe.build_h5(faces / "labels.csv", first.path, force=True).shape == (3, 112, 96)


@pytest.mark.parametrize("tool", ["build_lmdb", "build_h5"])
def test_unreadable_images_are_listed_and_labels_stay_dense(engine, faces, tmp_path, tool):
    root = shutil.copytree(faces, tmp_path / "faces")
    (root / "synthetic0003-empty").mkdir()
    broken = [*sorted(root.glob("synthetic0001/*")), root / "synthetic0005/synthetic0005_0004.png"]
    for path in broken:
        path.write_bytes(path.read_bytes()[:500])
    report = engine.tool(tool, root, tmp_path / "out").stdout
    (skipped,) = tmp_path.rglob("*skipped.txt")
    (names,) = tmp_path.rglob("*names.txt")
    assert report.splitlines() == [
        f"{tmp_path / 'out'}: 65 images, 112x96 colour",
        f"11 people, labelled from 0 as in {names}",
        f"7 unreadable images skipped, listed in {skipped}:",
        *(f"  {path.relative_to(root)}: not an image, or cut off" for path in broken),
        "1 people dropped, for lack of a readable image",
        "1 files or rows passed over: not a person's image",
    ]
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
    root = shutil.copytree(faces, tmp_path / "faces")
    database = tmp_path / "db"
    facecaffe.build_lmdb(root, database)
    with pytest.raises(InputError, match=r"db exists.*force"):
        facecaffe.build_lmdb(root, database)
    with pytest.raises(InputError, match="holds other files"):
        facecaffe.build_lmdb(root, root, force=True)
    (root / "synthetic0007/odd.png").write_bytes(encode_image(np.zeros((9, 9, 3), np.uint8), True))
    with pytest.raises(InputError, match=r"odd\.png is 9x9 colour.*`resize`"):
        facecaffe.build_lmdb(root, database, force=True)
    assert len(contents(database)[0]) == 72
    facecaffe.build_lmdb(root, database, resize=(9, 9), force=True)
    assert contents(database)[0].shape == (73, 3, 9, 9)
    assert sorted(os.listdir(tmp_path)) == ["db", "faces"]


@each_builder
def test_memory_does_not_hold_the_images(faces, tmp_path, build, monkeypatch):
    monkeypatch.setattr("face_io.parallel.core_count", lambda: 2)
    (tmp_path / "list").write_text("synthetic0000/synthetic0000_0001.png 0\n" * 6000)
    tracemalloc.start()
    build(faces, tmp_path / "out", list=tmp_path / "list")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert len(open_faces(tmp_path / "out")) == 6000  # 194 MB, far past LMDB's first map.
    assert peak < 50e6


@pytest.mark.parametrize("flags", ["", "--encoded", "--encoded --gray --resize 30x20"])
def test_the_data_layer_reads_our_lmdb(any_caffe, engine, faces, tmp_path, flags, monkeypatch):
    monkeypatch.setenv("LMDB_DEFAULT_LIB_VERSION", "1")
    database = tmp_path / "db"
    engine.tool("build_lmdb", faces, database, *flags.split())
    monkeypatch.undo()
    layer = f"""layer {{ name: "d" type: "Data" top: "data" top: "label"
        transform_param {{ mean_file: "{database}/mean.binaryproto" }}
        data_param {{ source: "{database}" backend: LMDB batch_size: 72 }} }}"""
    (data,), (labels,) = any_caffe.call(batches, layer, 1)
    images, expected_labels = contents(database)
    np.testing.assert_allclose(data, images - images.mean(0), atol=1e-4)
    assert np.array_equal(labels, expected_labels)


@pytest.mark.parametrize(("rows_per_part", "parts"), [(72, 1), (30, 3)])
def test_hdf5_data_reads_our_h5(any_caffe, faces, tmp_path, rows_per_part, parts, monkeypatch):
    monkeypatch.setattr(H5Writer, "values_per_part", rows_per_part * 3 * 112 * 96)
    facecaffe.build_h5(faces, tmp_path / "a.h5")
    assert len((tmp_path / "a.h5.txt").read_text().split()) == parts
    layer = f"""layer {{ name: "d" type: "HDF5Data" top: "data" top: "label"
        hdf5_data_param {{ source: "{tmp_path}/a.h5.txt" batch_size: 72 }} }}"""
    (data,), (labels,) = any_caffe.call(batches, layer, 1)
    images, expected_labels = contents(tmp_path / "a.h5")
    assert np.array_equal(data, images)
    assert np.array_equal(labels, expected_labels)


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


def test_encoded_records_without_a_shape_and_with_gaps_in_their_keys(faces, tmp_path):
    """convert_imageset --encoded writes such records, and skips the number of a missing file."""
    paths = sorted(faces.glob("*/*.png"))[:3]
    with lmdb.open(str(tmp_path)) as environment, environment.begin(write=True) as transaction:
        for number, path in zip([0, 2, 3], paths):
            datum = caffe_pb2.Datum(data=path.read_bytes(), encoded=True, label=number)
            transaction.put(f"{number:08d}_{path.name}".encode(), datum.SerializeToString())
    images, labels = contents(tmp_path)
    assert np.array_equal(images, [read_image(path).transpose(2, 0, 1) for path in paths])
    assert labels.tolist() == [0, 2, 3]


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
