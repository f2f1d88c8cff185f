"""Inside a user's process, the layers print nothing, and their loaders find the right code."""

import logging
import os
import subprocess

import numpy as np
import pytest

from caffe_layers.data.faces import FaceOptions
from caffe_layers.data.loader import BatchLoader
from face_io import calls
from face_io.errors import InputError, OverlapError
from face_io.pixels.images import encode_image
from tests.support.caffes import CHECKOUT
from tests.support.gradients import our_layer
from tests.support.pycaffe import net_over

# It has no `__main__` guard, a stderr with no file number, and runs the net on another thread.
# It finds our packages by editing sys.path, and then moves among files with harmful names.
SCRIPT = """
import io, logging, os, sys, threading
checkout, folder = sys.argv[1:]
sys.path.insert(0, checkout)
import caffe, caffe_layers
from face_io import calls
from face_io.errors import InputError
from face_io.log import log
caffe_layers.FaceData, caffe_layers.CenterLoss
sys.path[0] = ""
os.chdir(folder)
sys.stderr = io.StringIO()
log.addHandler(logging.StreamHandler(sys.stdout))
log.setLevel(logging.INFO)

def run():
    with calls.entered(in_python=True, shows_progress=False):
        net = caffe.Net("net", caffe.TRAIN)
        try:
            print("labels", net.forward(["label"])["label"].tolist())
        except (InputError, RuntimeError) as error:
            print("raised", error)
    print("children", open("/proc/thread-self/children").read().split())

thread = threading.Thread(target=run)
thread.start()
thread.join()
print(sys.stderr.getvalue(), end="", file=sys.__stderr__)
"""


def run_as_a_user(any_caffe, folder, sizes):
    for number, size in enumerate(sizes):
        image = np.zeros((size, size, 3), np.uint8)
        (folder / f"{number}.png").write_bytes(encode_image(image, True))
    (folder / "list.txt").write_text("0.png 0\n1.png 1\n")
    options = "{source: list.txt, batch_size: 2, shuffle: false, workers: 2}"
    layers = our_layer("FaceData", options, "", "data label")
    layers += our_layer("CenterLoss", "{classes: 2}", "data label", "loss")
    (folder / "net").write_text(layers)
    for name in ["random", "pickle", "numpy", "data_prep", "face_io", "caffe"]:
        (folder / f"{name}.py").write_text("raise SystemExit('the user has their own')")
    environment = {**any_caffe.env, "GLOG_minloglevel": "2"}
    del environment["PYTHONPATH"]
    command = [any_caffe.bin / "python", "-c", SCRIPT, CHECKOUT, folder]
    done = subprocess.run(command, env=environment, cwd="/", capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout.splitlines()


def test_a_net_runs_among_the_users_own_files(any_caffe, tmp_path):
    assert run_as_a_user(any_caffe, tmp_path, sizes=[8, 8]) == [
        "list.txt: 2 images, 8x8 colour, in 2 classes",
        "CenterLoss has no loss_weight, so it trains nothing itself",
        "labels [0.0, 1.0]",
        "children []",
    ]


def test_an_error_is_raised_and_not_printed(any_caffe, tmp_path):
    _, raised, children = run_as_a_user(any_caffe, tmp_path, sizes=[8, 9])
    assert raised.startswith("raised ")
    assert "FaceData: list.txt: 1.png is 9x9 colour" in raised
    assert children == "children []"


def test_an_error_keeps_its_exact_kind(monkeypatch):
    def refuse(options):
        raise OverlapError("Split the images again")

    monkeypatch.setattr(FaceOptions, "open_faces", refuse)
    layer = our_layer("FaceData", "{source: a, batch_size: 1}", "", "data label")
    in_python = calls.entered(in_python=True, shows_progress=False)
    with in_python, pytest.raises(OverlapError, match="Split the images again"):
        net_over(layer, {})


class Noisy:
    """A source of batches that prints, and that crashes at its second step."""

    shapes = ((1,),)

    def fill(self, step, arrays):
        if step == 1:
            raise ZeroDivisionError("a bug")
        os.write(2, b"premature end of JPEG file\n")


def test_what_a_loader_prints_goes_to_the_log_or_the_error(capfd, caplog):
    with calls.entered(in_python=True, shows_progress=False):
        loader = BatchLoader(Noisy(), workers=2)
        loader.batch(0)
        with pytest.raises(InputError, match=r"(?s)died with status 1.*ZeroDivisionError: a bug"):
            loader.batch(1)
    said = ("facecaffe", logging.WARNING, "a loader process says: premature end of JPEG file")
    assert said in caplog.record_tuples
    assert capfd.readouterr() == ("", "")
