"""Small nets to export, and a runtime to run what comes of them."""

import numpy as np

import caffe
from facecaffe.recognition.runtimes.on_onnxruntime import _onnxruntime
from tests.support.pycaffe import input_layer, make_net, randomize_parameters

onnxruntime = _onnxruntime()  # A plain import would report its use.


def saved_net(folder, layers, **input_shapes):
    """A net with random weights, and its deploy file and caffemodel."""
    text = input_layer(**input_shapes) + layers
    net = make_net(text, caffe.TEST)
    randomize_parameters(net)
    net.save(folder / "weights")
    (folder / "deploy").write_text(text)
    return net, (folder / "deploy", folder / "weights")


def on_onnx_runtime(model, inputs):
    """The outputs of a model, which is a message or a file."""
    is_message = hasattr(model, "SerializeToString")
    session = onnxruntime.InferenceSession(model.SerializeToString() if is_message else model)
    return session.run(None, {name: np.asarray(x) for name, x in inputs.items()})
