"""Kills at seeded random moments, and writes that fail as on a full disk."""

import os
import random
import resource
import signal
import time
from contextlib import suppress
from pathlib import Path

import h5py
import lmdb
import numpy as np
import pytest

import caffe
from face_io.errors import InputError
from face_io.writing.job import Job
from face_io.writing.ownership import Layout
from face_io.writing.staging import staged
from facecaffe.training.tailoring import Request, write_recipe
from tests.support.caffes import CHECKOUT
from tests.support.checks import assert_close, assert_refused, saved_weights


def content(path):
    """What a finished output holds."""
    if path.is_file():
        with h5py.File(path) as file:
            return {name: file[name][()].tolist() for name in file}
    files = {str(f.relative_to(path)): f.read_bytes() for f in path.rglob("[!.]*") if f.is_file()}
    if files.pop("data.mdb", None):
        with lmdb.open(str(path), readonly=True, lock=False) as db, db.begin() as reading:
            files.update((key, hash(value)) for key, value in reading.cursor())
    return files


def size_of(folder):
    total = 0
    for place, _, names in os.walk(folder):
        for name in names:
            with suppress(FileNotFoundError):
                total += os.path.getsize(os.path.join(place, name))
    return total


def descendants(process):
    found = []
    for file in Path(f"/proc/{process}/task").glob("*/children"):
        with suppress(OSError):
            found += [n for child in file.read_text().split() for n in [child, *descendants(child)]]
    return found


def is_running(process):
    with suppress(OSError):
        return Path(f"/proc/{process}/stat").read_text().rpartition(") ")[2][0] not in "ZX"
    return False


def kill_after_writing(process, folder, size):
    """Returns how many workers it had, all of which must then end."""
    deadline, goal = time.monotonic() + 120, size_of(folder) + size
    while size_of(folder) < goal:
        assert process.poll() is None, process.communicate()
        assert time.monotonic() < deadline
        time.sleep(0.002)
    workers = descendants(process.pid)
    process.kill()
    assert process.wait() == -9
    while any(map(is_running, workers)):
        assert time.monotonic() < deadline, "a worker stayed behind"
        time.sleep(0.01)
    process.communicate()
    return len(workers)


def limited(size):
    return {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))}


@pytest.fixture(scope="module")
def many(faces, tmp_path_factory):
    """1,440 links to the faces and their landmarks, and one broken image."""
    folder = tmp_path_factory.mktemp("many")
    header, *rows = (faces / "labels.csv").read_text().splitlines()
    for copy in range(20):
        for person in faces.glob("synthetic*"):
            (folder / "faces").mkdir(exist_ok=True)
            (folder / f"faces/{copy}{person.name}").symlink_to(person)
    (folder / "marks.csv").write_text(
        "\n".join([header, *(f"{n}{row}" for n in range(20) for row in rows)])
    )
    (folder / "faces/0broken").mkdir()
    (folder / "faces/0broken/1.jpg").write_text("no image")
    write_recipe(Request("softmax", faces, folder, "small"))
    solver = caffe.get_solver(folder / "solver.prototxt")
    solver.step(1)
    solver.net.save(folder / "w.caffemodel")
    return folder


def command(tool, many, out):
    model = ["--model", many / "deploy.prototxt", "--weights", many / "w.caffemodel"]
    flags = {
        "build_lmdb": [many / "faces", out, "--resize", "224x192"],
        "build_h5": [many / "faces", out],
        "align_faces": [many / "faces", out, "--landmarks", many / "marks.csv"],
        "extract_features": [*model, "--images", many / "faces", "--out", out, "--workers", 2],
    }
    return ["python", CHECKOUT / f"tools/{tool}.py", *flags[tool]]


@pytest.mark.parametrize(
    ("tool", "flags"),
    [
        ("build_lmdb", []),
        ("align_faces", []),
        ("extract_features", []),
        ("extract_features", ["--runtime", "pycaffe"]),
    ],
)
def test_a_killed_job_resumes_to_the_same_result(engine, many, tmp_path, tool, flags):
    straight, out = tmp_path / "straight/out", tmp_path / "killed/out"
    engine.run(*command(tool, many, straight), *flags)
    size, moments = size_of(straight.parent), random.Random(0)
    for _ in range(2):
        process = engine.start(*command(tool, many, out), *flags)
        workers = kill_after_writing(process, out.parent, size * moments.uniform(0.1, 0.3))
        assert workers == (2 if "pycaffe" in flags else 0)
        if tool == "align_faces":
            assert_refused(
                engine.tool("build_lmdb", out, tmp_path / "db", check=False), "did not finish"
            )
        else:
            assert not out.exists()
    assert "done by an earlier run" in engine.run(*command(tool, many, out), *flags).stdout
    assert content(out) == content(straight)
    assert not list(out.parent.rglob("*.partial"))


@pytest.mark.parametrize("tool", ["build_lmdb", "build_h5", "extract_features"])
def test_earlier_output_survives_a_kill_and_a_full_disk(engine, many, tmp_path, tool):
    words, out = [*command(tool, many, tmp_path / "out"), "--force"], tmp_path / "out"
    engine.run(*words)
    earlier, size = content(out), size_of(tmp_path)
    kill_after_writing(engine.start(*words), tmp_path, size / 10)
    full = engine.start(*words, **limited(size // 2))
    message = full.communicate()[1]
    assert full.returncode == 1
    assert f"cannot write {out}" in message
    assert "Traceback" not in message
    assert content(out) == earlier


@pytest.mark.parametrize(
    ("tool", "number"),
    [
        ("build_lmdb", signal.SIGHUP),
        ("build_h5", signal.SIGTERM),
        ("align_faces", signal.SIGTERM),
        ("extract_features", signal.SIGTERM),
    ],
)
def test_a_signal_to_the_whole_job_ends_it_cleanly(engine, many, tmp_path, tool, number):
    straight, out = tmp_path / "straight/out", tmp_path / "stopped/out"
    engine.run(*command(tool, many, straight))
    process = engine.start(*command(tool, many, out), start_new_session=True)
    while size_of(out.parent) < size_of(straight.parent) / 4:
        assert process.poll() is None
        time.sleep(0.002)
    os.killpg(process.pid, number)
    assert process.communicate()[1] == f"{tool}.py: stopped by {number.name}\n"
    assert process.returncode == 128 + number
    assert not list(out.parent.rglob("*.lock"))
    assert "done by an earlier run" in engine.run(*command(tool, many, out)).stdout
    assert content(out) == content(straight)


def test_alignment_stops_on_a_full_disk_and_resumes(engine, many, tmp_path):
    full = engine.start(*command("align_faces", many, tmp_path / "out"), **limited(60_000))
    assert "File too large" in full.communicate()[1]
    assert_refused(engine.tool("make_list", tmp_path / "out", check=False), "did not finish")
    for name in "out", "straight":
        engine.run(*command("align_faces", many, tmp_path / name))
    assert content(tmp_path / "out") == content(tmp_path / "straight")


def test_killed_training_keeps_whole_snapshots_and_resumes_exactly(engine, small_lmdbs, tmp_path):
    write_recipe(Request("center", small_lmdbs[0], tmp_path, "small", max_iter=40, batch_size=4))
    solver, final = tmp_path / "solver.prototxt", tmp_path / "snapshot_iter_40.caffemodel"
    solver.write_text(solver.read_text().replace("snapshot: 100", "snapshot: 2"))
    words, moments = ["caffe", "train", "-solver", solver, "-minloglevel", 1], random.Random(0)
    engine.run(*words)
    expected, size = saved_weights(final), size_of(tmp_path)
    for file in tmp_path.glob("snapshot_iter*"):
        file.unlink()

    def resuming():
        states = sorted(tmp_path.glob("*.solverstate"), key=lambda p: int(p.stem.split("_")[2]))
        return [*words, "-snapshot", states[-1]] if states else words

    for _ in range(2):
        assert kill_after_writing(
            engine.start(*resuming()), tmp_path, size * moments.uniform(0.1, 0.3)
        )
        layers = {len(saved_weights(file)) for file in tmp_path.glob("*.caffemodel")}
        assert layers == {len(expected)}
    before = {
        file: file.read_bytes()
        for state in tmp_path.glob("*.solverstate")  # Weights that lack theirs move aside.
        for file in (state, state.with_suffix(".caffemodel"))
    }
    assert before
    full = engine.start(*resuming(), **limited(1_000_000))
    assert "cannot write" in full.communicate()[1]
    assert {file: file.read_bytes() for file in before} == before
    engine.run(*resuming())
    assert_close(saved_weights(final), expected, 0)


def test_a_job_starts_afresh_when_its_input_has_changed(tmp_path):
    def attempt(settings):
        with suppress(KeyboardInterrupt), staged(
            tmp_path / "out", False, job=Job(settings, tmp_path, ["in"])
        ) as new:
            found = new.exists()
            new.touch()
            raise KeyboardInterrupt
        return found

    (tmp_path / "in").touch()
    assert [attempt(1), attempt(1), attempt(2), attempt(2)] == [False, True, False, True]
    time.sleep(0.02)
    (tmp_path / "in").write_text("changed")
    assert not attempt(2)


def test_one_output_has_one_writer_and_a_kill_between_renames_loses_nothing(tmp_path):
    (tmp_path / ".db.partial/work/old").mkdir(parents=True)
    (tmp_path / ".db.partial/work/old/data").write_text("earlier")
    with pytest.raises(InputError, match="being written already"), staged(
        tmp_path / "db", True
    ), staged(tmp_path / "db", True, Layout(inside=["data"])):
        pass
    assert (tmp_path / "db/data").read_text() == "earlier"


@pytest.mark.parametrize("tool", ["align_faces", "extract_features"])
def test_shards_merge_into_the_whole(engine, many, tmp_path, tool):
    engine.run(*command(tool, many, tmp_path / "whole"))
    shards = [tmp_path / str(number) for number in (2, 1)]
    for shard in shards:
        engine.run(*command(tool, many, shard), "--shard", f"{shard.name}/2")
    out = ["--out", tmp_path / "merged"]
    assert_refused(
        engine.tool("merge_shards", shards[0], *out, check=False), "each of the 2 shards once"
    )
    engine.tool("merge_shards", *shards, *out)
    merged, whole = (content(tmp_path / name) for name in ("merged", "whole"))
    if tool == "align_faces":
        del merged["made-by.json"], whole["made-by.json"]
        assert merged == whole
    else:
        assert merged.pop("paths") == whole.pop("paths")
        assert_close(*({k: np.array(v) for k, v in one.items()} for one in (merged, whole)), 1e-5)
        done = engine.tool(
            "fit_scorer", "--features", shards[0], "--out", tmp_path / "s", check=False
        )
        assert_refused(done, "is one shard")
