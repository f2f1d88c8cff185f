import gc
import os
import sys
import tempfile

import numpy as np
import plyvel
import pytest

import caffe
from caffe.formats.databases import reading
from caffe.formats.databases.stream import Records
from tests.engine.layer_cases import layer
from tests.support import pycaffe


@pytest.fixture
def database(tmp_path):
    """Seven records, labelled 0 to 6. As Caffe's programs leave it, the last are in the log."""
    folder = tmp_path / "db"
    for labels in range(4), range(4, 7):
        with plyvel.DB(str(folder), create_if_missing=True) as opened:
            for label in labels:
                datum = caffe.io.array_to_datum(np.zeros((1, 1, 1), np.uint8), label)
                opened.put(b"%d" % label, datum.SerializeToString())
    return folder


def data(folder):
    return layer("Data", f'data_param {{ source: "{folder}" batch_size: 4 }}', "", "data label")


def test_two_nets_read_at_once_and_leave_no_trace(database, tmp_path, monkeypatch):
    # A writer that is stopped leaves unfinished tables, under the numbers that are next in turn.
    for number in range(7, 12):
        (database / f"{number:06}.ldb").write_text("unfinished")
    before = {file: file.read_bytes() for file in database.iterdir()}
    scratch = tempfile.mkdtemp(dir=tmp_path)
    monkeypatch.setenv("TMPDIR", scratch)
    nets = [pycaffe.make_net(data(database), phase) for phase in (caffe.TRAIN, caffe.TEST)]
    for labels in [0, 1, 2, 3], [4, 5, 6, 0]:
        assert [net.forward()["label"].tolist() for net in nets] == [labels, labels]
    assert len(os.listdir(scratch)) == 2
    for net in nets:
        net.layers[0]._next.result()
    del nets, net
    gc.collect()
    assert os.listdir(scratch) == []
    assert {file: file.read_bytes() for file in database.iterdir()} == before


@pytest.mark.parametrize(("start", "keys"), [(5, b"56"), (7, b"0123456"), (7 * 1000 + 6, b"6")])
def test_reading_starts_anywhere(database, start, keys):
    with reading.opened(str(database), "leveldb") as scan:
        assert b"".join(key for key, _ in scan(start)) == keys


def test_a_writer_and_a_reader_keep_each_other_out(database):
    with plyvel.DB(str(database)), pytest.raises(caffe.CaffeError, match="has it open"):
        pycaffe.make_net(data(database))
    records = Records(str(database), "leveldb", 0)
    records.take()
    with pytest.raises(plyvel.IOError, match="lock"):
        plyvel.DB(str(database))


def test_a_damaged_table_is_an_error(database):
    (table,) = database.glob("*.ldb")
    table.write_bytes(b"?" + table.read_bytes()[1:])
    with pytest.raises(caffe.CaffeError, match=r"cannot read the LevelDB .*Corruption"):
        pycaffe.batches(data(database), 2)


def test_the_missing_library_is_named(database, monkeypatch):
    monkeypatch.setitem(sys.modules, "plyvel", None)
    advice = r'pip install "facecaffe\[leveldb\]"'
    with pytest.raises(OSError, match=advice), reading.opened(str(database), "leveldb"):
        pass
