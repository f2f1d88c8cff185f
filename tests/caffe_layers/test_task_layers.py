import numpy as np
import pytest

import caffe
import facecaffe
from caffe_layers.maths.task_weights import weigh_losses
from caffe_layers.options import format_options
from face_io.datasets import open_faces
from face_io.datasets.keypoint_faces import KeypointFaces
from face_io.labels.tasks import find_task
from face_io.lists.label_table import LabelTable
from face_io.pixels.images import encode_image
from face_io.placing.jitter import Change
from tests.support.checks import assert_close
from tests.support.gradients import LOSS_WEIGHT, examine, our_layer
from tests.support.pycaffe import each, forward_and_backward

WEIGHT = f"loss_weight: {LOSS_WEIGHT}"
RANDOM = np.random.RandomState(0)
X = RANDOM.randn(5, 4)
TARGETS = RANDOM.randn(5, 4)
MASK = RANDOM.rand(5, 4) > 0.4
PEOPLE = np.array([0, 2, 1, 1, 2])
POSES = np.array([0, 1, 3, -1, 3])


def product(name, outputs):
    return f"""layer {{ name: "{name}" type: "InnerProduct" bottom: "x" top: "{name}"
        inner_product_param {{ num_output: {outputs} weight_filler {{ type: "xavier" }} }} }}"""


def softmax_loss(name, labels, weight):
    return f"""{product(name, 3)} layer {{ name: "{name}_loss" type: "SoftmaxWithLoss"
        bottom: "{name}" bottom: "{labels}" top: "{name}_loss" loss_weight: {weight}
        loss_param {{ ignore_label: -1 }} propagate_down: [true, false] }}"""


def dynamic(barrier):
    weights = f"loss_weight: [{LOSS_WEIGHT}, 0, 0]"
    options = f"{{barrier: {barrier}}}"
    weighing = our_layer("DynamicWeights", options, "z a_loss b_loss", "loss wa wb", weights)
    layers = softmax_loss("a", "people", 0) + softmax_loss("b", "other", 0) + product("z", 2)
    return layers + weighing, {"x": X, "people": PEOPLE, "other": np.array([1, -1, 0, 0, 2])}


@pytest.fixture(scope="module")
def examined(any_caffe):
    masked = our_layer(
        "MaskedEuclideanLoss",
        "{size: [10, 20]}",
        "x t mask",
        "loss rmse",
        f"loss_weight: [{LOSS_WEIGHT}, 0]",
    )
    routed = our_layer("RouteByPose", "{groups: [[0, 1], [2], [3]]}", "people poses", "g1 g2 g3")
    routed += "".join(softmax_loss(f"s{n}", f"g{n}", LOSS_WEIGHT) for n in (1, 2, 3))
    unmasked = our_layer("MaskedEuclideanLoss", "", "x t", "loss", WEIGHT)
    cases = {
        "masked": (masked, {"x": X, "t": TARGETS, "mask": MASK}),
        "nan": (unmasked, {"x": X, "t": np.where(MASK, TARGETS, np.nan)}),
        "nothing known": (masked, {"x": X, "t": TARGETS, "mask": 0 * MASK}),
        "routed": (routed, {"x": X, "people": PEOPLE, "poses": POSES}),
        "published": dynamic(0),
        "barrier": dynamic(1),
    }
    return any_caffe.call(each, examine, cases)


@pytest.mark.parametrize("case", ["masked", "nan", "routed", "published", "barrier"])
def test_gradients_match_finite_differences(examined, case):
    found = examined[case]
    assert np.abs(found["gradient"]).max() > 0.1
    assert_close(found["gradient"], found["numeric gradient"], 2e-3)


@pytest.mark.parametrize("case", ["routed", "published", "barrier"])
def test_the_gradients_reach_the_weights_of_all_three_products(examined, case):
    found = examined[case]
    assert len(found["parameter diffs"]) == 3
    for name, diffs in found["parameter diffs"].items():
        np.testing.assert_allclose(
            diffs[0], found["numeric parameter gradients"][name][0], atol=2e-3
        )


def test_the_masked_loss_counts_known_targets_only(examined):
    pairs = [(X[i, j] - TARGETS[i, j], (10, 5)[j % 2]) for i, j in zip(*np.nonzero(MASK))]
    for case in "masked", "nan":
        assert examined[case]["outputs"]["loss"] == pytest.approx(sum(e * e for e, _ in pairs) / 10)
    rmse = np.sqrt(np.mean([(error * half) ** 2 for error, half in pairs]))
    assert examined["masked"]["outputs"]["rmse"] == pytest.approx(rmse)
    assert examined["nothing known"]["outputs"] == {"loss": 0, "rmse": 0}


def test_each_group_sees_its_own_people_and_an_empty_one_gives_zero(examined):
    found = examined["routed"]
    routed = [found["blobs"][name].tolist() for name in ("g1", "g2", "g3")]
    assert routed == [[0, 2, -1, -1, -1], [-1] * 5, [-1, -1, 1, -1, 2]]
    assert found["outputs"]["s2_loss"] == 0
    assert not found["parameter diffs"]["s2"][0].any()


def test_the_published_rule_is_the_weighted_sum(examined):
    blobs = examined["published"]["blobs"]
    weights = np.mean([np.exp(row) / np.exp(row).sum() for row in blobs["z"]], 0)
    assert [blobs["wa"], blobs["wb"]] == pytest.approx(weights)
    assert blobs["loss"] == pytest.approx(weights @ [blobs["a_loss"], blobs["b_loss"]])


def test_the_barrier_adds_the_divergence_from_equal_shares(examined):
    blobs = examined["barrier"]["blobs"]
    weights = np.array([blobs["wa"], blobs["wb"]])
    losses = np.array([blobs["a_loss"], blobs["b_loss"]])
    divergence = sum(0.5 * np.log(0.5 / weight) for weight in weights.astype(float))
    assert blobs["loss"] == pytest.approx(weights @ losses + losses.sum() * divergence, rel=1e-5)


@pytest.mark.parametrize(("barrier", "collapses"), [(0, True), (1, False)])
def test_only_the_published_rule_collapses(barrier, collapses):
    logits = np.zeros((1, 3))
    losses = np.array([0.01, 0.3, 3])
    for _ in range(3000):
        result = weigh_losses(logits, losses, barrier)
        logits -= 0.3 * result.logit_gradient
    if collapses:
        assert result.weights[0] > 0.99
    else:
        assert result.weights.min() >= 1 / 6


def data_layer(name, tops, **options):
    text = format_options(shuffle=False, workers=0, mean=0, scale=1, **options).replace('"', '\\"')
    return our_layer(name, text, "", tops), {}, caffe.TRAIN, False


def test_a_flip_swaps_pose_and_light_and_keeps_the_rest(any_caffe, faces, tmp_path):
    lines = (faces / "labels.csv").read_text().splitlines()
    (tmp_path / "labels.csv").write_text("\n".join([lines[0], *lines[:1:-1]]))  # Less one image.
    table = LabelTable(faces / "labels.csv")
    source = open_faces(faces)
    tasks = [find_task([table], name, None) for name in ("pose", "light", "expression")]
    options = {"source": str(faces), "labels": str(tmp_path / "labels.csv"), "tasks": tasks}
    layer = data_layer(
        "FaceData", "data label pose light expression", batch_size=72, flip=True, **options
    )
    tops = any_caffe.call(forward_and_backward, *layer)["tops"]
    flips = 0
    for index, row in enumerate(table.rows):
        image = source.image(index)
        given = tops["data"][index].transpose(1, 2, 0)
        flipped = not np.array_equal(image, given)
        flips += flipped
        assert np.array_equal(given, image[:, ::-1] if flipped else image)
        for task in tasks:
            name = row.get(task.name)
            if flipped and "right" in name:
                name = name.replace("right", "left")
            elif flipped:
                name = name.replace("left", "right")
            expected = task.classes.index(name) if index else -1  # The table lacks image 0.
            assert tops[task.name][index] == expected
    assert 20 < flips < 52


@pytest.fixture(scope="module")
def spots(tmp_path_factory):
    """One bright spot for each point, in its own channel. Every third row lacks the left eye."""
    folder = tmp_path_factory.mktemp("spots")
    rows = ["path,left_eye_x,left_eye_y,right_eye_x,right_eye_y,nose_x,nose_y"]
    y, x = np.mgrid[:40, :56]
    for number, points in enumerate(np.random.RandomState(0).uniform(13, 27, (24, 3, 2))):
        image = np.stack(
            [255 * np.exp(-((x - px) ** 2 + (y - py) ** 2) / 6) for px, py in points], 2
        )
        (folder / f"{number}.png").write_bytes(encode_image(image.round().astype(np.uint8), True))
        points[0] = points[0] if number % 3 else np.nan
        rows.append(f"{number}.png,{','.join(map(str, points.ravel()))}")
    (folder / "t.csv").write_text("\n".join(rows))
    facecaffe.build_h5(folder / "t.csv", folder / "t.h5", shuffle=False)
    return folder / "t.h5"


def test_points_follow_jitter_and_flips(any_caffe, spots):
    options = {"flip": True, "jitter": {"scale": 0.1, "rotation": 20, "shift": 0.1}}
    layer = data_layer(
        "KeypointData", "data points mask", source=str(spots), batch_size=24, **options
    )
    tops = any_caffe.call(forward_and_backward, *layer)["tops"]
    y, x = np.mgrid[:40, :56]
    swapped = 0
    for number, (image, points, mask) in enumerate(zip(tops["data"], tops["points"], tops["mask"])):
        seen = np.array([[(x * spot).sum(), (y * spot).sum()] / spot.sum() for spot in image])
        pixels = (points.reshape(3, 2) + 1) * [28, 20] - 0.5
        known = mask.reshape(3, 2) > 0
        errors = [np.abs(seen[order] - pixels)[known].max() for order in ([0, 1, 2], [1, 0, 2])]
        is_flipped = errors[1] < errors[0]
        swapped += is_flipped
        assert min(errors) < 0.1
        assert known[:, 0].tolist() == [bool(number % 3) or n != is_flipped for n in range(3)]
    assert 5 < swapped < 19


def test_flipping_twice_restores_images_and_points(spots):
    faces, flip = KeypointFaces(spots), Change(mirrored=True)
    for index, values in enumerate(faces.labels):
        once = flip.move(values, faces.points, (40, 56))
        assert not np.array_equal(once, values, equal_nan=True)
        np.testing.assert_array_equal(flip.move(once, faces.points, (40, 56)), values)
        np.testing.assert_array_equal(
            flip.apply(flip.apply(faces.image(index))), faces.image(index)
        )


def test_incomplete_rows_need_a_mask_or_are_left_out(spots):
    options = {"source": str(spots), "batch_size": 16}
    with pytest.raises(caffe.CaffeError, match="Add a mask top"):
        forward_and_backward(*data_layer("KeypointData", "data points", **options))
    found = forward_and_backward(
        *data_layer("KeypointData", "data points", complete_only=True, **options)
    )
    complete = KeypointFaces(spots).labels[np.arange(24) % 3 > 0]
    assert_close(found["tops"]["points"], complete.reshape(16, 6), 0)


def test_with_flips_a_complete_row_needs_the_partners_of_its_points_too(spots):
    options = {"source": str(spots), "batch_size": 24, "points": ["right_eye"], "flip": True}
    layer = data_layer("KeypointData", "data points mask", complete_only=True, **options)
    assert forward_and_backward(*layer)["tops"]["mask"].tolist() == [[1, 1]] * 24
