import pytest

from tests.engine.parity.random_nets import CASES, RANDOM_NETS
from tests.engine.random_nets import running


@pytest.fixture(scope="module")
def results():
    return {name: running.run_on_engine(*case) for name, case in CASES.items()}


@pytest.mark.parametrize("name", CASES)
def test_a_random_net_matches_stock(results, name):
    ours, has_warned = results[name]
    running.assert_agreement(ours, RANDOM_NETS.stored(name), has_warned)


def test_warnings_excuse_only_a_few_nets_from_comparing_gradients(results):
    warned = [name for name, (_, has_warned) in results.items() if has_warned]
    assert 0 < len(warned) <= len(CASES) // 4
