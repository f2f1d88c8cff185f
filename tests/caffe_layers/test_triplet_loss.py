import functools
import itertools
import tracemalloc

import numpy as np
import pytest
import torch
from pytorch_metric_learning import distances, losses, miners

from caffe_layers.maths import triplet
from caffe_layers.maths.mining import MINERS
from tests.support.checks import assert_close
from tests.support.gradients import LOSS_WEIGHT, examine, our_layer
from tests.support.pycaffe import each, net_over


def by_loops(x, labels, margin, mining):
    """The active triplets, the loss and its gradient."""
    x = x.astype(float)
    distance = ((x[:, None] - x[None]) ** 2).sum(2)
    chosen = []
    for a, row in enumerate(distance):
        positives = [p for p in range(len(x)) if p != a and labels[p] == labels[a]]
        negatives = sorted(
            (n for n in range(len(x)) if labels[n] != labels[a]), key=row.__getitem__
        )
        if mining == "hard":
            positives, negatives = sorted(positives, key=lambda p: -row[p])[:1], negatives[:1]
        for p in positives:
            allowed = [n for n in negatives if row[n] > row[p] or not mining.startswith("semihard")]
            allowed = allowed[:1] if mining == "semihard" else allowed
            chosen += [(a, p, n) for n in allowed if row[n] < row[p] + margin]
    loss, gradient = 0, np.zeros_like(x)
    for a, p, n in chosen:
        loss += distance[a, p] - distance[a, n] + margin
        gradient[[a, p, n]] += 2 * np.array([x[n] - x[p], x[p] - x[a], x[a] - x[n]])
    return chosen, loss / max(len(chosen), 1), gradient / max(len(chosen), 1)


@pytest.mark.parametrize("mining", MINERS)
@pytest.mark.parametrize("library", [np, torch])
def test_blocks_of_sorted_rows_match_loops(mining, library, monkeypatch):
    monkeypatch.setattr(triplet, "_DISTANCES_PER_BLOCK", 7 * 30)
    random = np.random.RandomState(0)
    x, labels = random.randn(30, 3) / 2, random.randint(0, 9, 30)
    report, gradient = triplet.triplet_loss(
        library.asarray(x), library.asarray(labels), 0.5, mining
    )
    chosen, loss, expected = by_loops(x, labels, 0.5, mining)
    assert len(chosen) > 20
    assert float(report.loss) == pytest.approx(loss, rel=1e-9)
    assert_close(np.asarray(gradient), expected, 1e-9)


@pytest.mark.parametrize("mining", MINERS)
def test_equal_distances_are_neither_beyond_nor_within(mining):
    grid = np.array(list(itertools.product([-1.0, 0, 1], repeat=2)) * 2, np.float32)
    labels = np.random.RandomState(1).randint(0, 3, len(grid))
    report, _ = triplet.triplet_loss(grid, labels, 2, mining)
    assert report.loss == pytest.approx(by_loops(grid, labels, 2, mining)[1])


def smooth_batch(margin):
    """A batch in which no small step changes which triplets are chosen."""
    labels = np.array([0, 0, 0, 1, 1, 2])
    random = np.random.RandomState(0)
    while True:
        x = random.randn(6, 3).astype(np.float32) / 2
        distance = ((x[:, None] - x[None]) ** 2).sum(2)
        gaps = np.abs(distance[:, :, None] - distance[:, None, :])[:, ~np.eye(6, dtype=bool)]
        counts = [len(by_loops(x, labels, margin, mining)[0]) for mining in MINERS]
        if min(gaps.min(), np.abs(gaps - margin).min()) > 0.04 and len(set(counts)) == 4:
            return x, labels


@pytest.fixture(scope="module")
def examined(any_caffe):
    x, labels = smooth_batch(0.9)
    weight = f"loss_weight: {LOSS_WEIGHT}"
    layers = {
        m: our_layer("TripletLoss", f"{{margin: 0.9, mining: {m}}}", "x label", "loss", weight)
        for m in MINERS
    }
    cases = {mining: (layer, {"x": x, "label": labels}) for mining, layer in layers.items()}
    return x, labels, any_caffe.call(each, examine, cases)


@pytest.mark.parametrize("mining", MINERS)
def test_the_layer_matches_loops_and_finite_differences(examined, mining):
    x, labels, results = examined
    _, loss, gradient = by_loops(x, labels, 0.9, mining)
    assert loss > 0
    assert results[mining]["outputs"]["loss"] == pytest.approx(loss, rel=1e-5)
    assert_close(results[mining]["gradient"], LOSS_WEIGHT * gradient, 1e-5)
    assert_close(results[mining]["gradient"], results[mining]["numeric gradient"], 1e-3)


def test_the_report_on_points_along_a_line():
    x, labels = np.array([[0.0], [1], [2.1], [5]]), np.array([0, 0, 1, 1])
    report, _ = triplet.triplet_loss(x, labels, 0.5, "all")
    assert report.accuracy == 3 / 4  # Only 2.1 has a stranger as its nearest.
    assert report.active_share == 3 / 8
    assert report.positive_distance == pytest.approx((1 + 2.9**2) / 2)
    assert report.negative_distance == pytest.approx((2.1**2 + 25 + 1.1**2 + 16) / 4)


@pytest.mark.parametrize(
    ("mining", "candidates"), [("all", 26), ("semihard_all", 26), ("semihard", 8), ("hard", 5)]
)
def test_the_active_share_is_of_the_triplets_that_the_mining_considers(mining, candidates):
    x, labels = smooth_batch(0.9)  # Its people have 3, 2 and 1 images.
    chosen, _, _ = by_loops(x, labels, 0.9, mining)
    report, _ = triplet.triplet_loss(x, labels, 0.9, mining)
    assert report.active_share == pytest.approx(len(chosen) / candidates)


def test_an_anchor_with_no_negative_is_not_right():
    report, _ = triplet.triplet_loss(np.eye(3), np.zeros(3), 0.2, "all")
    assert report.accuracy == 0


@pytest.mark.parametrize("mining", MINERS)
@pytest.mark.parametrize("labels", [[0, 0, 1, 1, 2, 2, 3, 3], range(8), [0] * 8])
def test_degenerate_batches_stay_finite(mining, labels):
    report, gradient = triplet.triplet_loss(
        np.ones((8, 4), np.float32), np.array(labels), 0.2, mining
    )
    assert np.isfinite(report).all()
    assert not gradient.any()


def test_memory_is_far_below_one_byte_per_triplet():
    size = 1800
    x = np.random.RandomState(0).randn(size, 16).astype(np.float32)
    tracemalloc.start()
    triplet.triplet_loss(x, np.arange(size) // 40, 0.2, "semihard")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < size**3 / 30


@pytest.mark.parametrize(
    ("mining", "miner"),
    [
        ("all", lambda **_: lambda x, labels: None),
        ("hard", miners.BatchHardMiner),
        ("semihard_all", functools.partial(miners.TripletMarginMiner, 0.5, "semihard")),
    ],
)
def test_pytorch_metric_learning_agrees(mining, miner):
    x, labels = np.random.RandomState(0).randn(30, 3) / 2, np.arange(30) // 5
    report, gradient = triplet.triplet_loss(x, labels, 0.5, mining)
    x, labels = torch.tensor(x, requires_grad=True), torch.tensor(labels)
    squared = distances.LpDistance(normalize_embeddings=False, power=2)
    chosen = miner(distance=squared)(x, labels)
    loss = losses.TripletMarginLoss(0.5, distance=squared)(x, labels, chosen)
    loss.backward()
    assert report.loss == pytest.approx(loss.item(), rel=1e-6)
    assert_close(gradient, x.grad.numpy(), 1e-6)


@pytest.mark.parametrize(("spread", "warned"), [(1, False), (0.01, True)])
def test_collapse_is_pointed_out(capfd, spread, warned):
    x = 1 + spread * np.random.RandomState(0).randn(8, 4)
    layer = our_layer("TripletLoss", "{}", "x label", "loss", "loss_weight: 1")
    net = net_over(layer, {"x": x, "label": np.arange(8) // 2})
    for _ in range(100):
        net.forward()
    assert ("has collapsed" in capfd.readouterr().err) == warned
