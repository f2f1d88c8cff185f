"""A run's record and its events for TensorBoard, through kills, resumes and later runs."""

import json
import struct

import pytest
from google.protobuf import empty_pb2, text_format, unknown_fields

import caffe
import facecaffe
from facecaffe_files import run_record
from facecaffe_files.event_files import crc32c
from facecaffe_files.marks import source_mark
from facecaffe_files.rates import rate_at
from tests.support.tiny_training import contents, tiny_solver

CHECKED = "test_iter: 1 test_interval: 2 snapshot: 2"


def entries(folder, kind):
    return run_record.of_kind(run_record.read(folder / "s_record.jsonl"), kind)


def curve(folder, name="loss"):
    return [(entry["step"], entry[name]) for entry in entries(folder, "steps")]


def stop_at(step):
    return lambda now: now.step == step and now.stop()


def fields_of(message):
    """Protobuf's own reading of a message without its schema: the values of each field."""
    fields = {}
    for field in unknown_fields.UnknownFieldSet(empty_pb2.Empty.FromString(message)):
        fields.setdefault(field.field_number, []).append(field.data)
    return fields


def scalars_in(file):
    """The steps and values of each tag in an event file, whose checksums must be right."""
    content = file.read_bytes()
    scalars = {}
    while content:
        [length] = struct.unpack_from("<Q", content)
        event = content[12 : 12 + length]
        for part, stored in [(content[:8], content[8:12]), (event, content[12 + length :][:4])]:
            rotated = (int.from_bytes(stored, "little") - 0xA282EAD8) % 2**32
            assert (rotated << 15 | rotated >> 17) % 2**32 == crc32c(part)
        content = content[16 + length :]
        fields = fields_of(event)
        for value in map(fields_of, fields_of(fields.get(5, [b""])[0]).get(1, [])):
            [number] = struct.unpack("<f", struct.pack("<I", value[2][0]))
            scalars.setdefault(value[1][0].decode(), []).append((fields[2][0], number))
    return scalars


def test_the_checksum_is_castagnolis():
    assert crc32c(b"123456789") == 0xE3069283
    assert crc32c(bytes(32)) == 0x8A9136AA  # RFC 3720, B.4


def test_all_trainers_keep_the_same_history(engine, stock, tmp_path):
    solvers = {name: tiny_solver(tmp_path / name, CHECKED) for name in ("ours", "caffe", "stock")}
    run = facecaffe.train(solvers["ours"])
    engine.run("caffe", "train", "-solver", solvers["caffe"])
    stock.tool("train", "--solver", solvers["stock"])
    for name in solvers:
        folder = tmp_path / name
        [start] = entries(folder, "start")
        assert start["settings"]["solver"]["base_lr"] == 0.1
        assert start["settings"]["net"]["layer"][1]["inner_product_param"] == {"num_output": 3}
        assert ("torch" in start["settings"]["versions"]) == (name != "stock")
        assert [loss for _, loss in curve(folder)] == pytest.approx(run.losses, rel=1e-5)
        assert curve(folder, "rate") == [(step, 0.1) for step in range(1, 7)]
        checks = entries(folder, "check")
        assert [check["step"] for check in checks] == [0, 2, 4, 6]
        # The data is constant, so a check's loss is that of the following step.
        checked = [check["figures"]["loss"] for check in checks[:3]]
        assert checked == pytest.approx(run.losses[::2], rel=1e-5)
        assert [end["reason"] for end in entries(folder, "end")] == ["max_iter"]

        [events] = (folder / "s_tensorboard").iterdir()
        scalars = scalars_in(events)
        assert dict(scalars["train/loss"]) == pytest.approx(dict(curve(folder)))
        assert [step for step, _ in scalars["test net/loss"]] == [0, 2, 4, 6]


def test_a_script_keeps_no_record(tmp_path):
    caffe.get_solver(tiny_solver(tmp_path)).solve()
    assert len(list(tmp_path.glob("s_*"))) == 2


@pytest.mark.parametrize(
    "policy",
    [
        '"step" stepsize: 2 gamma: 0.5',
        '"multistep" stepvalue: 1 stepvalue: 4 gamma: 0.5',
        '"exp" gamma: 0.9',
        '"inv" gamma: 0.1 power: 0.75',
        '"poly" power: 2',
        '"sigmoid" gamma: -1 stepsize: 3',
    ],
)
def test_the_rate_is_the_one_that_the_solver_uses(tmp_path, policy):
    path = tiny_solver(tmp_path)
    path.write_text(path.read_text().replace('"fixed"', policy))
    param = text_format.Parse(path.read_text(), caffe.proto.caffe_pb2.SolverParameter())
    solver = caffe.get_solver(path)
    for iteration in range(6):
        assert rate_at(param, iteration) == pytest.approx(solver.lr)
        solver.step(1)


def test_an_entry_has_the_mean_loss_of_its_steps(tmp_path):
    run = facecaffe.train(tiny_solver(tmp_path, steps=1000), callback=stop_at(12))
    means = {5: run.losses[:5].mean(), 10: run.losses[5:10].mean(), 12: run.losses[10:].mean()}
    assert dict(curve(tmp_path)) == pytest.approx(means)


def test_after_a_kill_no_step_is_there_twice(tmp_path):
    solver = tiny_solver(tmp_path, CHECKED)
    facecaffe.train(solver)
    straight = curve(tmp_path)
    # As if it was killed in step 6, while writing.
    for file in tmp_path.glob("s_iter_6*"):
        file.unlink()
    record = tmp_path / "s_record.jsonl"
    record.write_bytes(record.read_bytes()[:-20])
    assert entries(tmp_path, "end") == []

    assert len(facecaffe.train(solver, resume=True).losses) == 2
    assert curve(tmp_path) == straight
    assert [check["step"] for check in entries(tmp_path, "check")] == [0, 2, 4, 6]
    assert [start["step"] for start in entries(tmp_path, "start")] == [0, 4]
    seconds = [entry["seconds"] for entry in run_record.read(record)]
    assert seconds == sorted(seconds)
    _, events = sorted((tmp_path / "s_tensorboard").iterdir())
    assert [step for step, _ in scalars_in(events)["train/loss"]] == [1, 2, 3, 4, 5, 6]
    assert not list(tmp_path.glob("earlier*"))


def test_each_branch_of_a_run_has_its_own_whole_history(engine, tmp_path):
    facecaffe.train(tiny_solver(tmp_path, CHECKED))
    first = curve(tmp_path)
    slower = tiny_solver(tmp_path, CHECKED, rate=0.01)
    engine.run("caffe", "train", "-solver", slower, "-snapshot", tmp_path / "s_iter_2.solverstate")
    assert curve(tmp_path / "earlier-run-1") == first
    assert len(list((tmp_path / "earlier-run-1/s_tensorboard").iterdir())) == 1
    assert [rate for _, rate in curve(tmp_path, "rate")] == [0.1] * 2 + [0.01] * 4
    assert "resumed at step 2" in facecaffe.compare_runs(tmp_path).notes[0]

    second = curve(tmp_path)
    state = tmp_path / "earlier-run-1/s_iter_4.solverstate"
    facecaffe.train(tiny_solver(tmp_path, CHECKED), snapshot=state)
    assert curve(tmp_path) == first
    assert curve(tmp_path / "earlier-run-2") == second


@pytest.mark.parametrize("text", ["my own notes\n", '{"format_version": 2}\n'])
def test_a_record_that_cannot_be_read_is_kept_and_stops_no_run(tmp_path, text):
    solver = tiny_solver(tmp_path)
    facecaffe.train(solver, callback=stop_at(3))
    (tmp_path / "s_record.jsonl").write_text(text)
    run = facecaffe.train(solver, resume=True)
    assert "starts anew at iteration 3" in run.notes[0]
    assert contents(tmp_path / "earlier-run-1") == {"s_record.jsonl": text.encode()}
    assert [step for step, _ in curve(tmp_path)] == [4, 5, 6]


def test_a_record_that_cannot_be_written_costs_no_weights(tmp_path):
    def block(now):
        if now.step == 2:
            (tmp_path / "s_record.jsonl").unlink()
            (tmp_path / "s_record.jsonl").mkdir()

    run = facecaffe.train(tiny_solver(tmp_path), callback=block)
    assert run.step == 6
    assert len(run.notes) == 1
    assert "its record ends at iteration 3" in run.notes[0]


def test_a_run_that_diverges_says_so_in_strict_json(tmp_path):
    with pytest.raises(facecaffe.InputError, match="diverged"):
        facecaffe.train(tiny_solver(tmp_path, "weight_decay: 1", rate=1e30))
    lines = (tmp_path / "s_record.jsonl").read_text().splitlines()
    last = [json.loads(line, parse_constant=pytest.fail) for line in lines][-1]
    assert last["reason"].startswith("error: training diverged")


def test_a_mark_changes_with_the_data(tmp_path):
    (tmp_path / "ann").mkdir()
    (tmp_path / "ann/1.jpg").write_text("a")
    marks = [source_mark(tmp_path), source_mark(tmp_path / "ann/1.jpg")]
    (tmp_path / ".DS_Store").touch()
    assert source_mark(tmp_path) == marks[0]
    (tmp_path / "ann/2.jpg").write_text("b")
    marks += [source_mark(tmp_path), source_mark(tmp_path / "ann/2.jpg")]
    assert len(set(marks)) == 4


@pytest.mark.parametrize("settings", ["snapshot: 2", "snapshot: 2 snapshot_format: HDF5"])
def test_resume_passes_over_snapshots_that_are_not_whole(tmp_path, settings):
    solver = tiny_solver(tmp_path, settings, steps=10)
    straight = facecaffe.train(solver, resume=True)
    assert "starts afresh" in straight.notes[0]
    for pattern, lost in [("10.solverstate", 2), ("8.solverstate", 10**6), ("6.caffemodel", 9)]:
        [file] = tmp_path.glob(f"s_iter_{pattern}*")
        file.write_bytes(file.read_bytes()[:-lost])
    resumed = facecaffe.train(solver, resume=True)
    assert resumed.losses.tolist() == straight.losses[4:].tolist()


def test_one_command_starts_resumes_and_finishes_several_solvers(tmp_path):
    start = facecaffe.train(tiny_solver(tmp_path / "start")).weights
    a, b, c = [tiny_solver(tmp_path / name) for name in "abc"]
    same = {"weights": start, "resume": True}
    facecaffe.train([a, b, c], **same, callback=lambda now: now.solver == b and now.stop())
    run = facecaffe.train([a, b, c], **same)
    assert [len(one.losses) for one in run.runs] == [0, 5, 6]
    assert f"{a} has finished already" in run.notes[0]
    assert curve(a.parent) == curve(b.parent) == curve(c.parent) != curve(start.parent)
    with pytest.raises(facecaffe.ArgumentError, match="only one of `resume` and `snapshot`"):
        facecaffe.train(a, resume=True, snapshot=run.solverstate)


def test_patience_counts_across_a_resume(tmp_path):
    solver = tiny_solver(tmp_path, CHECKED, steps=20, rate=-0.1)
    facecaffe.train(solver, patience=2, callback=stop_at(5))
    run = facecaffe.train(solver, patience=2, resume=True)
    assert (run.step, run.ended_by) == (6, "patience")
    again = facecaffe.train(solver, patience=2, resume=True)
    assert (again.step, again.ended_by, again.weights) == (6, "patience", run.weights)
    assert again.scores == run.scores
    assert facecaffe.train(solver, patience=3, resume=True).step == 8


def test_only_fine_tuning_is_told_that_its_start_did_better(tmp_path):
    """Random weights are nothing to go back to."""
    from_scratch = facecaffe.train(tiny_solver(tmp_path, CHECKED, steps=4, rate=-0.1))
    assert not from_scratch.notes
    (tmp_path / "tuned").mkdir()
    solver = tiny_solver(tmp_path / "tuned", CHECKED, steps=4, rate=-0.1)
    tuned = facecaffe.train(solver, weights=from_scratch.weights)
    assert "the starting weights did better" in tuned.notes[-1]
