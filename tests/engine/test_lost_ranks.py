"""A rank that drops out ends the others, and one that is only busy does not."""

import shutil
import signal
import socket
import subprocess

import pytest

from tests.engine.test_ranks import finish, start_ranks, wait_for
from tests.support.caffes import CHECKOUT
from tests.support.tiny_training import NET, tiny_solver

SLOW_TEST = """import time, caffe
class Slow(caffe.Layer):
    def setup(self, bottom, top): pass
    def reshape(self, bottom, top): pass
    def forward(self, bottom, top): time.sleep(6)
"""
# Two machines on a cable. As on Debian, each one's own name stands for a loopback address.
TWO_MACHINES = r"""
set -e
mount -t tmpfs none /run
for n in 0 1; do ip netns add node$n; done
ip link add cable0 netns node0 type veth peer name cable1 netns node1
for n in 0 1; do
  ip -n node$n address add 192.0.2.1$n/24 dev cable$n
  ip -n node$n link set cable$n up
  ip -n node$n link set lo up
  printf '127.0.0.1 localhost\n127.0.1.1 node%s\n192.0.2.1%s node%s\n' $n $((1-n)) $((1-n)) >hosts$n
  ip netns exec node$n unshare --mount --uts sh -c "
    mount --bind hosts$n /etc/hosts; hostname node$n
    torchrun --nnodes 2 --node-rank $n --master-addr node0 --nproc-per-node 1 \
      -m -- caffe train -solver solver.prototxt
    echo status \$?" >log$n 2>&1 &
done
until [ -e s_iter_10.solverstate ] || grep -q ^status log0 log1; do sleep 0.05; done
ip -n node1 link set cable1 down
wait
"""
OWN_NETWORK = ["unshare", "--map-root-user", "--net", "--mount", "--pid", "--kill-child"]


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setenv("FACECAFFE_RANK_TIMEOUT", "4")


def endless_solver(folder):
    return tiny_solver(folder, "snapshot: 10", steps=10**8)


def test_a_rank_waits_for_as_long_as_the_first_tests(engine, impatient, tmp_path, monkeypatch):
    environment = {**engine.env, "PYTHONPATH": f"{CHECKOUT}:{tmp_path}"}
    monkeypatch.setattr(type(engine), "env", environment)
    (tmp_path / "slow.py").write_text(SLOW_TEST)
    slow = """layer { name: "slow" type: "Python" bottom: "fc" include { phase: TEST }
        python_param { module: "slow" layer: "Slow" } }"""
    solver = tiny_solver(tmp_path, "test_iter: 1 test_interval: 100", net=NET + slow)
    done = finish(start_ranks(engine, *[["-solver", solver]] * 2))
    assert [status for _, status in done] == [0, 0], done
    assert "Testing net" in done[0][0]


def test_sigterm_ends_the_wait_for_a_frozen_rank(engine, tmp_path, monkeypatch):
    monkeypatch.setenv("FACECAFFE_RANK_TIMEOUT", "1000")
    waiting, frozen = start_ranks(engine, *[["-solver", endless_solver(tmp_path)]] * 2)
    try:
        wait_for(tmp_path / "s_iter_10.solverstate")
        frozen.send_signal(signal.SIGSTOP)
        waiting.terminate()
        ((log, status),) = finish([waiting])
    finally:
        waiting.kill()
        frozen.kill()
        frozen.communicate()
    assert status == 1
    assert f"rank 1 on {socket.gethostname()} has given no sign of life" in log


def test_two_machines_train_and_name_each_other_once_the_cable_is_cut(engine, impatient, tmp_path):
    probe = [
        *OWN_NETWORK,
        "sh",
        "-c",
        "mount -t tmpfs none /run; ip netns add x && ip link add type veth",
    ]
    if not shutil.which("unshare") or subprocess.run(probe, capture_output=True).returncode:
        pytest.skip("needs a machine that allows network namespaces, and `ip`")
    endless_solver(tmp_path)
    command = [*OWN_NETWORK, "sh", "-c", TWO_MACHINES]
    subprocess.run(command, cwd=tmp_path, env=engine.env, check=True, timeout=180)
    logs = [(tmp_path / f"log{n}").read_text() for n in (0, 1)]
    assert "Training on 2 ranks" in logs[0], logs
    assert "rank 1 on node1 has given no sign of life for 4 seconds, so rank 0 ends" in logs[0]
    assert "rank 0 on node0 has given no sign of life for 4 seconds, so rank 1 ends" in logs[1]
    assert all(log.endswith("status 1\n") for log in logs)
