"""`facecaffe train` in two processes, as torchrun starts them."""

import signal

import pytest

import facecaffe
from facecaffe_files import run_record
from tests.engine.test_ranks import DATA, NET, finish, project, start_ranks, wait_for
from tests.support.checks import assert_close, assert_refused, saved_weights


def start(engine, *flags):
    return start_ranks(engine, flags, flags, program="facecaffe")


def test_it_matches_one_rank_of_twice_the_batch(engine, small_lmdbs, tmp_path):
    """The first solver stops early, and the second changes its momentum as it goes."""

    def solvers(name, batch):
        data = DATA["ours"] % (small_lmdbs[0], batch)
        test_net = NET % (DATA["native"].replace("faces", "val") % (small_lmdbs[1], 8))
        tested = f"test_net_param {{ {test_net} }} test_iter: 1 test_interval: 2"
        patient = project(tmp_path / f"{name}-patient", data, 500, tested)
        rising = project(tmp_path / f"{name}-rising", data, 6, tested)
        return [patient, rising]

    alone = facecaffe.train(solvers("one", 8), patience=3, final_momentum=0.99)
    assert alone.runs[0].ended_by == "patience"
    flags = ["--solver", *solvers("two", 4), "--patience", "3", "--final-momentum", "0.99"]
    (log, status), (other_log, other_status) = finish(start(engine, *flags))
    assert (status, other_status, other_log) == (0, 0, ""), log
    assert "stopping early" in log
    for run in alone.runs:
        for weights in run.best_weights, run.last_weights:
            twin = tmp_path / weights.parent.name.replace("one", "two") / weights.name
            assert_close(saved_weights(twin), saved_weights(weights))
    first, *_ = run_record.read(tmp_path / "two-rising/s_record.jsonl")
    assert first["settings"]["options"]["ranks"] == 2


@pytest.mark.parametrize("signalled", [0, 1])
def test_a_signal_to_either_rank_snapshots_and_it_resumes(engine, small_lmdbs, tmp_path, signalled):
    solver = project(tmp_path / "two", DATA["ours"] % (small_lmdbs[0], 4), 100_000)
    ranks = start(engine, "--solver", solver)
    wait_for(solver.with_name("s_record.jsonl"))
    ranks[signalled].terminate()
    (log, status), other = finish(ranks)
    assert (status, other) == (128 + signal.SIGTERM, ("", 0)), log
    (state,) = solver.parent.glob("*.solverstate")
    if signalled == 0:
        return

    steps = int(state.stem.rpartition("_")[2]) + 3
    solver.write_text(solver.read_text().replace("100000", str(steps)))
    assert [status for _, status in finish(start(engine, "--solver", solver, "--resume"))] == [0, 0]
    straight = facecaffe.train(project(tmp_path / "one", DATA["ours"] % (small_lmdbs[0], 8), steps))
    resumed = solver.with_name(straight.weights.name)
    assert_close(saved_weights(resumed), saved_weights(straight.weights))


@pytest.mark.parametrize(("program", "flag"), [("facecaffe", "--solver"), ("caffe", "-solver")])
def test_the_first_rank_snapshots_if_another_dies(engine, small_lmdbs, tmp_path, program, flag):
    solver = project(tmp_path / "two", DATA["ours"] % (small_lmdbs[0], 4), 100_000)
    ranks = start_ranks(engine, [flag, solver], [flag, solver], program=program)
    wait_for(solver.with_name("s_record.jsonl"))
    ranks[1].kill()
    (log, status), _ = finish(ranks)
    assert status == 1
    assert "rank 0 lost touch with rank 1" in log

    (state,) = solver.parent.glob("*.solverstate")
    steps = int(state.stem.rpartition("_")[2])
    solver.write_text(solver.read_text().replace("100000", str(steps + 3)))
    assert len(facecaffe.train(solver, resume=True).losses) == 3


def test_stock_caffe_refuses(stock, small_lmdbs, tmp_path, monkeypatch):
    monkeypatch.setenv("WORLD_SIZE", "2")
    solver = project(tmp_path / "run", DATA["ours"] % (small_lmdbs[0], 4))
    assert_refused(stock.tool("train", "--solver", solver, check=False), "only facecaffe's engine")
