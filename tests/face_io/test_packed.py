"""The readers of insightface's two kinds of file."""

import os
import pickle
import struct
import tracemalloc
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from face_io import limits
from face_io.errors import InputError
from face_io.packed.pair_file import read_packed_pairs
from face_io.packed.recordio import read_records, require_whole_end
from tests.support.packed_files import MAGIC, framed, payload, write_rec

IMAGES = [b"\xff\xd8\n'\\\x00\x80" + bytes([number % 20]) for number in range(26)]
SAME = [number % 3 == 0 for number in range(13)]


def read(tmp_path, content):
    (tmp_path / "a.bin").write_bytes(content)
    return read_packed_pairs(tmp_path / "a.bin")


def assert_as_written(packed):
    contents = list(packed.contents.values())
    assert len(contents) == 20
    assert [contents[index] for index in packed.members.ravel()] == IMAGES
    assert packed.same.tolist() == SAME
    assert packed.folds.tolist() == [0, 0, 1, 1, 2, 2, 3, 4, 5, 6, 7, 8, 9]  # As KFold has them.


def as_array(content):
    return np.frombuffer(content, np.uint8)


FORMS = {
    "bytes": (IMAGES, SAME),
    "text": [[image.decode("latin-1") for image in IMAGES], [int(same) for same in SAME]],
    "bytearrays": (tuple(map(bytearray, IMAGES)), np.array(SAME, ">i8")),
    "imencode's columns": ([as_array(one)[:, None].copy() for one in IMAGES], np.array(SAME)),
    "read-only arrays": (list(map(as_array, IMAGES)), list(np.array(SAME))),
    "an array of objects": (np.array(IMAGES, object), np.array(SAME, np.float32)[:, None]),
}


@pytest.mark.parametrize("protocol", range(6))
@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_python_3(tmp_path, form, protocol):
    assert_as_written(read(tmp_path, pickle.dumps(FORMS[form], protocol)))


def python_2_array(content):
    return (
        b"cnumpy.core.multiarray\n_reconstruct\ncnumpy\nndarray\nK\x00\x85U\x01b\x87R"
        b"(K\x01K\x08K\x01\x86cnumpy\ndtype\nU\x02u1K\x00K\x01\x87R"
        b"(K\x03U\x01|NNNJ\xff\xff\xff\xffJ\xff\xff\xff\xffK\x00tb\x89U\x08" + content + b"tb"
    )


@pytest.mark.parametrize(
    "stored",
    [
        lambda content: b"T" + struct.pack("<i", len(content)) + content,
        lambda content: b"S" + repr(content)[1:].encode() + b"\n",
        python_2_array,
    ],
)
def test_the_forms_of_python_2(tmp_path, stored):
    flags = b"".join(b"I01\n" if same else b"I00\n" for same in SAME)
    content = b"((" + b"".join(map(stored, IMAGES)) + b"l(" + flags + b"lt."
    assert pickle.loads(content, encoding="bytes")[1] == SAME
    assert_as_written(read(tmp_path, content))


@pytest.mark.parametrize("protocol", [0, 4])
def test_a_pickle_runs_nothing(tmp_path, protocol):
    class Maker:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "made"),)

    with pytest.raises(InputError, match=r"holds 'posix\.mkdir'"):
        read(tmp_path, pickle.dumps(([Maker()], [True]), protocol))
    assert not (tmp_path / "made").exists()


@pytest.mark.parametrize(
    ("held", "message"),
    [
        ({"images": IMAGES}, "holds a dict"),
        (IMAGES, "not of a list of images and a list of flags"),
        ((IMAGES[1:], SAME), "25 images for 13 pairs"),
        (([np.zeros((4, 4, 3), np.uint8)] * 26, SAME), "image 0 is not the content of a JPEG"),
        ((IMAGES, [*SAME[:-1], -1]), "the flag of pair 12"),
        ((IMAGES, [True] * 13), "needs both kinds"),
        ((IMAGES, np.array(["yes"] * 13)), "holds an array of 'U3'"),
    ],
)
def test_other_pickles_are_refused(tmp_path, held, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, pickle.dumps(held))


@pytest.mark.parametrize("content", [b"<html>Quota exceeded", b"PK\x03\x04\x14\0", MAGIC * 9])
def test_other_files_are_refused(tmp_path, content):
    with pytest.raises(InputError, match="is not a pickle"):
        read(tmp_path, content)


@pytest.mark.parametrize("protocol", [0, 2, 5])
def test_a_pickle_that_is_cut_off(tmp_path, protocol):
    whole = pickle.dumps(FORMS["imencode's columns"], protocol)
    for length in range(0, len(whole), 37):
        with pytest.raises(InputError, match="is cut off"):
            read(tmp_path, whole[:length])


@pytest.mark.parametrize(
    "content",
    [
        b"\x80\x05\x96" + struct.pack("<Q", 1 << 33) + b"few.",  # A bytearray of 8 GB.
        b"\x80\x02]r\xff\xff\xff\x7f.",  # A place far into the memo.
        b"\x80\x02cbuiltins\nbytearray\nJ\xff\xff\xff\x7f\x85R.",  # bytearray(2 ** 31)
        b"(L" + b"9" * 100_000 + b"\n.",
        pickle.dumps(([b"\xff\xd8" * 50_000] * 2000, [True] * 1000), 2),
    ],
    ids=range(5),
)
def test_hostile_sizes_take_no_memory(tmp_path, content):
    tracemalloc.start()
    try:
        with pytest.raises(InputError):
            read(tmp_path, content)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < 5 << 20


@pytest.mark.parametrize("limit", ["PICKLE_BYTES", "PICKLE_STEPS"])
def test_the_limits_of_a_pickle(tmp_path, monkeypatch, limit):
    monkeypatch.setattr(limits, limit, 30)
    with pytest.raises(InputError, match="over the limit"):
        read(tmp_path, pickle.dumps(FORMS["bytes"]))


@given(st.integers(0, 5), st.lists(st.tuples(st.integers(0, 400), st.integers(0, 255)), max_size=3))
@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_a_damaged_pickle_is_read_or_refused(tmp_path_factory, protocol, changes):
    content = bytearray(pickle.dumps(FORMS["read-only arrays"], protocol))
    for place, value in changes:
        content[place] = value
    with suppress(InputError):
        read(tmp_path_factory.getbasetemp(), content)


def test_records_with_the_magic_number_inside(tmp_path):
    contents = [b"abc", MAGIC, b"1234" + MAGIC * 2 + b"5", b"1" + MAGIC, b""]
    labels = [3, (4, 1), (5,), (6, 7, 8), 9]
    file = write_rec(tmp_path / "a.rec", zip(labels, range(10, 15), contents))
    require_whole_end(file)
    assert list(read_records(file)) == list(
        zip(range(5), range(10, 15), [(3,), (4, 1), (5,), (6, 7), (9,)], contents)
    )


def test_records_that_are_cut_off_anywhere(tmp_path):
    first = framed(payload(0, 0, b"abc"))
    second = framed(payload(1, 1, b"1234" + MAGIC + b"1" + MAGIC))
    file = tmp_path / "a.rec"
    for length in range(1, len(second)):
        file.write_bytes(first + second[:length])
        with pytest.raises(InputError, match="is cut off"):
            require_whole_end(file)
        with pytest.raises(InputError, match="is cut off"):
            list(read_records(file))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"PK\x03\x04", "does not start as a RecordIO file"),
        (framed(payload(0, 0)) + bytes(32), "damaged at byte 32"),
        (framed(b"some text, and not an image"), "record 0 is not a labelled image"),
    ],
)
def test_other_record_files_are_refused(tmp_path, content, message):
    (tmp_path / "a.rec").write_bytes(content)
    with pytest.raises(InputError, match=message):
        list(read_records(tmp_path / "a.rec"))
