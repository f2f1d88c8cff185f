"""The examples in the engine's docstrings give the output that they show."""

import doctest
import importlib

import pytest

MODULES = [
    "caffe.coord_map",
    "caffe.formats.model",
    "caffe.glog",
    "caffe.io",
    "caffe.net_spec",
    "caffe.runtime",
    "facecaffe_files.snapshot_names",
]


@pytest.mark.parametrize("name", MODULES)
def test_examples(name):
    failed, attempted = doctest.testmod(importlib.import_module(name))
    assert attempted > 0
    assert failed == 0
