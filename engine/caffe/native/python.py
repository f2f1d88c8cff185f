"""Layers of type Python: the user's own subclass of `caffe.Layer`, called directly."""

from __future__ import annotations

import importlib
import os
import sys
from types import ModuleType

from caffe.errors import CaffeError
from caffe.layer import Layer
from caffe.native.base import REGISTRY
from caffe.proto.caffe_pb2 import LayerParameter


def _import(module_name: str) -> ModuleType:
    if not module_name or module_name.startswith("."):
        raise CaffeError(f"python_param's module is {module_name!r}; give a dotted module name")
    try:
        return importlib.import_module(module_name)
    except ModuleNotFoundError as error:
        is_itself_missing = module_name == error.name or module_name.startswith(f"{error.name}.")
        if not is_itself_missing:
            raise  # One of the module's own imports failed, and the traceback shows which.
        raise CaffeError(
            f"{sys.executable} finds no module {module_name!r} in {sys.path}. Give a dotted "
            "module name, not a file name, and put its folder on PYTHONPATH."
        ) from None


def _create(spec: LayerParameter) -> Layer:
    module = _import(spec.python_param.module)
    class_name = spec.python_param.layer
    layer_class = getattr(module, class_name, None)
    if not (isinstance(layer_class, type) and issubclass(layer_class, Layer)):
        raise CaffeError(f"{module.__file__} has no subclass of caffe.Layer named {class_name!r}")
    layer = layer_class(spec)
    # Stock Caffe sets these after __init__, which may have given them placeholder values.
    layer.param_str = os.fsdecode(spec.python_param.param_str)  # It may hold a path.
    layer.phase = spec.phase
    return layer


REGISTRY["Python"] = _create
