"""The tests beside this one, and check_caffe, catch faults that are planted in the stand-in."""

import math

import pytest
import torch

import facecaffe
from caffe.native.activations import ELU
from caffe.runtime import settings
from facecaffe.training.starting.gpu_check import difference_from_cpu
from tests.engine.layer_cases import CASES
from tests.gpu import stand_in, test_gpu_layers, test_gpu_recipes
from tests.gpu.devices import StandIn
from tests.gpu.test_gpu_recipes import recipes  # noqa: F401


def no_gradient_of_slopes(arguments, result):
    if arguments[-1] == [False, True, False]:  # Only PReLU asks this of a batch norm's backward.
        result[1].zero_()


def statistics_that_are_nan(arguments, _result):
    if arguments[5]:  # In training only, where the outputs do not show it.
        arguments[4].fill_(math.nan)


def shifted_gradient(_arguments, result):
    result.copy_(result.roll(1, -1))


def rounded_as_tf32(_arguments, result):
    result.copy_(result.half())  # It has the same ten bits.


# The operation, its fault, the layer whose cases must show it, and what check_caffe must name.
FAULTS = [
    ("native_batch_norm_backward", no_gradient_of_slopes, "PReLU", "blob 0 of 'prelu'"),
    ("native_batch_norm", statistics_that_are_nan, "BatchNorm", "BatchNorm's statistic 1"),
    ("avg_pool2d_backward", shifted_gradient, "Pooling", "blob 0 of 'dense'"),
    ("convolution", rounded_as_tf32, "Convolution", "the output 'conv'"),
]


@pytest.fixture
def gpu():
    with StandIn().available():
        yield StandIn()


@pytest.mark.parametrize(("operation", "fault", "kind", "named"), FAULTS)
def test_the_layers_and_check_caffe_show_it(gpu, monkeypatch, operation, fault, kind, named):
    monkeypatch.setitem(stand_in.faults, operation, fault)
    with pytest.raises(AssertionError, match="Not equal to tolerance"):
        for case in CASES:
            if case.startswith(f"{kind}-"):
                test_gpu_layers.test_it_matches_stock(gpu, "layers", case)
    with pytest.raises(facecaffe.InputError, match=f"GPU 0 gives wrong results: .*{named}"):
        difference_from_cpu(0)


@pytest.mark.parametrize(("operation", "fault"), [fault[:2] for fault in FAULTS[:2]])
def test_a_recipe_shows_it(gpu, recipes, monkeypatch, operation, fault):  # noqa: F811
    monkeypatch.setitem(stand_in.faults, operation, fault)
    with pytest.raises(AssertionError, match="Not equal to tolerance"):
        test_gpu_recipes.test_float32_matches_the_cpu_and_never_waits(gpu, recipes, "mobilefacenet")


@pytest.mark.parametrize(
    ("spoil", "error", "words"),
    [
        (lambda y: y * float(y.detach().max()) ** 0, AssertionError, "the host waits"),
        (lambda y: y + torch.zeros(y.shape), Exception, "all tensors on one device"),
    ],
)
def test_a_wait_and_a_tensor_on_the_host_show(gpu, recipes, monkeypatch, spoil, error, words):  # noqa: F811
    compute = ELU.compute

    def spoiled(self, x):
        return compute(self, x) if settings.device == "cpu" else spoil(compute(self, x))

    monkeypatch.setattr(ELU, "compute", spoiled)
    with pytest.raises(error, match=words):
        test_gpu_recipes.test_float32_matches_the_cpu_and_never_waits(gpu, recipes, "softmax")
