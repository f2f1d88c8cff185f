"""Starting from any model: other people's deploy files, frozen layers, and fitted heads."""

import numpy as np
import pytest

import caffe
import facecaffe
from face_io.models.deploy import read_deploy
from face_io.pixels.images import read_image
from face_io.pixels.preprocessing import Preprocessing
from facecaffe.recognition.net_input import fitted
from facecaffe.training.data_layers import close_data_layers
from facecaffe.training.recipes.settings import IDENTITY_RECIPES
from tests.support.checks import assert_close, saved_weights

# It has the habits of converted nets: no fillers, a fixed batch, statistics that are always the
# stored ones, a classifier at its end, and names that our own layers and blobs have too.
THEIRS = """
input: "image" input_dim: 1 input_dim: 3 input_dim: 56 input_dim: 48
layer { name: "conv" type: "Convolution" bottom: "image" top: "label"
        convolution_param { num_output: 8 kernel_size: 6 stride: 6 } }
layer { name: "bn" type: "BatchNorm" bottom: "label" top: "label"
        batch_norm_param { use_global_stats: true } }
layer { name: "act" type: "PReLU" bottom: "label" top: "label" }
layer { name: "more" type: "Convolution" bottom: "label" top: "more"
        convolution_param { num_output: 8 kernel_size: 1 } }
layer { name: "sum" type: "Eltwise" bottom: "label" bottom: "more" top: "logits" }
layer { name: "flat" type: "Reshape" bottom: "logits" top: "flat"
        reshape_param { shape { dim: 1 dim: -1 } } }
layer { name: "embedding" type: "InnerProduct" bottom: "flat" top: "embedding"
        inner_product_param { num_output: 64 } }
layer { name: "fc6" type: "InnerProduct" bottom: "embedding" top: "fc6"
        inner_product_param { num_output: 1000 } }
layer { name: "prob" type: "Softmax" bottom: "fc6" top: "prob" }
"""
OLD_FORMAT = """
input: "data" input_dim: 10 input_dim: 3 input_dim: 56 input_dim: 48
layers { name: "fc6" type: INNER_PRODUCT bottom: "data" top: "fc6"
         inner_product_param { num_output: 16 } }
layers { name: "relu6" type: RELU bottom: "fc6" top: "fc6" }
"""


@pytest.fixture(scope="module")
def theirs(small_lmdbs, tmp_path_factory):
    """The options that fine-tune their model, whose layers' weights differ greatly in size."""
    folder = tmp_path_factory.mktemp("theirs")
    (folder / "deploy.prototxt").write_text(THEIRS)
    net = caffe.Net(folder / "deploy.prototxt", caffe.TEST)
    random = np.random.default_rng(0)
    for name, size in {"conv": 1e-3, "more": 0.3, "embedding": 5, "fc6": 1}.items():
        weights = net.params[name][0].data
        weights[...] = random.normal(0, size, weights.shape)
    net.params["bn"][1].data[...] = 1e-4
    net.params["bn"][2].data[...] = 1
    net.save(folder / "w.caffemodel")
    model = {"net": folder / "deploy.prototxt", "finetune": folder / "w.caffemodel"}
    return {"data": small_lmdbs[0], "blob": "embedding", **model}


def change(before, after):
    return np.linalg.norm(after - before) / np.linalg.norm(before)


@pytest.mark.parametrize("name", IDENTITY_RECIPES)
def test_every_layer_moves_a_little_whatever_its_size(theirs, tmp_path, name):
    recipe = facecaffe.make_prototxt(name, out=tmp_path, max_iter=10, **theirs)
    before = saved_weights(theirs["finetune"])
    after = saved_weights(facecaffe.train(recipe.solver).weights)
    for layer in "conv", "more", "embedding":
        assert 1e-4 < change(before[layer][0], after[layer][0]) < 0.02
    assert_close(after["bn"], before["bn"], 0)


@pytest.mark.parametrize("name", ["center", "cosface"])
def test_the_new_classifier_knows_the_people_before_any_step(theirs, tmp_path, name):
    def first_accuracy(weights):
        solver = caffe.get_solver(recipe.solver)
        solver.net.copy_from(weights)
        solver.net.forward()
        scores = solver.net.blobs[solver.net.bottom_names["softmax_loss"][0]].data
        accuracy = np.mean(scores.argmax(1) == solver.net.blobs["label"].data)
        close_data_layers([solver.net])
        return accuracy

    options = {"margin": 0.001} if name == "cosface" else {}
    recipe = facecaffe.make_prototxt(name, out=tmp_path, flip=False, **options, **theirs)
    assert first_accuracy(recipe.finetune) > 0.6
    assert first_accuracy(theirs["finetune"]) < 0.3


def test_the_new_deploy_file_is_their_net_with_its_preprocessing(theirs, faces, tmp_path):
    pixels = {"rgb": True, "mean": (120, 110, 100), "scale": 0.02}
    recipe = facecaffe.make_prototxt("arcface", out=tmp_path / "run", **pixels, **theirs)
    assert read_deploy(recipe.deploy).preprocessing == Preprocessing((120, 110, 100), 0.02, True)
    ours = facecaffe.extract_features(
        images=faces,
        out=tmp_path / "a.h5",
        model=recipe.deploy,
        weights=recipe.finetune,
        runtime="pycaffe",
    )
    original = caffe.Net(theirs["net"], theirs["finetune"], caffe.TEST)
    face = fitted(read_image(faces / ours.paths[5]), (3, 56, 48), None)
    original.blobs["image"].data[0] = ((face[:, :, ::-1] - [120, 110, 100]) * 0.02).transpose(
        2, 0, 1
    )
    original.forward()
    assert change(original.blobs["embedding"].data[0], ours.features[5]) < 1e-4


def test_training_sees_the_pixels_that_the_deploy_file_promises(theirs, tmp_path):
    batches = []
    for rgb in False, True:
        recipe = facecaffe.make_prototxt("triplet", out=tmp_path / f"{rgb}", rgb=rgb, **theirs)
        solver = caffe.get_solver(recipe.solver)
        solver.net.forward()
        batches.append(solver.net.blobs["data"].data.copy())
        close_data_layers([solver.net])
    assert not np.array_equal(*batches)
    assert np.array_equal(batches[0][:, ::-1], batches[1])


def test_frozen_layers_stay_on_either_caffe(any_caffe, theirs, tmp_path):
    flags = [word for name, value in theirs.items() for word in (f"--{name}", value)]
    flags += ["--out", tmp_path, "--freeze", "conv", "--max-iter", 3]
    printed = any_caffe.tool("make_prototxt", "center", *flags).stdout
    assert "3 layers frozen, up to act" in printed
    any_caffe.run(*printed.split("Train:")[1].splitlines()[0].split())
    before = saved_weights(theirs["finetune"])
    after = saved_weights(tmp_path / "snapshot_iter_3.caffemodel")
    for layer in "conv", "bn", "act":
        assert_close(after[layer], before[layer], 0)
    assert change(before["more"][0], after["more"][0]) > 1e-5


@pytest.mark.parametrize(("text", "blob"), [(THEIRS, "embedding"), (OLD_FORMAT, None)])
def test_a_deploy_file_learns_from_scratch(small_lmdbs, tmp_path, text, blob):
    (tmp_path / "net.prototxt").write_text(text)
    recipe = facecaffe.make_prototxt(
        "softmax",
        data=small_lmdbs[0],
        out=tmp_path / "run",
        net=tmp_path / "net.prototxt",
        blob=blob,
        max_iter=60,
    )
    assert facecaffe.train(recipe.solver).losses[-5:].mean() < np.log(12) / 2


def test_what_cannot_work_is_refused_before_anything_is_written(theirs, faces, tmp_path):
    for options, message in [
        ({"blob": None}, "does not end in one feature; name it with `blob`"),
        ({"blob": "fc7"}, "has no blob 'fc7'"),
        ({"data": faces}, r"takes 56x48 colour images.*resize=\(56, 48\)"),
        ({"freeze": "conv9"}, "has no layer 'conv9'"),
        ({"feature_size": 8}, "has its own feature size"),
        ({"net": "small", "blob": None}, "give the model's own deploy file as `net`"),
        ({"net": "smal"}, "a deploy file, or one of resnet"),
        ({"out": theirs["net"].parent, "force": True}, "did not write it"),
    ]:
        with pytest.raises(facecaffe.InputError, match=message):
            facecaffe.make_prototxt("center", **{"out": tmp_path / "out", **theirs, **options})
    assert not (tmp_path / "out").exists()


def test_the_usual_model_is_fine_tuned_by_its_name(real_data, faces, tmp_path):
    recipe = facecaffe.make_prototxt(
        "cosface", data=faces, out=tmp_path, finetune="mobilefacenet", max_iter=1, batch_size=4
    )
    assert recipe.net == str(real_data / "models/mobilefacenet/deploy.prototxt")
    before = saved_weights(recipe.finetune)
    after = saved_weights(facecaffe.train(recipe.solver).weights)
    assert 0 < change(before["conv1"][0], after["conv1"][0]) < 0.01


AWKWARD = """
input: "data" input_dim: 1 input_dim: 3 input_dim: 56 input_dim: 48
layer { name: "a" type: "Convolution" bottom: "data" top: "a" param { name: "w" lr_mult: 0 }
        convolution_param { num_output: 3 kernel_size: 3 stride: 3 } }
layer { name: "b" type: "Convolution" bottom: "a" top: "b" param { name: "w" lr_mult: 0 }
        convolution_param { num_output: 3 kernel_size: 3 stride: 3 } }
layer { name: "c" type: "InnerProduct" bottom: "b" top: "label" param { lr_mult: 0 }
        param { lr_mult: 0 } inner_product_param { num_output: 8 } }
layer { name: "d" type: "Python" bottom: "label" top: "d"
        python_param { module: "not_here" layer: "Norm" } }
"""


def test_shared_and_frozen_weights_and_a_missing_layer_are_no_obstacle(small_lmdbs, tmp_path):
    (tmp_path / "net.prototxt").write_text(AWKWARD)
    theirs = {"data": small_lmdbs[0], "net": tmp_path / "net.prototxt", "blob": "label"}
    first = facecaffe.make_prototxt("softmax", out=tmp_path / "1", max_iter=1, **theirs)
    start = facecaffe.train(first.solver).weights
    second = facecaffe.make_prototxt(
        "center", out=tmp_path / "2", max_iter=3, finetune=start, freeze="a", **theirs
    )
    before, after = saved_weights(start), saved_weights(facecaffe.train(second.solver).weights)
    assert_close(after["b"][0], before["b"][0], 0)
    assert change(before["c"][0], after["c"][0]) > 1e-5


def test_one_of_our_nets_keeps_its_preprocessing(small_lmdbs, tmp_path):
    ours = {"data": small_lmdbs[0], "net": "small", "max_iter": 1}
    first = facecaffe.make_prototxt("softmax", out=tmp_path / "1", rgb=True, mean=0, **ours)
    start = facecaffe.train(first.solver).weights
    second = facecaffe.make_prototxt("triplet", out=tmp_path / "2", finetune=start, **ours)
    assert second.preprocessing == Preprocessing((0,), 1 / 128, rgb=True)


def test_a_run_is_not_resumed_on_other_data_or_from_another_model(theirs, small_lmdbs, tmp_path):
    def steps_trained(**options):
        options = {**theirs, "out": tmp_path / "run", "force": True, **options}
        recipe = facecaffe.make_prototxt("cosface", **options)
        return len(facecaffe.train(recipe.solver, resume=True).losses)

    other = tmp_path / "other.caffemodel"
    other.write_bytes(theirs["finetune"].read_bytes())
    assert steps_trained(max_iter=2) == 2
    assert steps_trained(max_iter=3) == 1
    assert steps_trained(max_iter=4, finetune=other) == 4
    assert steps_trained(max_iter=5, finetune=other, data=small_lmdbs[1]) == 5
