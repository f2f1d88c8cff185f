import re

import numpy as np
import pytest

import caffe
from caffe.native import REFUSED_TYPES
from tests.engine.layer_cases import CASES, layer
from tests.engine.parity.data import DATA_CASES
from tests.engine.parity.interface import INTERFACE
from tests.engine.parity.layers import LAYERS
from tests.engine.parity.recurrent import RECURRENT_CASES
from tests.support import pycaffe
from tests.support.checks import assert_close


@pytest.mark.parametrize("name", CASES)
def test_layer_matches_stock(name):
    assert_close(LAYERS.on_engine(name), LAYERS.stored(name))


def test_only_an_empty_pooling_window_gives_nan():
    (name,) = (name for name in CASES if any("NaN" in key for key in LAYERS.stored(name)))
    assert "AVE kernel_h: 3 kernel_w: 3 stride_h: 4 stride_w: 2 pad_h: 0 pad_w: 0" in CASES[name][0]
    # The last row of windows lies outside the image, where Caffe divides 0 by 0.
    is_nan = LAYERS.stored(name)["NaN in y"]
    assert np.all(is_nan[:, :, -1])
    assert not np.any(is_nan[:, :, :-1])


def test_parameters_start_as_on_stock():
    assert_close(INTERFACE.on_engine("first parameters"), INTERFACE.stored("first parameters"))


def test_every_stock_type_is_compared_or_refused():
    texts = [layers for layers, *_ in CASES.values()] + list(DATA_CASES.values())
    texts += [layers for layers, *_ in RECURRENT_CASES.values()]
    compared = {"Input", *re.findall(r'type: "([A-Z]\w+)"', "".join(texts))}
    assert compared | {"Clip", "Swish"} == set(caffe.layer_type_list())
    assert compared | set(REFUSED_TYPES) == set(INTERFACE.stored("layer types"))


@pytest.mark.parametrize("kind", REFUSED_TYPES)
def test_what_is_not_supported_is_refused_by_name(kind):
    with pytest.raises(caffe.CaffeError, match=f"{kind} is not supported"):
        pycaffe.make_net(layer(kind, bottoms=""))
