import gzip
import os
import subprocess
import sys

import cv2
import numpy as np
import pytest

import caffe
from caffe.formats.databases.writing import created
from caffe.proto import caffe_pb2
from tests.engine.parity.programs import PROGRAMS, V1_NET, records_in, run_program, write_inputs
from tests.support.caffes import ENGINE
from tests.support.checks import assert_close


@pytest.fixture
def run(tmp_path, monkeypatch):
    """A function that runs a command line among the cases' files, and returns the warnings."""
    write_inputs(tmp_path)
    monkeypatch.chdir(tmp_path)

    def run_line(line):
        lines = []
        with caffe.glog.sent_to(lambda *logged: lines.append(logged)):
            run_program(ENGINE, *line.split())
        return "\n".join(message for severity, message in lines if severity == "W")

    return run_line


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@pytest.mark.parametrize("name", PROGRAMS.cases)
def test_output_matches_stock(name):
    assert_close(PROGRAMS.on_engine(name), PROGRAMS.stored(name))


def test_shuffling_keeps_each_image_with_its_label(run, tmp_path):
    for number in range(200):
        cv2.imwrite(f"{number}.png", np.full((1, 1), number, np.uint8))
    (tmp_path / "many").write_text("".join(f"{number}.png {number}\n" for number in range(200)))
    run("convert_imageset --shuffle --gray ./ many db")
    records = records_in(tmp_path / "db")
    labels = [int(fields["label"]) for fields in records.values()]
    assert labels != sorted(labels) == list(range(200))
    assert list(records) == [f"{place:08}_{label}.png" for place, label in enumerate(labels)]
    assert [fields["data"][0] for fields in records.values()] == labels


def test_a_path_in_any_encoding_is_read_and_is_the_key(run, tmp_path):
    name = "人脸.png".encode("gbk")
    os.rename(b"a.png", name)
    (tmp_path / "list").write_bytes(b"\xef\xbb\xbf" + name + b"\t4 \r\n")
    run("convert_imageset ./ list db")
    assert list(records_in(tmp_path / "db")) == [r"00000000_\xc8\xcb\xc1\xb3.png"]


@pytest.mark.parametrize(
    ("line", "warning"),
    [
        ("convert_imageset ./ list out", "1 of the 6 images were left out"),
        ("convert_imageset ./ bare out", "bare has no labels"),
        ("convert_imageset -resize_width 9 ./ list out", "Nothing is resized"),
        ("convert_imageset -encoded -gray ./ list out", "4 of the files do not have 1 channel"),
        ("extract_features weights net fc out 2 lmdb", "5 records, so the last 1 of the 6"),
    ],
)
def test_what_stock_passes_over_is_reported(run, line, warning):
    run("convert_imageset -backend leveldb ./ list db")
    assert warning in run(line)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("convert_imageset ./ list db", "db: it exists already"),
        ("convert_imageset -backend leveldb ./ list .", "it exists already"),
        ("convert_imageset ./ list no/out", "there is no folder"),
        ("convert_imageset ./ nothing out", "cannot read nothing"),
        ("convert_imageset . list out", "with a slash at its end"),
        ("convert_imageset ./ fractions out", "line 2: 'a.png 0.5' is not a path and a whole"),
        ("convert_imageset ./ a.png out", "a.png is not a list of images"),
        ("convert_imageset -check_size ./ turned out", r"is \(3, 5, 6\), but the first image"),
        ("convert_imageset -encode_type=txt ./ list out", "-encode_type is 'txt'"),
        ("compute_image_mean db out", r"00000001_turned.png of db: is \(3, 5, 6\)"),
        ("compute_image_mean db db/data.mdb", "would replace"),
        ("compute_image_mean -backend leveldb db out", "it is in the format of LMDB"),
        ("extract_features weights net fc,x out,./out 1 lmdb", "a database of its own"),
        ("extract_features weights net fc,x out,db 1 lmdb", "db: it exists already"),
        ("extract_features weights net fc out 1 lmdb", "backend: LMDB"),
        ("upgrade_net_proto_text solver v1", "solver"),
        ("upgrade_net_proto_binary list v1", "list is not a caffemodel"),
        ("convert_mnist_data digits.gz labels out", "Is it still gzipped"),
    ],
)
def test_a_mistake_is_named_and_changes_nothing(run, tmp_path, line, message):
    cv2.imwrite("turned.png", np.zeros((5, 6, 3), np.uint8))
    (tmp_path / "turned").write_text("a.png 0\nturned.png 1\n")
    (tmp_path / "fractions").write_text("a.png 1\na.png 0.5\n")
    (tmp_path / "digits.gz").write_bytes(gzip.compress((tmp_path / "digits").read_bytes()))
    run("convert_imageset ./ turned db")
    before = contents(tmp_path)
    with pytest.raises(caffe.CaffeError, match=message):
        run(line)
    assert contents(tmp_path) == before


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--grey", "unknown flag --grey"),
        ("--gray=maybe", "'maybe' is neither true nor false"),
        ("--resize_height", "--resize_height needs a value"),
        ("--flagfile=circle", "in a circle"),
    ],
)
def test_a_wrong_flag_gives_status_one(run, tmp_path, capsys, flags, message):
    (tmp_path / "circle").write_text("--flagfile=circle")
    with pytest.raises(SystemExit, match=r"^1$"):
        run(f"convert_imageset ./ list db {flags}")
    assert message in capsys.readouterr().err


def test_a_file_that_needs_no_upgrade_keeps_its_comments(run, tmp_path):
    (tmp_path / "new").write_text('name: "n"  # A comment.')
    assert "already in latest proto format" in run("upgrade_net_proto_text new new")
    assert "# A comment." in (tmp_path / "new").read_text()


def test_an_output_is_written_through_a_link_or_a_pipe(run, tmp_path):
    (tmp_path / "link").symlink_to("v0")
    run("upgrade_solver_proto_text solver link")
    assert 'type: "AdaDelta"' in (tmp_path / "v0").read_text()
    reading, writing = os.pipe()
    with open(reading) as pipe:
        with open(writing):
            run(f"upgrade_solver_proto_text solver /dev/fd/{writing}")
        assert pipe.read() == (tmp_path / "v0").read_text()


def test_the_mean_of_floats_is_summed_in_double_precision(run, tmp_path):
    with created("db", "lmdb") as put:
        for key, value in [(b"a", 2.0**24), (b"b", 1.0), (b"c", 1.0)]:
            put(key, caffe.io.array_to_datum(np.full((1, 1, 1), value)).SerializeToString())
    run("compute_image_mean db mean")
    assert caffe_pb2.BlobProto.FromString((tmp_path / "mean").read_bytes()).data == [5592406]


def test_cifar_batches_are_joined(run, tmp_path):
    names = [*(f"data_batch_{number}" for number in range(1, 6)), "test_batch"]
    for label, name in enumerate(names):
        (tmp_path / f"{name}.bin").write_bytes(bytes([label, *range(256)] + [9] * 2816))
    run("convert_cifar_data . . lmdb")
    train = records_in(tmp_path / "cifar10_train_lmdb")
    assert [fields["label"] for fields in train.values()] == [0, 1, 2, 3, 4]
    assert train["00004"]["data"][:256] == bytes(range(256))
    assert records_in(tmp_path / "cifar10_test_lmdb")["00000"]["label"] == 5


def test_an_installed_name_runs_its_program_without_pytorch(run, tmp_path):
    script = tmp_path / "convert_imageset"
    script.write_text(
        "import sys, caffe_launcher; caffe_launcher.program()\n"
        "import caffe.cli.programs.mean, caffe.cli.programs.upgrades\n"
        "sys.exit('torch' in sys.modules)"
    )
    subprocess.run([sys.executable, script, "./", "list", "db"], check=True)
    assert len(records_in(tmp_path / "db")) == 5


def test_a_net_is_drawn_for_one_phase(run, tmp_path):
    (tmp_path / "old").write_text(V1_NET.partition("\n")[2], encoding="utf-8")
    run("draw_net old picture.raw --rankdir TB --phase=TRAIN")
    graph = (tmp_path / "picture.raw").read_text()
    assert "rankdir=TB" in graph
    assert "(Data)" in graph
    assert "(InnerProduct)" not in graph
