import os
import re
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest

import caffe
import facecaffe
from caffe_layers.counter import write_count
from face_io.pixels.images import encode_image, read_image
from face_io.placing.jitter import Jitter
from tests.support.checks import assert_close
from tests.support.gradients import our_layer
from tests.support.pycaffe import batches, each, make_net

JITTER = "flip: true, jitter: {scale: 0.1, rotation: 10, shift: 0.1, brightness: 0.2}"


def face_data(source, options):
    return our_layer("FaceData", f"{{source: {source}, {options}}}", "", "data label")


def test_every_kind_of_source_gives_the_same_batches(any_caffe, faces, tmp_path):
    paths = sorted(faces.glob("*/*.png"))
    listed = "".join(f"{p.relative_to(faces)} {index // 6}\n" for index, p in enumerate(paths))
    (tmp_path / "list.txt").write_text(listed)
    facecaffe.build_lmdb(faces, tmp_path / "raw", shuffle=False)
    facecaffe.build_lmdb(faces, tmp_path / "encoded", shuffle=False, encoded=True)
    facecaffe.build_h5(faces, tmp_path / "a.h5", shuffle=False)
    options = f"batch_size: 24, root: {faces}, mean: [1, 2, 3], scale: 0.5"
    sources = [faces, *(tmp_path / name for name in ["raw", "encoded", "a.h5", "list.txt"])]
    cases = {str(source): (face_data(source, options), 3, caffe.TEST) for source in sources}
    expected = (np.array([read_image(path) for path in paths]) - [1, 2, 3]).transpose(
        0, 3, 1, 2
    ) / 2
    for data, labels in any_caffe.call(each, batches, cases).values():
        assert np.array_equal(np.concatenate(data), expected)
        assert np.array_equal(labels.ravel(), np.arange(72) // 6)


def test_batches_do_not_depend_on_the_workers_or_the_caffe(any_caffe, small_lmdbs):
    def layer(workers):
        return face_data(small_lmdbs[0], f"batch_size: 16, {JITTER}, workers: {workers}")

    assert_close(any_caffe.call(batches, layer(3), 9), batches(layer(0), 9), 0)


def test_the_counter_alone_decides_the_batch(small_lmdbs):
    layer = face_data(small_lmdbs[0], f"batch_size: 4, {JITTER}, workers: 2")
    expected, _ = batches(layer, 8)
    net = make_net(layer)
    for step in [5, 6, 1, 7, 0]:
        write_count(net.params["FaceData"][0], step)
        assert np.array_equal(net.forward()["data"], expected[step])


def test_ranks_take_slices_of_one_batch(small_lmdbs):
    def layer(size):
        return face_data(small_lmdbs[0], f"batch_size: {size}, {JITTER}, workers: 0")

    whole, _ = batches(layer(8), 3)
    try:
        caffe.set_solver_count(2)
        caffe.set_solver_rank(1)
        assert np.array_equal(batches(layer(4), 3)[0], whole[:, 4:])
    finally:
        caffe.set_solver_count(1)
        caffe.set_solver_rank(0)


def test_about_half_are_flipped(faces):
    options = "batch_size: 72, workers: 0, shuffle: false"
    plain, flipped = (
        batches(face_data(faces, options + more), 1)[0][0] for more in ["", ", flip: true"]
    )
    mirrored = (flipped == plain[..., ::-1]).all((1, 2, 3))
    assert np.array_equal(flipped[~mirrored], plain[~mirrored])
    assert 24 < mirrored.sum() < 48


@pytest.mark.parametrize(
    ("jitter", "measure", "reach"),
    [
        (Jitter(scale=0.2), lambda x, y, peak: np.hypot(x, y) / 20 - 1, 0.2),
        (Jitter(rotation=15), lambda x, y, peak: np.degrees(np.arctan2(y, x)), 15),
        (Jitter(shift=0.1), lambda x, y, peak: x - 20, 8.1),
        (Jitter(shift=0.1), lambda x, y, peak: y, 6.1),
        (Jitter(brightness=0.3), lambda x, y, peak: peak / 100 - 1, 0.3),
    ],
)
def test_jitter_spans_its_range_and_no_more(jitter, measure, reach):
    image, random = np.zeros((61, 81, 1), np.uint8), np.random.default_rng(0)
    image[28:33, 58:63] = 100  # A spot 20 pixels to the right of the centre.
    y, x = np.mgrid[-30:31, -40:41]
    spots = [jitter.apply(image, random)[..., 0].astype(float) for _ in range(300)]
    found = [measure(np.average(x, weights=s), np.average(y, weights=s), s.max()) for s in spots]
    assert [min(found), max(found)] == pytest.approx([-reach, reach], rel=0.06)


def test_a_workers_error_stops_the_binary_with_its_message(any_caffe, tmp_path):
    for name, size in [("a.png", 8), ("b.png", 9)]:
        (tmp_path / name).write_bytes(encode_image(np.zeros((size, size, 3), np.uint8), True))
    (tmp_path / "list.txt").write_text("a.png 0\nb.png 1\n")
    (tmp_path / "net").write_text(face_data("list.txt", "batch_size: 2"))
    done = any_caffe.run("caffe", "time", "-model", "net", cwd=tmp_path, check=False)
    assert done.returncode == (-signal.SIGABRT if any_caffe.name == "stock" else 1)
    assert "FaceData: list.txt: b.png is 9x9 colour, but the first image is 8x8" in done.stderr
    assert "Traceback" not in done.stderr


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().split()[2] != "Z"
    except OSError:
        return False


@pytest.mark.parametrize("victim", ["caffe", "worker"])
def test_nothing_is_left_running_after_a_kill(any_caffe, small_lmdbs, tmp_path, victim):
    (tmp_path / "net").write_text(face_data(small_lmdbs[0], "batch_size: 2, workers: 2"))
    command = [any_caffe.bin / "caffe", "time", "-model", tmp_path / "net", "-iterations=99999999"]
    with subprocess.Popen(command, env=any_caffe.env, stderr=subprocess.PIPE, text=True) as run:
        next(line for line in run.stderr if "Iteration: 5 " in line)
        workers = Path(f"/proc/{run.pid}/task/{run.pid}/children").read_text().split()
        assert len(workers) == 2
        os.kill(run.pid if victim == "caffe" else int(workers[0]), signal.SIGKILL)
        log = run.stderr.read()
    assert ("a loader process died" in log) == (victim == "worker")
    deadline = time.monotonic() + 30
    while any(map(is_running, workers)) and time.monotonic() < deadline:
        time.sleep(0.05)
    assert not any(map(is_running, workers))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("shape: [3, 8, 8]", "holds 56x48 colour images, but this net is for 8x8 colour"),
        ("classes: 11", "has labels up to 11, but this net is for 11 classes"),
    ],
)
def test_data_that_the_net_was_not_written_for_is_refused(small_lmdbs, options, message):
    advice = f"Write prototxts for this data: run make_prototxt with --data {small_lmdbs[0]}"
    with pytest.raises(caffe.CaffeError, match=re.escape(f"{message}. {advice}")):
        make_net(face_data(small_lmdbs[0], f"batch_size: 2, {options}"))
