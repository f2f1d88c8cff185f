import numpy as np
import pytest

import caffe
from tests.engine.layer_cases import layer
from tests.engine.parity.recurrent import RECURRENT, recurrent
from tests.support import pycaffe
from tests.support.checks import assert_close


def zeros(shapes):
    return {name: np.zeros(shape) for name, shape in shapes.items()}


@pytest.mark.parametrize("name", RECURRENT.cases)
def test_passes_match_stock(name):
    assert_close(RECURRENT.on_engine(name), RECURRENT.stored(name))


@pytest.mark.parametrize("kind", ["RNN", "LSTM"])
def test_a_sequence_may_come_in_parts_of_any_length(kind):
    layers, shapes = recurrent(kind, 5, [4], [], False)
    x = np.random.RandomState(0).randn(*shapes["x"])
    whole = pycaffe.net_over(layers, zeros(shapes))
    parted = pycaffe.net_over(layers, zeros(shapes))
    for net in whole, parted:
        pycaffe.randomize_parameters(net)
    parts = []
    for part in x[:2], x[2:]:
        parted.blobs["x"].reshape(*part.shape)
        parted.blobs["cont"].reshape(*part.shape[:2])
        parts.append(parted.forward(x=part, cont=np.ones(part.shape[:2]))["y"].copy())
    assert_close(np.concatenate(parts), whole.forward(x=x, cont=np.ones(x.shape[:2]))["y"])


def test_a_state_that_cannot_learn_is_reported_once_and_debug_info_shows_each_step():
    layers, shapes = recurrent("LSTM", 2, [4], [], True)
    net = pycaffe.net_over(
        layers.replace("num_output", "debug_info: true num_output"), zeros(shapes)
    )
    lines = []
    with caffe.glog.sent_to(lambda _, message: lines.append(message)):
        net.forward()
        net.backward()
        net.backward()
    assert len(lines) == 3
    assert "top blob h_2 data: 0" in lines[1]
    assert "layer 'LSTM' sends no gradient to the state" in lines[2]


@pytest.mark.parametrize(
    ("options", "shapes", "message"),
    [
        ("", {"x": (3, 2, 4), "cont": (3, 2)}, "needs a num_output"),
        ("num_output: 2", {"x": (3, 2, 4), "cont": (2, 3)}, r"markers, must have the shape \(3, 2"),
        ("num_output: 2", {"x": (3, 2, 4), "cont": (3, 2), "s": (3, 4)}, "its static input"),
        ("num_output: 2 expose_hidden: true", {"x": (3, 2, 4), "cont": (3, 2)}, "takes 4 bottoms"),
    ],
)
def test_wrong_bottoms_are_refused(options, shapes, message):
    text = layer("LSTM", f"recurrent_param {{ {options} }}", " ".join(shapes))
    with pytest.raises(caffe.CaffeError, match=message):
        pycaffe.net_over(text, zeros(shapes))
