"""Worker processes and progress bars, as a script with no `__main__` guard meets them."""

import os
import pickle
import subprocess
import sys
import textwrap
import time

import pytest

from face_io import calls, errors
from face_io.parallel import map_chunks, progress, progress_bar
from face_io.pixels.images import UnreadableImage
from tests.support.caffes import CHECKOUT

PRELUDE = """
import logging, multiprocessing, os, sys, threading, time
environment = dict(os.environ)
from face_io import calls
from face_io.errors import OutOfMemory
from face_io.log import log
from face_io.parallel import map_chunks, progress_bar

def results(work, forked, in_python=True):
    with calls.entered(in_python, shows_progress=False):
        return list(map_chunks(work, range(4), 2, "Working", processes=2, forked=forked))
"""
both_kinds = pytest.mark.parametrize("forked", [False, True])


def write_script(folder, body, forked=False):
    (folder / "script.py").write_text(f"{PRELUDE}\nforked = {forked}\n{textwrap.dedent(body)}")
    return folder / "script.py"


def output_of(caffe, script):
    done = caffe.run("python", "-u", script)
    assert done.stderr == ""
    return done.stdout.splitlines()


@both_kinds
def test_a_script_runs_once_and_keeps_its_environment(any_caffe, tmp_path, forked):
    body = """
        print("started")
        print(results(lambda chunk: sum(chunk), forked))
        thread = threading.Thread(target=lambda: print(results(max, forked)))
        thread.start()
        thread.join()
        print(dict(os.environ) == environment, multiprocessing.get_start_method(allow_none=True))
    """
    lines = output_of(any_caffe, write_script(tmp_path, body, forked))
    assert lines == ["started", "[1, 5]", "[1, 3]", "True None"]


@both_kinds
def test_workers_know_the_call_and_log_through_their_parent(engine, tmp_path, forked):
    body = """
        def work(chunk):
            log.info("too quiet")
            log.warning("chunk from %d", chunk[0])
            return calls.option("force", True)

        print(results(work, forked)[0])
        logging.basicConfig(stream=sys.stdout, format="%(message)s")
        print(results(work, forked, in_python=False)[0])
    """
    lines = output_of(engine, write_script(tmp_path, body, forked))
    assert lines == ["force=True", "chunk from 0", "chunk from 2", "--force"]


@both_kinds
def test_a_dead_worker_is_out_of_memory(any_caffe, tmp_path, forked):
    body = """
        try:
            results(lambda chunk: os.kill(os.getpid(), 9), forked)
        except OutOfMemory as error:
            print(error)
    """
    lines = output_of(any_caffe, write_script(tmp_path, body, forked))
    assert lines == ["a worker process died, perhaps out of memory. Lower `workers`."]


@both_kinds
def test_a_worker_that_dies_amid_its_reply_does_not_hang_the_job(any_caffe, tmp_path, forked):
    body = """
        import faulthandler
        faulthandler.dump_traceback_later(60, exit=True)

        def work(chunk):
            from multiprocessing.connection import Connection

            def send_half(pipe, content):
                os.write(pipe.fileno(), content[: len(content) // 2])
                os.kill(os.getpid(), 9)

            if chunk[0] == 0:
                Connection._send = send_half
            return chunk

        try:
            results(work, forked)
        except OutOfMemory as error:
            print(error)
    """
    lines = output_of(any_caffe, write_script(tmp_path, body, forked))
    assert lines == ["a worker process died, perhaps out of memory. Lower `workers`."]


def test_neither_a_shown_bar_nor_a_pool_rules_out_a_later_fork(engine, tmp_path):
    body = """
        from face_io.parallel import is_safe_to_fork

        with calls.entered(in_python=True, shows_progress=True):
            list(map_chunks(sum, range(4), 2, "Working", processes=2, forked=True))
            print(is_safe_to_fork())
    """
    done = engine.run("python", write_script(tmp_path, body))
    assert (done.stdout, "Working" in done.stderr) == ("True\n", True)


@both_kinds
def test_workers_end_with_a_killed_parent(tmp_path, forked):
    body = """
        def work(chunk):
            print("working", flush=True)
            time.sleep(100)

        results(work, forked)
    """
    parent = subprocess.Popen(
        [sys.executable, write_script(tmp_path, body, forked)],
        env={**os.environ, "PYTHONPATH": str(CHECKOUT)},
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
    )
    assert parent.stdout.readline().startswith(b"working")
    parent.kill()
    parent.communicate(timeout=30)  # The pipe stays open for as long as any worker lives.


@pytest.mark.parametrize(
    "error",
    [
        UnreadableImage("a.jpg", "cut off"),
        errors.OutputExists("out exists"),
        errors.MissingFile(2, "No such file", "list.txt"),
        errors.Stopped(15),
    ],
)
def test_errors_survive_pickling(error):
    copy = pickle.loads(pickle.dumps(error))
    assert (type(copy), str(copy), vars(copy)) == (type(error), str(error), vars(error))


def test_a_hidden_bar_starts_no_thread(engine, tmp_path):
    body = """
        with progress_bar("Working", "step", total=2) as bar:
            bar.update()
            bar.set_postfix_str("loss 1")
        print(threading.active_count(), "loky" in sys.modules)
    """
    assert output_of(engine, write_script(tmp_path, body)) == ["1 False"]


def test_bars_show_only_when_asked(capsys):
    items = [1, 2]
    with calls.entered(in_python=True, shows_progress=False):
        assert progress(items, "Counting") is items
        with progress_bar("Counting", "step") as bar:
            bar.update()
    assert capsys.readouterr().err == ""
    with calls.entered(in_python=True, shows_progress=True):
        assert list(progress(items, "Counting")) == items
    assert "Counting" in capsys.readouterr().err


def test_a_failed_job_drops_the_work_that_is_queued(monkeypatch):
    monkeypatch.setattr("face_io.parallel.core_count", lambda: 1)
    started = []

    def work(chunk):
        started.append(chunk[0])
        time.sleep(0.2)
        raise UnreadableImage(chunk[0], "cut off")

    with pytest.raises(UnreadableImage, match=r"^0: cut off$"):
        list(map_chunks(work, range(100), 1, "Working"))
    assert len(started) < 5
