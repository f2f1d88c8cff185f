"""What make_prototxt returns, and what its command prints."""

import dataclasses
import inspect

import pytest

import facecaffe
from facecaffe.api import recipes
from facecaffe.training import tailoring
from facecaffe.training.recipes.prototxts import latest_state


def test_the_result_has_the_files_and_the_settings(faces, tmp_path):
    recipe = facecaffe.make_prototxt(
        "center", data=str(faces), out=str(tmp_path), net="small", max_iter=9, batch_size=32
    )
    assert sorted(tmp_path.glob("[!.]*")) == [recipe.deploy, recipe.solver, recipe.train_val]
    assert recipe.solvers == [recipe.solver]
    assert recipe.final_weights == tmp_path / "snapshot_iter_9.caffemodel"
    assert (recipe.images, recipe.people, recipe.shape) == (72, 12, (3, 112, 96))
    assert (recipe.epochs, recipe.lr) == (4, 0.025)
    assert "base_lr: 0.025\n" in recipe.solver.read_text()


def test_every_argument_reaches_the_request(monkeypatch):
    requests = []
    monkeypatch.setattr(tailoring, "write_recipe", requests.append)
    function = inspect.unwrap(recipes.make_prototxt)
    function(**{name: name for name in inspect.signature(function).parameters})
    fields = dataclasses.asdict(requests[0])
    assert fields.pop("overlaps")["allowed"] == "allow_overlap"
    assert list(fields.values()) == list(fields)


def test_the_command_tells_of_tasks_classes_and_groups(engine, tmp_path, faces):
    poses = ["left", "left", "frontal", "right", "right", ""]
    images = sorted(faces.glob("*/*.png"))[::6]
    rows = [f"{image.relative_to(faces)},{pose}" for image, pose in zip(images, poses)]
    (tmp_path / "t.csv").write_text("\n".join(["path,pose", *rows]))
    flags = ["--data", "t.csv", "--root", faces, "--out", "o", "--net", "small", "--max-iter", 3]
    assert engine.tool("make_prototxt", "pose_directed", *flags, cwd=tmp_path).stdout == (
        "o: pose_directed on the small net, for 112x96 colour images\n"
        "6 people\n"
        "pose: frontal, left, right; a flip swaps left with right\n"
        "Groups by pose: frontal | left | right\n"
        "Weighting: dynamic\n"
        "t.csv, pose: frontal (1), left (2), right (2); 1 images have no label\n"
        "3 steps of 32 images (16.0 epochs), from a rate of 0.025\n"
        "Solver:  SGD; weight decay 0.02; warm-up until step 1\n"
        "Batches: jitter of scale 0.0256, rotation 2.56, shift 0.016, brightness 0.3\n"
        "Train:   caffe train -solver o/solver.prototxt\n"
        "Result:  o/snapshot_iter_3.caffemodel, for o/deploy.prototxt\n"
    )


def test_specialists_come_with_all_their_solvers(crowd, tmp_path):
    common = {"data": crowd / "train.h5", "net": "hidden", "max_iter": 1, "batch_size": 4}
    general = facecaffe.train(facecaffe.make_prototxt("keypoints", out=tmp_path, **common).solver)
    with pytest.raises(facecaffe.ArgumentError, match="weights as `finetune`"):
        facecaffe.make_prototxt("keypoints", out=tmp_path / "s", specialists=True, **common)
    recipe = facecaffe.make_prototxt(
        "keypoints", out=tmp_path / "s", specialists=True, finetune=general.weights, **common
    )
    assert recipe.specialists["nose"].points == ("nose",)
    assert sorted(recipe.solvers) == sorted(tmp_path.glob("s/*/solver.prototxt"))
    assert len(recipe.solvers) == len(recipe.rows()) == 3


def test_the_latest_state_goes_by_number_and_not_by_weights_alone(tmp_path):
    assert latest_state(tmp_path) is None
    for name in "9.solverstate", "10.solverstate", "11.caffemodel", "12.solverstate.bak":
        (tmp_path / f"snapshot_iter_{name}").touch()
    assert latest_state(tmp_path) == tmp_path / "snapshot_iter_10.solverstate"
