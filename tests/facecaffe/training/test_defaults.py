"""The settings that follow from the data, and the layers that carry them out."""

import numpy as np
import pytest

import caffe
import facecaffe
from caffe_layers.data.training import training_of
from face_io.datasets import open_faces
from face_io.datasets.held_out import hold_out
from facecaffe.training.data_layers import close_data_layers
from facecaffe.training.recipes.settings import NETS, RECIPES
from facecaffe.training.tailoring import budget
from facecaffe.training.tailoring.defaults import Census, batch_size_for, fit_to_data
from facecaffe.training.tailoring.request import Request, settings_for


def fitted(recipe, net, images, people, **options):
    request = Request(recipe, None, None, net, **options)
    settings = settings_for(request)
    batch_size = batch_size_for(settings, request, images)
    return fit_to_data(settings, request, Census(images, people), batch_size)


def labels_drawn(recipe, blob, batches):
    solver = caffe.get_solver(recipe.solver)
    drawn = []
    for _ in range(batches):
        solver.net.forward(end=solver.net._layer_names[0])
        drawn += solver.net.blobs[blob].data.tolist()
    close_data_layers([solver.net])
    return np.array(drawn, int)


@pytest.mark.parametrize("net", NETS)
def test_more_data_gets_more_work_but_fewer_epochs(net):
    for recipe in RECIPES:
        sizes = np.array([2_000, 60_000, 5_000_000])
        runs = [fitted(recipe, net, size, size // 8) for size in sizes]
        seen = np.array([run.max_iter * run.batch_size for run in runs])
        assert (np.diff(seen) > 0).all()
        assert seen[0] / sizes[0] > seen[-1] / sizes[-1] > 11


def test_a_set_of_the_papers_size_gets_the_papers_settings():
    run = fitted("arcface", "resnet", 500_000, 10_572)
    assert (run.max_iter, run.batch_size, run.base_lr) == (28_000, 256, 0.1)
    assert (run.weight_decay, run.logit_scale, run.margin) == (0.0005, 64, 0.5)


@pytest.mark.parametrize("net", ["nn1", "nn2", "nn4"])
def test_adagrads_first_step_is_far_smaller_than_the_weights(net):
    usual_weight = (3 * 3 * 192) ** -0.5  # That is xavier's, in a middling layer of these nets.
    run = fitted("triplet", net, 500_000, 10_000)
    assert run.solver == "AdaGrad"
    assert run.base_lr < usual_weight / 10


def test_options_override_the_rules():
    run = fitted("cosface", "small", 1000, 30, epochs=8, batch_size=50, lr=0.7, logit_scale=33)
    assert (run.max_iter, run.batch_size, run.base_lr, run.logit_scale) == (160, 50, 0.7, 33)
    assert (run.warm_up, run.margin_steps) == (8, 80)


def test_the_run_has_one_length(faces, tmp_path):
    with pytest.raises(facecaffe.ArgumentError, match="only one of `epochs` and `minutes`"):
        facecaffe.make_prototxt("center", data=faces, out=tmp_path, epochs=1, minutes=1)


def test_minutes_go_by_the_time_of_real_steps(small_lmdbs, tmp_path, monkeypatch):
    ticks = iter(range(1000))
    monkeypatch.setattr(budget, "perf_counter", lambda: next(ticks) * 2.0)
    recipe = facecaffe.make_prototxt(
        "cosface", data=small_lmdbs[0], out=tmp_path, net="small", minutes=10, batch_size=4
    )
    assert (recipe.max_iter, recipe.margin_steps) == (285, 143)
    assert not list(tmp_path.glob("snapshot*"))


def test_one_person_does_not_swamp_the_others(faces, tmp_path):
    paths = [path.relative_to(faces) for path in sorted(faces.glob("*/*.png"))]
    for copy in range(40):
        (tmp_path / f"{copy}").symlink_to(faces)
    lines = [f"0/{path} {number // 6}" for number, path in enumerate(paths)]
    lines += [f"{copy}/{path} 0" for copy in range(1, 40) for path in paths[:6]]
    (tmp_path / "list.txt").write_text("\n".join(lines))
    options = {"data": tmp_path / "list.txt", "net": "small", "batch_size": 96, "jitter": False}
    even = facecaffe.make_prototxt("softmax", out=tmp_path / "a", **options)
    plain = facecaffe.make_prototxt("softmax", out=tmp_path / "b", no_balance=True, **options)
    assert np.bincount(labels_drawn(even, "label", 1)).tolist() == [30] + [6] * 11
    assert np.mean(labels_drawn(plain, "label", 1) == 0) > 0.6


def test_a_rare_class_is_drawn_as_often_as_a_common_one(faces, tmp_path):
    paths = [path.relative_to(faces) for path in sorted(faces.glob("*/*.png"))]
    genders = ["female"] * 6 + ["male"] * 54 + [""] * 12
    rows = [f"{path},{gender}" for path, gender in zip(paths, genders)]
    (tmp_path / "t.csv").write_text("\n".join(["path,gender", *rows]))
    recipe = facecaffe.make_prototxt(
        "gender", data=tmp_path / "t.csv", root=faces, out=tmp_path, net="small", batch_size=60
    )
    assert np.bincount(labels_drawn(recipe, "gender_label", 1)).tolist() == [30, 30]


def test_held_out_people_are_neither_trained_on_nor_recorded(small_lmdbs, tmp_path):
    data = small_lmdbs[0]
    recipe = facecaffe.make_prototxt(
        "softmax", data=data, out=tmp_path, net="small", hold_out=4, max_iter=1, batch_size=32
    )
    trained, held_out = hold_out(open_faces(data), 4)
    assert (recipe.people, recipe.images) == (8, len(trained))
    assert set(labels_drawn(recipe, "label", 2)) == set(range(12)) - set(held_out.labels)
    record = training_of(facecaffe.train(recipe.solver).last_weights).record
    assert record.has_images(trained.fingerprints()).all()
    assert not record.has_images(held_out.fingerprints()).any()
    with pytest.raises(facecaffe.InputError, match="Hold out 2 to 10"):
        facecaffe.make_prototxt("softmax", data=data, out=tmp_path / "b", hold_out=11)
