"""A tiny face model, and running it on either Caffe."""

import contextvars
from concurrent.futures import ThreadPoolExecutor

import numpy as np

import caffe
from face_io import calls
from facecaffe.recognition.choice import ModelChoice
from facecaffe.recognition.runner import FeatureModel
from tests.support.pycaffe import input_layer, make_net, randomize_parameters

DEPLOY = (
    input_layer(data=(1, 3, 112, 96))
    + """
layer { name: "c" type: "Convolution" bottom: "data" top: "c"
        convolution_param { num_output: 8 kernel_size: 8 stride: 8 } }
layer { name: "n" type: "BatchNorm" bottom: "c" top: "c" }
layer { name: "p" type: "PReLU" bottom: "c" top: "c" }
layer { name: "f" type: "InnerProduct" bottom: "c" top: "f" inner_product_param { num_output: 16 } }
"""
)


def write_model(folder, deploy=DEPLOY, seed=0):
    """Return the deploy file and the weights."""
    folder.mkdir(exist_ok=True)
    net = make_net(deploy, caffe.TEST)
    randomize_parameters(net, seed)
    net.save(str(folder / "w.caffemodel"))
    (folder / "deploy.prototxt").write_text(deploy)
    return folder / "deploy.prototxt", folder / "w.caffemodel"


def pixels(count):
    return np.random.RandomState(0).randint(0, 256, (count, 112, 96, 3)).astype(np.uint8)


def load(files, **settings):
    """A model whose call has ended. Threads have two cores, whatever the machine has."""
    with calls.entered(in_python=True, shows_progress=False):
        return FeatureModel(ModelChoice(*files, **settings), cores=2)


def features(model, count=5):
    return model.run(pixels(count), [model.blob])[0]


def features_by_threads(model, counts):
    with calls.entered(in_python=True, shows_progress=False), ThreadPoolExecutor(4) as pool:
        runs = [pool.submit(contextvars.copy_context().run, features, model, n) for n in counts]
        return [run.result(timeout=60) for run in runs]


def by_default(files, counts):
    model = load(files)
    return model.runtime, features_by_threads(model, counts)
