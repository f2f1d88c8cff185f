import re
import signal
import socket
import subprocess
import time

import numpy as np
import pytest

from facecaffe.training.tailoring import Request, write_recipe
from tests.support.checks import assert_close, saved_weights

NET = """%s
layer { name: "conv" type: "Convolution" bottom: "data" top: "conv" convolution_param {
    num_output: 4 kernel_size: 5 stride: 4 weight_filler { type: "xavier" } } }
layer { name: "tanh" type: "TanH" bottom: "conv" top: "conv" }
layer { name: "fc" type: "InnerProduct" bottom: "conv" top: "fc"
    inner_product_param { num_output: 12 weight_filler { type: "xavier" } } }
layer { name: "loss" type: "SoftmaxWithLoss" bottom: "fc" bottom: "label" top: "loss" }"""
DATA = {
    "ours": """layer { name: "faces" type: "Python" top: "data" top: "label" param { lr_mult: 0 }
        python_param { module: "caffe_layers" layer: "FaceData"
        param_str: "{source: '%s', batch_size: %d, flip: true, jitter: {shift: 0.1}}" } }""",
    "native": """layer { name: "faces" type: "Data" top: "data" top: "label"
        transform_param { scale: 0.004 }
        data_param { source: "%s" batch_size: %d backend: LMDB } }""",
}
# What `-gpu 0,1` does, but on CPUs.
LAUNCH = """from caffe import runtime; from caffe.cli import commands
runtime.gpu_count = lambda: 2; commands._start_a_rank_for_each([0, 1])"""


def project(folder, data, steps=6, extra=""):
    folder.mkdir()
    (folder / "net.prototxt").write_text(NET % data)
    (folder / "solver.prototxt").write_text(
        f'net: "{folder}/net.prototxt" base_lr: 0.02 lr_policy: "fixed" momentum: 0.9 display: 1 '
        f'max_iter: {steps} random_seed: 1 snapshot_prefix: "{folder}/s" {extra}'
    )
    return folder / "solver.prototxt"


def start_ranks(engine, *flags_of_each, program="caffe"):
    """As torchrun would on two machines."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        place = {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": str(probe.getsockname()[1])}
    place.update(WORLD_SIZE="2", OMP_NUM_THREADS="1", GLOO_SOCKET_IFNAME="lo")
    return [
        subprocess.Popen(
            [engine.bin / program, "train", *flags],
            env={**engine.env, **place, "RANK": str(rank)},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        for rank, flags in enumerate(flags_of_each)
    ]


def finish(ranks):
    return [(one.communicate(timeout=120)[0], one.returncode) for one in ranks]


@pytest.mark.parametrize(("layer", "extra"), [("ours", ""), ("native", "iter_size: 2")])
def test_two_ranks_match_one_of_twice_the_batch(engine, small_lmdbs, tmp_path, layer, extra):
    one = project(tmp_path / "one", DATA[layer] % (small_lmdbs[0], 8), extra=extra)
    two = project(tmp_path / "two", DATA[layer] % (small_lmdbs[0], 4), extra=extra)
    logs = [engine.run("caffe", "train", "-solver", one).stderr]

    expected = saved_weights(one.with_name("s_iter_6.caffemodel"))
    weights = two.with_name("s_iter_6.caffemodel")
    logs.append(engine.run("python", "-c", LAUNCH, "train", "-solver", two).stderr)
    assert_close(saved_weights(weights), expected, 1e-5)

    if layer == "ours":
        weights.unlink()
        torchrun = ["-m", "torch.distributed.run", "--standalone", "--local-addr=127.0.0.1"]
        engine.run(
            "python", *torchrun, "--nproc-per-node=2", "-m", "--", "caffe", "train", "-solver", two
        )
        assert_close(saved_weights(weights), expected, 1e-5)

    losses = [list(map(float, re.findall(r"Iteration \d.*loss = (\S+)", log))) for log in logs]
    assert len(losses[0]) == 7
    assert losses[1] == pytest.approx(losses[0], rel=1e-4)


SPY = """import caffe, numpy, caffe_layers
class Spy(caffe_layers.CenterLoss):
    def forward(self, bottom, top):
        super().forward(bottom, top)
        name = f"{__file__}{caffe.solver_rank()}"
        numpy.savez(name, self.blobs[0].host_data, bottom[1].host_data)
"""


def test_centres_agree_and_only_the_first_rank_writes(engine, small_lmdbs, tmp_path, monkeypatch):
    monkeypatch.setattr(
        type(engine), "env", {**engine.env, "PYTHONPATH": f"{engine.env['PYTHONPATH']}:{tmp_path}"}
    )
    (tmp_path / "spy.py").write_text(SPY)
    for rank in 0, 1:  # With other seeds, they would start apart.
        write_recipe(
            Request(
                "center",
                small_lmdbs[0],
                tmp_path / str(rank),
                "small",
                small_lmdbs[1],
                max_iter=5,
                batch_size=8,
                seed=rank,
            )
        )
        net = tmp_path / f"{rank}/train_val.prototxt"
        net.write_text(
            re.sub(r'"caffe_layers"(\s+layer: )"CenterLoss"', r'"spy"\1"Spy"', net.read_text())
        )
    done = finish(
        start_ranks(engine, *(["-solver", tmp_path / f"{n}/solver.prototxt"] for n in (0, 1)))
    )
    assert [status for _, status in done] == [0, 0], done
    (first, first_labels), (second, second_labels) = (
        np.load(tmp_path / f"spy.py{n}.npz").values() for n in (0, 1)
    )
    assert np.array_equal(first, second)
    assert not np.array_equal(first_labels, second_labels)
    assert [len(list(tmp_path.glob(f"{n}/snapshot*"))) for n in (0, 1)] == [4, 0]


def wait_for(path):
    deadline = time.monotonic() + 60
    while not path.exists():
        assert time.monotonic() < deadline
        time.sleep(0.005)


@pytest.mark.parametrize("sent", [signal.SIGKILL, signal.SIGINT])
def test_a_rank_that_ends_stops_the_other_and_the_run_resumes(engine, small_lmdbs, tmp_path, sent):
    data = DATA["ours"] % (small_lmdbs[0], 4)
    solver = project(tmp_path / "run", data, 100_000, "snapshot: 10")
    ranks = start_ranks(engine, *[["-solver", solver, "-minloglevel", "1"]] * 2)
    wait_for(solver.with_name("s_iter_10.solverstate"))
    ranks[1].send_signal(sent)
    (log, status), _ = finish(ranks)
    assert (status, "lost touch with rank 1 on" in log) == (
        (1, True) if sent == signal.SIGKILL else (0, False)
    )
    assert "Traceback" not in log

    steps = max(int(path.stem.rpartition("_")[2]) for path in solver.parent.glob("*.solverstate"))
    solver.write_text(solver.read_text().replace("100000", str(steps + 3)))
    resume = ["-solver", solver, "-snapshot", solver.with_name(f"s_iter_{steps}.solverstate")]
    (log, status), (_, other_status) = finish(start_ranks(engine, resume, resume[:2]))
    assert (status, other_status) == (0, 0)
    # A run that started over would end with the same weights.
    assert re.findall(r"Iteration (\d+), lr", log) == [str(steps + n) for n in range(3)]
    straight = project(tmp_path / "straight", DATA["ours"] % (small_lmdbs[0], 8), steps + 3)
    engine.run("caffe", "train", "-solver", straight)
    final = f"s_iter_{steps + 3}.caffemodel"
    assert_close(*(saved_weights(one.with_name(final)) for one in (solver, straight)), 1e-4)


@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGKILL])
def test_signals_to_the_launcher_reach_its_ranks(engine, small_lmdbs, tmp_path, sent):
    solver = project(tmp_path / "run", DATA["ours"] % (small_lmdbs[0], 4), 10**6)
    launcher = engine.start("python", "-c", LAUNCH, "train", "-solver", solver)
    next(line for line in launcher.stderr if "Iteration 1," in line)
    launcher.send_signal(signal.SIGHUP)
    next(line for line in launcher.stderr if "Snapshotting solver state" in line)
    next(line for line in launcher.stderr if "Iteration" in line)
    launcher.send_signal(sent)
    log = launcher.communicate(timeout=60)[1]  # It ends only when no rank holds the pipe.
    assert "Traceback" not in log
    assert (launcher.returncode, "Snapshotting" in log) == (
        (0, True) if sent == signal.SIGINT else (-9, False)
    )
