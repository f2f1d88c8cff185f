"""What every job that resumes stands on: its log, its identity, and its claim on a name."""

import pickle
from dataclasses import dataclass
from pathlib import Path

import lmdb
import numpy as np
import pytest

from face_io import calls
from face_io.datasets import open_faces
from face_io.errors import InputError, OutputExists, OverlapError
from face_io.provenance.overlap import Overlap, Overlaps
from face_io.versions import read_versioned_json
from face_io.writing.append_log import CHECKSUMS, LINES, AppendLog
from face_io.writing.folder_files import ForeignFiles
from face_io.writing.job import Job
from face_io.writing.ledger import LEDGER, Entry, Ledger
from face_io.writing.output_folder import OutputFolder
from face_io.writing.ownership import check_free
from face_io.writing.shards import in_order, take_shard


@pytest.mark.parametrize("framing", [LINES, CHECKSUMS], ids=["lines", "checksums"])
def test_a_log_cut_at_any_byte_goes_on_from_its_whole_entries(tmp_path, framing):
    entries = [b"one", b"second"]
    first_end = len(framing.frame(entries[0]))
    content = b"".join(map(framing.frame, entries))
    for cut in range(len(content)):
        (tmp_path / "log").write_bytes(content[:cut])
        log = AppendLog(tmp_path / "log", framing)
        whole = entries[:1] if cut >= first_end else []
        assert list(log) == whole
        log.append(b"next")
        log.close()
        assert list(log) == [*whole, b"next"]


@pytest.mark.parametrize("tail", [bytes(40), b"\xff" * 40, CHECKSUMS.frame(b"two")[:-1] + b"x"])
def test_what_a_power_cut_leaves_is_no_entry(tmp_path, tail):
    (tmp_path / "log").write_bytes(CHECKSUMS.frame(b"one") + tail)
    assert list(AppendLog(tmp_path / "log", CHECKSUMS)) == [b"one"]


def test_a_ledger_keeps_each_names_last_line_and_skips_damaged_ones(tmp_path):
    lines = ['["a","1","x",null]', "\0\0", '["b","2","y",[3]]', '["a","4","z",null]', '["c","5"']
    (tmp_path / LEDGER).write_text("\n".join(lines))
    ledger = Ledger(tmp_path)
    assert ledger.entries == {"a": Entry("4", "z"), "b": Entry("2", "y", [3])}
    ledger.rewrite()
    assert (tmp_path / LEDGER).read_text().split() == [lines[3], lines[2]]


@dataclass
class Settings:
    size: object
    root: object


def test_a_job_is_the_same_however_its_settings_are_spelled(tmp_path):
    def key(settings):
        return Job(settings, tmp_path, []).key

    assert key(Settings((56, 48), Path("a"))) == key(Settings([np.int64(56), 48], "a"))
    assert key(Settings((56, 48), "a")) != key(Settings((56, 47), "a"))
    assert key({"a": 1, "b": 2}) == key({"b": 2, "a": 1}) != key({"a": 2, "b": 1})


def test_shards_cover_the_job_and_come_back_in_order():
    paths = [f"{number}.jpg" for number in range(25)]
    shards = {Path(str(number)): take_shard(paths, (number, 11)) for number in range(11, 0, -1)}
    tags = {name: tag for name, (_, tag) in shards.items()}
    assert [path for name in in_order(tags) for path in shards[name][0]] == paths
    tags[Path("1")] = take_shard(paths[1:], (1, 11))[1]
    with pytest.raises(InputError, match="of different images"):
        in_order(tags)


@pytest.mark.parametrize(
    ("in_python", "force", "allow"),
    [(True, "force=True", "allow_overlap=True"), (False, "--force", "--allow-overlap")],
)
def test_refusals_have_their_kind_and_the_callers_spelling(tmp_path, in_python, force, allow):
    (tmp_path / "file").touch()
    with OutputFolder(tmp_path / "out", [], False, "tool", size=1) as folder:
        folder.finish()
    with calls.entered(in_python, shows_progress=False):
        with pytest.raises(OutputExists, match=f"replace it with {force}"):
            check_free(tmp_path / "file", force=False)
        with pytest.raises(OutputExists, match=f"other settings .* replace it with {force}"):
            OutputFolder(tmp_path / "out", [], False, "tool", size=2).__enter__()
        with pytest.raises(OverlapError, match=f"go on with {allow}"):
            Overlaps().add(Overlap("test", "train", ["a.jpg"], 1))


def test_foreign_files_keep_their_names_through_pickling():
    error = pickle.loads(pickle.dumps(ForeignFiles("out holds others", ["a.jpg"])))
    assert (str(error), error.names) == ("out holds others", ["a.jpg"])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("{", "is damaged .* Delete it"),
        ("[1]", "is damaged .* Delete it"),
        ('{"format_version": 3}', r"from a newer facecaffe\. Upgrade to read it\.$"),
    ],
)
def test_only_a_damaged_record_is_to_be_deleted(tmp_path, text, message):
    (tmp_path / "record").write_text(text)
    with pytest.raises(InputError, match=message):
        read_versioned_json(tmp_path / "record", 2)


def test_an_lmdb_closes_with_its_last_reader(small_lmdbs, tmp_path):
    (tmp_path / "data.mdb").write_bytes((small_lmdbs[0] / "data.mdb").read_bytes())
    first = open_faces(tmp_path)
    second = pickle.loads(pickle.dumps(first))
    assert np.array_equal(first.image(3), second.image(3))
    count = len(first)
    del first, second
    with lmdb.open(str(tmp_path), readonly=True, lock=False) as database:
        assert database.stat()["entries"] == count
