"""Where overheads count most: one image through pycaffe, and training a net of LeNet's size."""

from __future__ import annotations

import statistics
import sys
import timeit
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.commands import CHECKOUT, ENGINE, STOCK, Finished, real_data, run, tool
from benchmarks.speed.race import Contender, Race
from benchmarks.speed.training import training

LENET = """
layer { name: "data" type: "Data" top: "x" top: "label" transform_param { scale: 0.004 }
        data_param { source: "%s" batch_size: %d backend: LMDB } }
layer { name: "c1" type: "Convolution" bottom: "x" top: "c1" convolution_param {
        num_output: 20 kernel_size: 5 weight_filler { type: "xavier" } } }
layer { name: "p1" type: "Pooling" bottom: "c1" top: "p1"
        pooling_param { kernel_size: 2 stride: 2 } }
layer { name: "c2" type: "Convolution" bottom: "p1" top: "c2" convolution_param {
        num_output: 50 kernel_size: 5 weight_filler { type: "xavier" } } }
layer { name: "p2" type: "Pooling" bottom: "c2" top: "p2"
        pooling_param { kernel_size: 2 stride: 2 } }
layer { name: "f1" type: "InnerProduct" bottom: "p2" top: "f1" inner_product_param {
        num_output: 500 weight_filler { type: "xavier" } } }
layer { name: "relu" type: "ReLU" bottom: "f1" top: "f1" }
layer { name: "f2" type: "InnerProduct" bottom: "f1" top: "f2" inner_product_param {
        num_output: 300 weight_filler { type: "xavier" } } }
layer { name: "loss" type: "SoftmaxWithLoss" bottom: "f2" bottom: "label" top: "loss" }
"""


def one_image(deploy: Path, bin_folder: Path) -> Contender:
    def contender(_: Path) -> Finished:
        done = run(bin_folder, "python", "-m", __name__, deploy)
        return done._replace(seconds=float(done.output.split()[-1]))

    return contender


def _single_images(race: Race) -> None:
    shared = real_data() / "prototxt"
    for title, deploy in [
        ("caffe-face's deploy net", shared / "ydwen+caffe-face/face_example/face_deploy.prototxt"),
        ("MobileFaceNet", real_data() / "models/mobilefacenet/deploy.prototxt"),
        ("NN2", CHECKOUT / "prototxt/facenet/deploy.prototxt"),
        ("DeepID2", CHECKOUT / "prototxt/deepid2/deploy.prototxt"),
        ("MTCNN's O-Net", real_data() / "models/mtcnn/det3.prototxt"),
    ]:
        ours = {"engine": one_image(deploy, ENGINE)}
        race.run(f"One image through {title}", ours, {"stock": one_image(deploy, STOCK)})


def _lenet(race: Race) -> None:
    data = race.folder / "db"
    tool("build_lmdb", race.lfw_faces(512), data, gray=True, resize="28x28")
    solver = race.folder / "solver"
    for batch in 64, 8:
        net = LENET % (data, batch)
        solver.write_text(f'net_param {{ {net} }} base_lr: 0.01 momentum: 0.9 lr_policy: "fixed"')
        ours = {"engine": training(solver, 200, ENGINE, every=20)}
        peers = {"stock": training(solver, 200, STOCK, every=20)}
        race.run(f"A step of LeNet, batch {batch}", ours, peers)


def measure(race: Race) -> None:
    _single_images(race)
    _lenet(race)


def time_forward(deploy: str) -> None:
    import caffe

    net: Any = caffe.Net(deploy, caffe.TEST)
    (name,) = net.inputs
    image = np.random.default_rng(0).normal(size=(1, *tuple(net.blobs[name].shape)[1:]))
    net.blobs[name].reshape(*image.shape)
    seconds = timeit.repeat(lambda: net.forward(**{name: image}), number=1, repeat=21)
    print(statistics.median(seconds))


if __name__ == "__main__":
    time_forward(sys.argv[1])
