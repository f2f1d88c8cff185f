"""Downloads from a server on the loopback interface that fails as each test tells it to."""

import hashlib
import http.server
import os
import random
import socket
import threading
import time

import pytest

import facecaffe
from data_prep import transfer
from data_prep.mirrors import mirror_at
from data_prep.public_files import PACKAGES, Package, Remote

CONTENT = random.Random(0).randbytes(1_000_000)
CUT = 100_000


class Handler(http.server.BaseHTTPRequestHandler):
    """Answers each request with the next of the server's `faults`, and then properly."""

    def do_GET(self):
        start = int(self.headers.get("Range", "bytes=0-")[6:-1])
        self.server.starts.append(start)
        fault = self.server.faults.pop(0) if self.server.faults else None
        if fault == "hang up":
            return
        if fault == "login page":
            self.reply(200, {"Content-Type": "text/html; charset=utf-8"})
        elif fault == "redirect to nowhere":
            self.reply(302, {})
        elif isinstance(fault, int):
            self.reply(fault, {"Location": "/moved", "Retry-After": self.server.retry_after})
        elif start >= len(CONTENT):
            self.reply(416, {})
        else:
            self.send_content(0 if fault == "no ranges" else start, fault)

    def send_content(self, start, fault):
        rest = CONTENT[start:]
        headers = {"Content-Length": len(rest)}
        if fault == "called gzip":
            headers["Content-Encoding"] = "gzip"
        self.reply(206 if start else 200, headers)
        sent = {"cut": rest[:CUT], "nothing": b"", "other bytes": bytes(CUT)}
        self.wfile.write(sent.get(fault, rest))

    def reply(self, status, headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, str(value))
        self.end_headers()


def publish(port, monkeypatch):
    remote = Remote("net", f"http://127.0.0.1:{port}/net", hashlib.sha256(CONTENT).hexdigest())
    monkeypatch.setitem(PACKAGES, "yunet", Package("For tests only.", [remote]))


@pytest.fixture
def pauses(monkeypatch):
    """The seconds of each pause, none of which is made."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    seconds = []
    monkeypatch.setattr(time, "sleep", seconds.append)
    return seconds


@pytest.fixture
def server(pauses, monkeypatch):
    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as running:
        running.faults, running.starts, running.retry_after = [], [], 0
        publish(running.server_port, monkeypatch)
        threading.Thread(target=running.serve_forever, args=[0.02], daemon=True).start()
        yield running
        running.shutdown()


def assert_downloads(folder):
    facecaffe.download("yunet", folder)
    assert os.listdir(folder) == ["net"]
    assert (folder / "net").read_bytes() == CONTENT


@pytest.mark.parametrize("fault", [301, 302, 303, 307, 308, 408, 429, 500, 502, 503, "hang up"])
def test_a_redirect_or_a_passing_fault_costs_one_request(server, tmp_path, fault):
    server.faults = [fault]
    assert_downloads(tmp_path)
    assert server.starts == [0, 0]


def test_the_pauses_grow_or_are_as_the_server_asks(server, pauses, tmp_path):
    server.faults = [500] * 6
    with pytest.raises(facecaffe.InputError, match=r"/net \(HTTP 500 .* name it in `from_`"):
        facecaffe.download("yunet", tmp_path)
    assert pauses == [2, 4, 8, 16]
    assert os.listdir(tmp_path) == []

    server.faults, server.retry_after = [429], 7
    assert_downloads(tmp_path)
    assert pauses[4:] == [7]


def test_a_missing_file_is_asked_for_once(server, tmp_path):
    server.faults = [404]
    with pytest.raises(facecaffe.InputError, match="HTTP 404"):
        facecaffe.download("yunet", tmp_path)
    assert server.starts == [0]


def test_a_transfer_goes_on_for_as_long_as_it_gains(server, tmp_path):
    server.faults = ["cut", 308] + ["cut"] * 8
    assert_downloads(tmp_path)
    assert server.starts == [0, CUT, *range(CUT, len(CONTENT), CUT)]


@pytest.mark.parametrize("faults", [["cut", "no ranges"], ["called gzip"]])
def test_a_servers_habits_do_not_change_the_file(server, tmp_path, faults):
    server.faults = list(faults)
    assert_downloads(tmp_path)
    assert len(server.starts) == len(faults)


@pytest.mark.parametrize(("first", "starts"), [("cut", [CUT]), ("other bytes", [CUT, 0])])
def test_the_next_call_goes_on_where_one_gave_up(server, tmp_path, first, starts):
    server.faults = [first] + ["nothing"] * 6
    with pytest.raises(facecaffe.FileError, match=r"keeps being cut off.* after 100,000 bytes"):
        facecaffe.download("yunet", tmp_path)
    assert not (tmp_path / "net").exists()
    server.starts.clear()
    assert_downloads(tmp_path)
    assert server.starts == starts


@pytest.mark.parametrize(
    ("fault", "reason"), [("login page", "is a web page"), ("redirect to nowhere", "HTTP 302")]
)
def test_an_answer_that_is_no_file_is_named_and_costs_no_bytes(server, tmp_path, fault, reason):
    server.faults = ["cut", fault]
    with pytest.raises(facecaffe.FileError, match=f"{reason}.* after 100,000 bytes"):
        facecaffe.download("yunet", tmp_path)
    assert_downloads(tmp_path)
    assert server.starts == [0, CUT, CUT]


def test_the_files_beside_one_are_asked_for_with_its_query():
    mirror = mirror_at("http://127.0.0.1/models/det1.prototxt?token=1")
    weights = PACKAGES["mtcnn"].files[0]
    assert next(mirror.sources_of(weights)) == "http://127.0.0.1/models/det1.caffemodel?token=1"


def test_a_file_that_is_longer_than_the_servers_starts_anew(server, tmp_path):
    (tmp_path / "net").write_bytes(CONTENT + b"more")
    transfer.transfer(PACKAGES["yunet"].files[0].url, tmp_path / "net")
    assert (tmp_path / "net").read_bytes() == CONTENT


def test_a_closed_port_and_a_circle_of_redirects_are_named(server, tmp_path, monkeypatch):
    server.faults = [302] * 100
    with pytest.raises(facecaffe.InputError, match="redirects"):
        facecaffe.download("yunet", tmp_path)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        publish(closed.getsockname()[1], monkeypatch)
        with pytest.raises(facecaffe.InputError, match=r"/net \(Connection refused\)\."):
            facecaffe.download("yunet", tmp_path)
