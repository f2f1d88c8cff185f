"""Each recipe for a few steps on a GPU, against the CPU."""

import functools
import math
from contextlib import nullcontext

import numpy as np
import pytest

import caffe
import facecaffe
from facecaffe.training.data_layers import close_data_layers
from facecaffe.training.recipes.settings import RECIPES
from tests.support.checks import assert_close

CASES = {
    **{recipe: {"recipe": recipe} for recipe in RECIPES},
    "cosine pairs": {"recipe": "deepid2", "verification": "cosine"},
    "sampled classes": {"recipe": "arcface", "sample_rate": 0.8},
    **{net: {"recipe": "center", "net": net} for net in ("resnet", "mobilefacenet", "deepid2")},
}


@pytest.fixture(scope="module")
def recipes(faces, tmp_path_factory):
    """Gives a case's solver file, and what the CPU makes of it."""
    sets = tmp_path_factory.mktemp("sets")
    facecaffe.build_lmdb(faces, sets / "db", resize=(42, 36))
    facecaffe.build_h5(faces / "labels.csv", sets / "points.h5", resize=(42, 36))

    @functools.cache
    def recipe(case):
        folder = tmp_path_factory.mktemp("recipe")
        options = {"net": "small", "data": sets / "db", **CASES[case]}
        if options["recipe"] == "keypoints":
            options["data"] = sets / "points.h5"
        elif options["recipe"] in ("multitask", "pose_directed", "gender"):
            options["labels"] = faces / "labels.csv"
        solver = facecaffe.make_prototxt(out=folder, batch_size=8, lr=1e-3, **options).solver
        solver.write_text(solver.read_text().replace("display: 100", ""))
        return solver, first_steps(solver)

    return recipe


def first_steps(solver_file, never_waiting=nullcontext):
    """The first step's gradients by layer, and after the second the loss and all blobs."""
    solver = caffe.get_solver(solver_file)
    start = solver_file.with_name("start")
    if not start.exists():
        solver.net.save(start)
    solver.net.copy_from(start)
    gradients = {}

    def note_first_gradients():
        if solver.iter == 0:
            gradients.update(by_layer(solver.net, "host_diff"))

    solver.add_callback(lambda: None, note_first_gradients)
    solver.step(1)
    with never_waiting():
        solver.step(1)
    learned = [one.blob for one in solver.net.graph.learnables if one.spec.lr_mult]
    assert not any(blob.data_storage.handed_out or blob.diff_storage.handed_out for blob in learned)

    found = {"gradients": gradients, "blobs": by_layer(solver.net, "host_data")}
    found["loss"] = float(solver.net.run_forward())
    close_data_layers([solver.net])
    return found


def by_layer(net, kind):
    """A layer's blobs are joined, since a bias before a BatchNorm has mere noise for a gradient."""
    return {
        name: np.concatenate([getattr(blob, kind).ravel() for blob in blobs])
        for name, blobs in net.params.items()
    }


@pytest.mark.parametrize("case", CASES)
def test_float32_matches_the_cpu_and_never_waits(gpu, recipes, case):
    solver_file, expected = recipes(case)
    with gpu.in_use():
        found = first_steps(solver_file, gpu.never_waiting)
    # Rounding moves a few values across a ReLU's kink, or to another place of a maximum.
    assert_close(found, expected, 1e-2)


@pytest.mark.parametrize("case", CASES)
def test_bf16_points_the_same_way_and_never_waits(gpu, recipes, case):
    solver_file, expected = recipes(case)
    with gpu.in_use("bf16"):
        found = first_steps(solver_file, gpu.never_waiting)
    ours, theirs = (np.concatenate(list(one["gradients"].values())) for one in (found, expected))
    assert np.linalg.norm(ours - theirs) < 0.5 * np.linalg.norm(theirs)
    assert all(np.isfinite(values).all() for values in found["blobs"].values())
    assert math.isfinite(found["loss"])


@pytest.mark.parametrize("case", ["center", "sphereface", "gender"])
def test_a_snapshot_resumes_on_either_device(gpu, recipes, case):
    solver_file, _ = recipes(case)

    def two_more_steps(solver):
        before = by_layer(solver.net, "host_data")
        solver.step(2)
        after = by_layer(solver.net, "host_data")
        close_data_layers([solver.net])
        return np.concatenate([after[name] - before[name] for name in after if name[-1].isdigit()])

    def resumed():
        solver = caffe.get_solver(solver_file)
        solver.restore(solver_file.with_name("snapshot_iter_2.solverstate"))
        return two_more_steps(solver)

    with gpu.in_use():
        straight = caffe.get_solver(solver_file)
        straight.step(2)
        straight.snapshot()
        expected = two_more_steps(straight)
        on_gpu = resumed()
    for found in on_gpu, resumed():
        assert np.linalg.norm(found - expected) < 0.02 * np.linalg.norm(expected)
