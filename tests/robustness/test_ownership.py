"""What a tool may replace, and what a rerun makes of changed inputs."""

import errno
import fcntl
import os
import shutil
import subprocess
import sys
from pathlib import Path

import h5py
import pytest

import facecaffe
from data_prep.alignment.aligner import Aligner
from data_prep.alignment.job import align_tree
from data_prep.cropping import crop_patches
from data_prep.offline_jitter import jitter_faces
from face_io.datasets import open_faces
from face_io.errors import InputError
from face_io.features import read_features
from face_io.placing.jitter import Jitter
from face_io.writing.output_folder import OutputFolder
from face_io.writing.staging import staged
from facecaffe.training.tailoring import Request, write_recipe
from facecaffe_files.locks import BeingWritten, sole_writer
from tests.support.checks import assert_refused

FIRST, SECOND = (f"synthetic0000/synthetic0000_000{n}.png" for n in (1, 2))


def align(root, out, force=False):
    return align_tree(Aligner(), root, out, root / "labels.csv", force=force)


def crop(root, out, force=False):
    return crop_patches("nose-3", root, out, force=force)


def jitter(root, out, force=False):
    return jitter_faces(root, out, (8, 8), Jitter(0.03, 3), force=force)


def files(folder):
    found = (file for file in folder.rglob("[!.]*") if file.name != "made-by.json")
    return {str(f.relative_to(folder)): f.is_file() and f.read_bytes() for f in found}


@pytest.fixture
def root(faces, tmp_path):
    return Path(shutil.copytree(faces, tmp_path / "photos"))


@pytest.mark.parametrize("job", [align, crop, jitter])
def test_a_rerun_gives_what_a_fresh_run_would(job, root, tmp_path):
    out = tmp_path / "out"
    job(root, out)
    untouched = out / "synthetic0009/synthetic0009_0001.png"
    written = untouched.stat().st_mtime_ns

    (root / FIRST).rename(tmp_path / "swap")  # A rename keeps each file's time.
    (root / SECOND).rename(root / FIRST)
    (tmp_path / "swap").rename(root / SECOND)
    (root / "synthetic0001/synthetic0001_0001.png").unlink()
    (root / "synthetic0002/synthetic0002_0001.png").write_text("no longer an image")
    (root / "synthetic0011").rename(root / "synthetic0012")
    marks = (root / "labels.csv").read_text().splitlines()
    marks[20] = marks[20].rpartition(",")[0] + ",90"
    (root / "labels.csv").write_text("\n".join(marks).replace("synthetic0011/", "synthetic0012/"))

    job(root, out)
    job(root, tmp_path / "fresh")
    assert files(out) == files(tmp_path / "fresh")
    assert untouched.stat().st_mtime_ns == written


@pytest.mark.parametrize("job", [align, crop, jitter])
@pytest.mark.parametrize("name", [FIRST, "synthetic0000/added.png"])
def test_a_photo_put_among_the_faces_is_never_lost(job, name, root, tmp_path):
    out = tmp_path / "out"
    job(root, out)
    shutil.copy(root / SECOND, out / name)
    before = files(out)
    with pytest.raises(InputError, match=name):
        job(root, out, force=True)
    job(root, out)
    assert files(out) == before

    shutil.copy(root / "synthetic0005/synthetic0005_0001.png", root / name)
    with pytest.raises(InputError, match=name):
        job(root, out)
    assert files(out)[name] == before[name]


def test_a_trial_on_a_short_list_does_not_empty_the_folder(faces, tmp_path):
    align(faces, tmp_path / "out")
    (tmp_path / "short").write_text(FIRST)
    with pytest.raises(InputError, match="no longer has 71 of the 72"):
        align_tree(Aligner(), faces, tmp_path / "out", faces / "labels.csv", tmp_path / "short")
    assert len(open_faces(tmp_path / "out")) == 72


def test_an_input_linked_into_the_output_folder_is_refused(root, tmp_path):
    jitter(root, tmp_path / "out")
    (root / "linked").symlink_to(tmp_path / "out/synthetic0000")
    with pytest.raises(InputError, match="overlap"):
        jitter(root, tmp_path / "out", force=True)
    assert (root / "linked/synthetic0000_0001.png").exists()


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("set.txt", lambda f, at: facecaffe.build_h5(f, at / "set", force=True)),
        ("db/names.txt", lambda f, at: facecaffe.build_lmdb(f, at / "db", force=True)),
        ("all.names.txt", lambda f, at: facecaffe.make_list([f], out=at / "all", force=True)),
        (
            "part2.txt",
            lambda f, at: facecaffe.balance_list(
                f, at / "part.txt", balance=[2], lists=2, force=True
            ),
        ),
    ],
)
def test_force_reaches_only_the_named_file_and_recorded_ones(faces, tmp_path, name, write):
    own = tmp_path / name
    own.parent.mkdir(exist_ok=True)
    for _ in ("before any run", "after a run"):
        own.write_text("mine")
        with pytest.raises(InputError, match=own.name):
            write(faces, tmp_path)
        assert own.read_text() == "mine"
        own.unlink()
        write(faces, tmp_path)
        write(faces, tmp_path)


def test_edited_and_foreign_prototxts_are_not_lost(small_lmdbs, tmp_path):
    request = Request("softmax", small_lmdbs[0], tmp_path, "small", force=True)
    (tmp_path / "solver.prototxt").write_text("# mine")
    with pytest.raises(InputError, match=r"solver\.prototxt"):
        write_recipe(request)
    (tmp_path / "solver.prototxt").unlink()
    write_recipe(request)
    assert not write_recipe(request).kept
    (tmp_path / "solver.prototxt").write_text("# edited")
    assert write_recipe(request).kept
    assert (tmp_path / "solver.prototxt.kept1").read_text() == "# edited"
    assert "base_lr" in (tmp_path / "solver.prototxt").read_text()


def test_no_output_is_an_input_under_any_name(engine, root, tmp_path):
    listed = tmp_path / "all.txt"
    facecaffe.make_list([root], out=listed)
    (tmp_path / "soft").symlink_to(listed)
    os.link(listed, tmp_path / "hard")
    before = files(tmp_path)
    for words in [
        ["balance_list", listed, tmp_path / "soft", "--balance", 2],
        ["make_pairs", tmp_path / "soft", tmp_path / "hard"],
        ["make_pairs", listed, tmp_path / "all.txt.names.txt"],
        ["contact_sheet", root, root / FIRST],
    ]:
        assert_refused(engine.tool(*words, "--force", check=False), "also reads it")
    done = engine.tool("split_list", listed, tmp_path / "a", tmp_path / "x/../a", check=False)
    assert_refused(done, "a name of its own")
    assert files(tmp_path) == before


def test_a_folder_has_one_writer(faces, tmp_path):
    with OutputFolder(tmp_path / "out", [faces], False, "crop_patches"):
        for force in (False, True):
            with pytest.raises(InputError, match="being written already"):
                crop(faces, tmp_path / "out", force)


def test_without_flock_there_is_still_one_writer(faces, tmp_path, monkeypatch):
    def no_flock(*_):
        raise OSError(errno.ENOSYS, "Function not implemented")

    monkeypatch.setattr(fcntl, "flock", no_flock)
    with sole_writer(tmp_path / "db"):
        signed = (tmp_path / ".db.lock").read_text()
        with pytest.raises(BeingWritten, match=f"process {os.getpid()}"), sole_writer(
            tmp_path / "db"
        ):
            pass
    ended = subprocess.Popen([sys.executable, "-c", ""])
    ended.wait()
    (tmp_path / ".db.lock").write_text(signed.replace(str(os.getpid()), str(ended.pid), 1))
    facecaffe.build_lmdb(faces, tmp_path / "db")
    assert len(open_faces(tmp_path / "db")) == 72
    assert os.listdir(tmp_path) == ["db"]


def test_no_file_is_open_in_a_folder_that_is_deleted(tmp_path, monkeypatch):
    """NFS and FUSE refuse that."""
    deleted = []

    def strict(folder, **options):
        opened = [os.path.realpath(link) for link in Path("/proc/self/fd").iterdir()]
        assert not [file for file in opened if file.startswith(f"{folder}/")]
        deleted.append(folder)
        plain(folder, **options)

    plain = shutil.rmtree
    monkeypatch.setattr(shutil, "rmtree", strict)
    with staged(tmp_path / "out", False) as new:
        new.write_text("whole")
    assert deleted
    assert os.listdir(tmp_path) == ["out"]


def test_an_h5_file_that_is_being_written_is_not_called_damaged(tmp_path):
    h5py.File(tmp_path / "f.h5", "w").close()
    with open(tmp_path / "f.h5") as held:
        fcntl.flock(held, fcntl.LOCK_EX)  # As HDF5 does for a writer.
        with pytest.raises(InputError, match="open for writing in another program"):
            read_features(tmp_path / "f.h5")


def test_a_large_summary_is_still_known_as_ours(tmp_path):
    for _ in range(2):
        with OutputFolder(tmp_path / "out", [], False, "align_faces") as folder:
            folder.keep(())
            assert not (tmp_path / "out/table").exists()
            folder.write("table", bytes(70 << 20))


def test_after_a_kill_expected_files_are_not_deleted(tmp_path):
    out = tmp_path / "out"
    with OutputFolder(out, [], True, "demo") as folder, folder.expecting("snapshot*"):
        killed = shutil.copytree(out, tmp_path / "killed")
    (killed / "snapshot_of_the_user").write_text("trained later")
    with pytest.raises(InputError, match="snapshot_of_the_user"), OutputFolder(
        killed, [], True, "demo"
    ):
        pass


def test_a_working_folder_need_not_be_utf8(engine, faces, tmp_path):
    odd = tmp_path / os.fsdecode(b"caf\xe9")
    odd.mkdir()
    engine.tool("build_lmdb", faces, "db", "--resize", "28x24", cwd=odd)
    engine.tool("make_prototxt", "softmax", "--data", "db", "--out", "p", "--net", "small", cwd=odd)
    words = ["softmax", "--data", odd / "db", "--out", odd / "q", "--net", "small"]
    assert_refused(engine.tool("make_prototxt", *words, check=False), "Rename")


def test_two_outputs_cannot_need_one_name(engine, faces, tmp_path):
    done = engine.tool("build_h5", faces, "h.h5", "--val", "h.h5.txt", cwd=tmp_path, check=False)
    assert_refused(done, "need the name h.h5.txt")
    assert not list(tmp_path.iterdir())
