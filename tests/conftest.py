import os
from pathlib import Path

import pytest

from tests.support.caffes import ENGINE, STOCK


def pytest_addoption(parser):
    parser.addoption(
        "--no-skips", action="store_true", help="fail where stock Caffe or the real data is missing"
    )


def _missing(request, reason):
    (pytest.fail if request.config.getoption("--no-skips") else pytest.skip)(reason)


@pytest.fixture(scope="session")
def engine():
    return ENGINE


@pytest.fixture(scope="session")
def stock(request):
    if not (STOCK.bin / "caffe").exists():
        _missing(request, "needs stock Caffe: run `make stock-caffe`")
    return STOCK


@pytest.fixture(scope="session", params=["engine", "stock"])
def any_caffe(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(scope="session")
def real_data(request):
    folder = os.environ.get("FACECAFFE_DATA")
    if not folder or not Path(folder).is_dir():
        _missing(request, "needs the real data: set FACECAFFE_DATA (see docs/contributing.md)")
    return Path(folder).resolve()
