import re
import shutil

import h5py
import numpy as np
import pytest

import caffe
import facecaffe
from data_prep.synthetic import write_faces
from face_io.errors import InputError
from facecaffe.training.recipes.published import published_files
from facecaffe.training.recipes.settings import IDENTITY_RECIPES
from tests.support.caffes import CHECKOUT
from tests.support.checks import assert_close, assert_refused, saved_weights
from tests.support.pycaffe import parameters


def train(one_caffe, folder, *flags):
    return one_caffe.run("caffe", "train", "-solver", folder / "solver.prototxt", *flags).stderr


def small(recipe, data, folder, **options):
    facecaffe.make_prototxt(
        recipe, data=data, out=folder, net="small", **{"batch_size": 16, **options}
    )
    return folder


def test_the_committed_prototxts_are_fresh():
    files = published_files()
    committed = [path.relative_to(CHECKOUT) for path in CHECKOUT.glob("prototxt/*/*.prototxt")]
    assert sorted(files) == sorted(committed)
    for path, text in files.items():
        assert (CHECKOUT / path).read_text() == text, "run `make prototxt`"


def test_face_resnet_has_the_published_size():
    net = caffe.Net(CHECKOUT / "prototxt/center/deploy.prototxt", caffe.TEST)
    assert sum(blob.count for blobs in net.params.values() for blob in blobs) == 27_543_072
    assert net.blobs["res5_6"].shape == (1, 512, 5, 4)


def test_face_resnet_has_the_layers_of_caffe_face(real_data):
    def outline(path):
        net = caffe.Net(path, caffe.TEST)
        return {
            name: (net.bottom_names[name], [blob.shape for blob in blobs])
            for name, blobs in net.params.items()
        }

    theirs = real_data / "prototxt/ydwen+caffe-face/face_example/face_deploy.prototxt"
    assert outline(CHECKOUT / "prototxt/center/deploy.prototxt") == outline(theirs)


@pytest.mark.parametrize("recipe", IDENTITY_RECIPES)
def test_the_full_size_recipes_train(any_caffe, faces, tmp_path, recipe):
    sizes = ["--max-iter", 2, "--batch-size", 4, "--dropout", 0.4]
    any_caffe.tool("make_prototxt", recipe, "--data", faces, "--out", tmp_path, *sizes)
    losses = re.findall(r"Iteration \d.*loss = (\S+)", train(any_caffe, tmp_path))
    assert len(losses) == 3
    assert np.isfinite(np.float32(losses)).all()
    caffe.Net(tmp_path / "deploy.prototxt", tmp_path / "snapshot_iter_2.caffemodel", caffe.TEST)
    shutil.rmtree(tmp_path)  # 220 MB


@pytest.mark.parametrize("recipe", IDENTITY_RECIPES)
def test_the_small_recipes_learn(engine, small_lmdbs, tmp_path, recipe):
    small(recipe, small_lmdbs[0], tmp_path, val=small_lmdbs[1], max_iter=150, batch_size=32)
    (accuracy,) = re.findall(
        r"Iteration 150, Testing.*\n(?:.*\n)*?.*accuracy = (\S+)", train(engine, tmp_path)
    )
    assert float(accuracy) > 0.7  # Chance is under 0.2.


@pytest.mark.parametrize("recipe", IDENTITY_RECIPES)
def test_twenty_steps_agree_and_snapshots_cross_over(engine, stock, small_lmdbs, tmp_path, recipe):
    def project(name):
        options = {"val": small_lmdbs[1], "max_iter": 20, "jitter": False}
        if recipe == "triplet":  # At its own rate, rounding soon changes which triplets are mined.
            options["lr"] = 0.01
        solver = small(recipe, small_lmdbs[0], tmp_path / name, **options) / "solver.prototxt"
        solver.write_text(re.sub(r"snapshot: \d+", "snapshot: 10", solver.read_text()))
        return solver.parent

    def final(folder):
        return saved_weights(folder / "snapshot_iter_20.caffemodel")

    ours, theirs, start = project("ours"), project("theirs"), tmp_path / "start.caffemodel"
    caffe.get_solver(ours / "solver.prototxt").net.save(start)
    train(engine, ours, "-weights", start)
    train(stock, theirs, "-weights", start)
    assert not np.allclose(final(ours)["small1"][0], saved_weights(start)["small1"][0], atol=1e-3)
    assert_close(final(ours), final(theirs), 1e-4)

    for one_caffe, origin in [(engine, theirs), (stock, ours)]:
        resumed = project(f"resumed by {one_caffe.name}")
        train(one_caffe, resumed, "-snapshot", origin / "snapshot_iter_10.solverstate")
        assert_close(final(resumed), final(origin), 1e-4)


def test_resuming_is_exact_with_jitter(any_caffe, small_lmdbs, tmp_path):
    solver = small("center", small_lmdbs[0], tmp_path, max_iter=8) / "solver.prototxt"
    solver.write_text(re.sub(r"snapshot: \d+", "snapshot: 5", solver.read_text()))
    train(any_caffe, tmp_path)
    straight = (tmp_path / "snapshot_iter_8.caffemodel").rename(tmp_path / "straight")
    train(any_caffe, tmp_path, "-snapshot", tmp_path / "snapshot_iter_5.solverstate")
    assert_close(saved_weights(tmp_path / "snapshot_iter_8.caffemodel"), saved_weights(straight), 0)


def test_centers_move_in_training_and_stay_still_in_testing(small_lmdbs, tmp_path):
    small("center", small_lmdbs[0], tmp_path, val=small_lmdbs[1])
    solver = caffe.get_solver(tmp_path / "solver.prototxt")
    start = parameters(solver.net)
    solver.test_nets[0].forward()
    assert_close(parameters(solver.net), start, 0)
    solver.step(1)
    assert np.abs(solver.net.params["center_loss"][0].data - start["center_loss"][0]).max() > 1e-3


def test_fine_tuning_twice_onto_other_people(any_caffe, small_lmdbs, faces, tmp_path):
    train(any_caffe, small("center", small_lmdbs[0], tmp_path / "12", max_iter=2))
    weights = tmp_path / "12/snapshot_iter_2.caffemodel"
    for people, suffix in [(5, "_new"), (3, "")]:
        paths = sorted(faces.glob("*/*"))[: 6 * people]
        (tmp_path / "list").write_text("\n".join(str(path.relative_to(faces)) for path in paths))
        data = tmp_path / f"db{people}"
        facecaffe.build_lmdb(faces, data, list=tmp_path / "list", resize=(56, 48))
        folder = small(
            "center", data, tmp_path / str(people), max_iter=1, lr=1e-7, finetune=weights
        )
        train(any_caffe, folder, "-weights", weights)
        before, weights = saved_weights(weights), folder / "snapshot_iter_1.caffemodel"
        after = saved_weights(weights)
        assert_close(after["feature"], before["feature"], 1e-4)
        assert (
            after[f"fc6{suffix}"][0].shape
            == after[f"center_loss{suffix}"][0].shape
            == (people, 128)
        )
        assert after[f"train_data{suffix}"][0].tolist() == [1] + [0] * 39
    with pytest.raises(InputError, match="has no weights for the layers conv1a"):
        facecaffe.make_prototxt("center", data=faces, out=tmp_path / "other", finetune=weights)


@pytest.mark.parametrize(
    ("size", "label", "message"),
    [
        ((56, 48), 1, "holds 56x48 colour images, but this net is for 112x96"),
        ((112, 96), 10572, "labels up to 10572"),
    ],
)
def test_committed_prototxts_refuse_data_that_does_not_fit(
    any_caffe, tmp_path, size, label, message
):
    shutil.copytree(CHECKOUT / "prototxt/center", tmp_path / "prototxt/center")
    (tmp_path / "data").mkdir()
    with h5py.File(tmp_path / "data/train_lmdb", "w", libver=("earliest", "v110")) as file:
        file["data"] = np.zeros((1, 3, *size), np.uint8)  # The data layer goes by the content.
        file["label"] = [label]
    done = any_caffe.run(
        "caffe", "train", "-solver", "prototxt/center/solver.prototxt", cwd=tmp_path, check=False
    )
    assert_refused(done, message, "make_prototxt")


def test_make_prototxt_refuses_what_would_go_wrong(small_lmdbs, faces, tmp_path):
    data, _ = small_lmdbs
    (tmp_path / "list").write_text("synthetic0000s1/synthetic0000s1_0001.png 99\n")
    write_faces(tmp_path / "other", people=1, images_each=1, seed=1)
    facecaffe.build_lmdb(
        tmp_path / "other", tmp_path / "strangers", list=tmp_path / "list", resize=(56, 48)
    )
    for options, message in [
        ({"val": tmp_path / "strangers"}, "do not stand for the same people"),
        ({"val": faces}, "holds 112x96 colour images"),
        ({"finetune": tmp_path / "list"}, "is not a caffemodel"),
    ]:
        with pytest.raises(InputError, match=message):
            small("center", data, tmp_path / "out", **options)
    assert not (tmp_path / "out").exists()
    small("center", data, tmp_path / "out")
    with pytest.raises(InputError, match=r"exists.*force=True"):
        small("softmax", data, tmp_path / "out")
