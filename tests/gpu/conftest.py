"""These tests use GPU 0 where PyTorch sees one, and else the stand-in."""

import pytest

from tests.gpu.devices import StandIn, the_gpu


@pytest.fixture
def gpu(request):
    found = the_gpu()
    if isinstance(found, StandIn) and request.config.getoption("--real-gpu"):
        pytest.exit("PyTorch sees no GPU. `facecaffe check_caffe --gpu 0` says why.", 1)
    with found.available():
        yield found
