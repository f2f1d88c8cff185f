import numpy as np

import caffe
from tests.support.checks import assert_close
from tests.support.gradients import our_layer
from tests.support.pycaffe import net_over

X = np.random.RandomState(0).randn(4, 3).astype(np.float32)
LABELS = np.array([37, 2, 37, 20])
SAMPLED = our_layer("CosFace", "{classes: 40, scale: 4, sample_rate: 0.25}", "x label", "z own")


def softmax(labels):
    ends = f'bottom: "z" bottom: "{labels}" top: "loss" propagate_down: [true, false]'
    return f'layer {{ name: "loss" type: "SoftmaxWithLoss" {ends} }}'


def step(net):
    net.params["CosFace"][0].diff[...] = 0
    loss = net.forward()["loss"].item()
    net.backward()
    return loss, net.blobs["x"].diff.copy(), net.params["CosFace"][0].diff.copy()


def sampled_and_whole():
    """One sampled step, and the same step by a whole classifier of just the classes it used."""
    net = net_over(SAMPLED + softmax("own"), {"x": X, "label": LABELS})
    loss, gradient, weight_diff = step(net)
    used = np.flatnonzero(weight_diff.any(1))
    layers = our_layer("CosFace", f"{{classes: {len(used)}, scale: 4}}", "x label", "z")
    whole = net_over(layers + softmax("label"), {"x": X, "label": np.searchsorted(used, LABELS)})
    whole.params["CosFace"][0].data[...] = net.params["CosFace"][0].data[used]
    used_next = np.flatnonzero(step(net)[2].any(1))
    return [loss, gradient, weight_diff[used]], list(step(whole)), used, used_next


def test_a_step_is_that_of_a_classifier_of_the_sampled_classes(any_caffe):
    sampled, whole, used, used_next = any_caffe.call(sampled_and_whole)
    assert_close(sampled, whole)
    assert len(used) == len(used_next) == 10
    assert set(LABELS) <= set(used) & set(used_next)
    assert set(used) != set(used_next)


def test_testing_uses_every_class():
    outputs = net_over(SAMPLED, {"x": X, "label": LABELS}, caffe.TEST).forward()
    assert outputs["z"].shape == (4, 40)
    assert outputs["own"].tolist() == LABELS.tolist()


def test_a_small_rate_still_leaves_room_for_the_batchs_own_classes():
    layers = our_layer("CosFace", "{classes: 40, sample_rate: 0.01}", "x label", "z own")
    outputs = net_over(layers, {"x": X, "label": np.array([37, 2, 5, 20])}).forward()
    assert outputs["z"].shape == (4, 4)
    assert outputs["own"].tolist() == [3, 0, 1, 2]
