"""Starting ranks on one machine, where they listen only on the loopback interface."""

from __future__ import annotations

import os
import signal
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Sequence
from contextlib import suppress

import torch
import torch.distributed as dist

_LOOPBACK = "127.0.0.1"
_SECONDS_TO_SNAPSHOT = 30  # The first rank has these once another has failed, as under torchrun.
_LAUNCHER_HAS_STORE = "TORCHELASTIC_USE_AGENT_STORE"


def launch(command: Sequence[str], count: int) -> int:
    """Run the command as `count` ranks on this machine. Return 1 if any failed, and otherwise 0.

    Unlike torchrun, it leaves each signal's effect, and the time for a last snapshot, to the ranks.
    """
    store = _local_store(0)
    shared = {
        "MASTER_ADDR": _LOOPBACK,
        "MASTER_PORT": str(store.port),
        "WORLD_SIZE": str(count),
        "LOCAL_WORLD_SIZE": str(count),
        "OMP_NUM_THREADS": str(max(1, torch.get_num_threads() // count)),
        _LAUNCHER_HAS_STORE: "True",
    }

    def start(rank: int) -> subprocess.Popen[bytes]:
        environment = {**os.environ, **shared, "RANK": str(rank), "LOCAL_RANK": str(rank)}
        return subprocess.Popen(command, env=environment, start_new_session=True)

    children = [start(rank) for rank in range(count)]
    # The first rank tells the others what a signal has asked for.
    for number in (signal.SIGINT, signal.SIGHUP, signal.SIGTERM):
        signal.signal(number, lambda sent, _: children[0].send_signal(sent))
    succeeded = _wait_until_all_end_or_one_fails(children)
    for child in children:  # Where a GPU waits for a dead rank, the wait would never end.
        with suppress(subprocess.TimeoutExpired):
            child.wait(_SECONDS_TO_SNAPSHOT if child is children[0] else 5)
        child.kill()
    return 0 if succeeded else 1


def _wait_until_all_end_or_one_fails(children: Sequence[subprocess.Popen[bytes]]) -> bool:
    """Return whether all succeeded."""
    while True:
        statuses = [child.poll() for child in children]
        if any(status not in (None, 0) for status in statuses):
            return False
        if None not in statuses:
            return True
        time.sleep(0.1)


def end_with_launcher() -> None:
    """If a launcher has started this rank, end the rank as soon as the launcher is gone."""

    def watch(parent: int) -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    if _LAUNCHER_HAS_STORE in os.environ:
        threading.Thread(target=watch, args=(os.getppid(),), daemon=True).start()


def stay_on_this_machine() -> dist.TCPStore | None:
    """If all ranks are here, keep this one's sockets off the network. Call it before joining.

    Returns the store at which the ranks meet, if this rank has to keep it alive.
    """
    if not _all_ranks_are_here():
        return None

    # These replace a cluster's own settings, which are meant for jobs on several machines.
    interface = "lo" if sys.platform == "linux" else "lo0"
    os.environ["GLOO_SOCKET_IFNAME"] = interface
    os.environ["NCCL_SOCKET_IFNAME"] = f"={interface}"  # Without "=", it is the start of a name.
    # This rules out InfiniBand. NVLink and shared memory still come first.
    os.environ["NCCL_NET"] = "Socket"
    os.environ["NCCL_RAS_ENABLE"] = "0"
    os.environ.pop("NCCL_COMM_ID", None)
    if os.environ.get(_LAUNCHER_HAS_STORE) == "True":
        return None
    os.environ["MASTER_ADDR"] = _LOOPBACK
    if os.environ.get("RANK") == "0" and "MASTER_PORT" in os.environ:
        return _local_store(int(os.environ["MASTER_PORT"]))
    return None


def _all_ranks_are_here() -> bool:
    local_ranks = os.environ.get("LOCAL_WORLD_SIZE")
    if local_ranks:
        return local_ranks == os.environ["WORLD_SIZE"]
    return os.environ.get("MASTER_ADDR") in (_LOOPBACK, "localhost")


def _local_store(port: int) -> dist.TCPStore:
    """Return a store that listens on the loopback interface. Port 0 means any free port.

    Left to open its own socket, a store listens on every interface, whatever its address.
    """
    listener = socket.create_server((_LOOPBACK, port))
    return dist.TCPStore(
        _LOOPBACK,
        listener.getsockname()[1],
        is_master=True,
        wait_for_workers=False,
        multi_tenant=True,  # This lets init_process_group find it, and open no other.
        master_listen_fd=listener.detach(),
    )
