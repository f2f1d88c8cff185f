import re

import pytest

import caffe
from caffe.native import REFUSED_TYPES
from tests.engine.layer_cases import CASES, layer
from tests.engine.test_data_layers import DATA_CASES
from tests.support import pycaffe
from tests.support.checks import assert_close


@pytest.fixture(scope="module")
def on_stock(stock):
    return stock.call(pycaffe.each, pycaffe.forward_and_backward, CASES)


@pytest.mark.parametrize("name", CASES)
def test_layer_matches_stock(name, on_stock):
    assert_close(pycaffe.forward_and_backward(*CASES[name]), on_stock[name])


def test_every_stock_type_is_compared_or_refused(stock):
    texts = [layers for layers, *_ in CASES.values()] + list(DATA_CASES.values())
    compared = {"Input", *re.findall(r'type: "([A-Z]\w+)"', "".join(texts))}
    assert compared == set(caffe.layer_type_list())
    assert compared | set(REFUSED_TYPES) == set(stock.call(pycaffe.layer_types))


@pytest.mark.parametrize("kind", [*REFUSED_TYPES, "Data"])
def test_what_is_not_supported_is_refused_by_name(kind):
    name = "LevelDB" if kind == "Data" else kind
    with pytest.raises(caffe.CaffeError, match=f"{name} is not supported"):
        pycaffe.make_net(layer(kind, bottoms=""))
