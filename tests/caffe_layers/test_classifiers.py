import math

import numpy as np
import pytest
import torch
from pytorch_metric_learning import losses

import caffe
from caffe_layers.counter import read_count
from tests.support.checks import assert_close
from tests.support.gradients import LOSS_WEIGHT, examine, our_layer
from tests.support.pycaffe import each, net_over

X = np.random.RandomState(1).randn(8, 3).astype(np.float32)
LABELS = np.arange(8) % 5
SOFTMAX = (
    f'layer {{ name: "loss" type: "SoftmaxWithLoss" bottom: "z" bottom: "label" top: "loss" '
    f"loss_weight: {LOSS_WEIGHT} }}"
)


def psi(angle, m):
    k = math.floor(m * angle / math.pi)
    return (-1) ** k * math.cos(m * angle) - 2 * k


# The options, and the own class's logit from its angle and the feature's length.
METHODS = {
    "NormFace": ("scale: 4", lambda t, length: 4 * math.cos(t)),
    "CosFace": ("scale: 4, margin: 0.3", lambda t, length: 4 * (math.cos(t) - 0.3)),
    "ArcFace": (
        "scale: 4, margin: 0.9",
        lambda t, length: (
            4 * (math.cos(t + 0.9) if t < math.pi - 0.9 else math.cos(t) - 0.9 * math.sin(0.9))
        ),
    ),
    "SphereFace": (
        "base: 0, lambda_min: 2",
        lambda t, length: length * (2 * math.cos(t) + psi(t, 4)) / 3,
    ),
}


def classifier(name, options, tops="z"):
    return our_layer(
        name, f"{{classes: 5, {options}}}", "x" if name == "NormFace" else "x label", tops
    )


@pytest.fixture(scope="module")
def examined(any_caffe):
    inputs = {"x": X, "label": LABELS}
    cases = {
        name: (classifier(name, options) + SOFTMAX, inputs)
        for name, (options, _) in METHODS.items()
    }
    return any_caffe.call(each, examine, cases)


@pytest.mark.parametrize("name", METHODS)
def test_the_loss_matches_a_loop(examined, name):
    total, own_angles = 0, []
    for x, label in zip(X, LABELS):
        length = np.linalg.norm(x)
        angles = [
            math.acos(x @ w / length / np.linalg.norm(w))
            for w in examined[name]["parameters"][name][0]
        ]
        logits = [(length if name == "SphereFace" else 4) * math.cos(angle) for angle in angles]
        logits[label] = METHODS[name][1](angles[label], length)
        total += math.log(sum(map(math.exp, logits))) - logits[label]
        own_angles.append(angles[label])
    assert min(own_angles) < math.pi / 2 < math.pi - 0.9 < max(own_angles)  # Every branch is used.
    assert examined[name]["outputs"]["loss"] == pytest.approx(total / len(X), rel=1e-5)


@pytest.mark.parametrize("name", METHODS)
def test_gradients_match_finite_differences(examined, name):
    result, learned = examined[name], 2 if name == "NormFace" else 1
    assert_close(result["gradient"], result["numeric gradient"], 1e-3)
    diffs = result["parameter diffs"][name][:learned]
    assert_close(diffs, result["numeric parameter gradients"][name][:learned], 1e-3)
    assert_close(result["parameter diffs twice"][name][:learned], [2 * diff for diff in diffs])


@pytest.mark.parametrize(
    ("name", "reference"),
    [
        ("NormFace", losses.NormalizedSoftmaxLoss(5, 3, temperature=1 / 4)),
        ("CosFace", losses.CosFaceLoss(5, 3, margin=0.3, scale=4)),
        ("ArcFace", losses.ArcFaceLoss(5, 3, margin=math.degrees(0.9), scale=4)),
    ],
)
def test_pytorch_metric_learning_agrees(examined, name, reference):
    result, x = examined[name], torch.tensor(X, requires_grad=True)
    reference.W = torch.nn.Parameter(torch.tensor(result["parameters"][name][0].T))
    loss = reference(x, torch.tensor(LABELS))
    (LOSS_WEIGHT * loss).backward()
    assert result["outputs"]["loss"] == pytest.approx(loss.item(), rel=1e-5)
    assert_close(result["gradient"], x.grad.numpy())
    assert_close(result["parameter diffs"][name][0], reference.W.grad.numpy().T)


def test_no_margin_applies_in_testing():
    def logits(name):
        return net_over(
            classifier(name, "scale: 4"), {"x": X, "label": LABELS}, caffe.TEST
        ).forward()["z"]

    assert_close([logits("CosFace"), logits("ArcFace")], [logits("NormFace")] * 2, 0)


def test_spherefaces_lambda_anneals_from_a_count_that_is_saved(tmp_path):
    def make():
        return net_over(
            classifier("SphereFace", "lambda_min: 700", "z lambda"), {"x": X, "label": LABELS}
        )

    first, second = make(), make()
    seen = [first.forward()["lambda"].item() for _ in range(2)]
    first.params["SphereFace"][1].data[...] *= 0.99  # As weight decay would.
    first.save(tmp_path / "model")
    second.copy_from(tmp_path / "model")
    seen += [second.forward()["lambda"].item() for _ in range(2)]
    assert seen == pytest.approx([1000 / 1.12, 1000 / 1.24, 1000 / 1.36, 700])
    assert read_count(second.params["SphereFace"][1]) == 4


def test_spherefaces_lambda_can_start_from_a_later_iteration():
    layers = classifier("SphereFace", "iteration: 9, keep_count: false", "z lambda")
    net = net_over(layers, {"x": X, "label": LABELS})
    assert [net.forward()["lambda"].item() for _ in range(2)] == pytest.approx(
        [1000 / 2.2, 1000 / 2.32]
    )
    assert len(net.params["SphereFace"]) == 1
