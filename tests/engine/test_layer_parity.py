import pytest

from tests.engine.layer_cases import CASES
from tests.support import pycaffe
from tests.support.checks import assert_close


@pytest.fixture(scope="module")
def on_stock(stock):
    return stock.call(pycaffe.each, pycaffe.forward_and_backward, CASES)


@pytest.mark.parametrize("name", CASES)
def test_layer_matches_stock(name, on_stock):
    assert_close(pycaffe.forward_and_backward(*CASES[name]), on_stock[name])
