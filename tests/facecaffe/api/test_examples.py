"""Each function's example runs on both Caffes, prints nothing, and leaves the process as it was."""

import shutil

import pytest

from data_prep.synthetic import write_faces
from facecaffe import catalog
from tests.support.caffes import CHECKOUT


@pytest.fixture(scope="module")
def examples_folder(engine, faces, tmp_path_factory):
    """The files that the examples take for granted. docs/python.md lists them."""
    folder = tmp_path_factory.mktemp("examples")
    shutil.copytree(faces, folder / "faces")
    write_faces(folder / "test", people=40, images_each=5, seed=1)
    model = "--model run/deploy.prototxt --weights run/snapshot_iter_20.caffemodel"
    for line in [
        "build_lmdb faces db --resize 56x48",
        "make_prototxt center --data db --out run --net small --max-iter 20 --batch-size 16",
        "train --solver run/solver.prototxt",
        "make_pairs test pairs.txt",
        f"extract_features {model} --images test --out test.h5",
        "fit_scorer --features test.h5 --out scorer.h5",
    ]:
        engine.tool(*line.split(), cwd=folder)
    return folder


@pytest.mark.parametrize("command", catalog.MODULE_OF_COMMAND)
def test_the_example(any_caffe, examples_folder, command, tmp_path):
    folder = shutil.copytree(examples_folder, tmp_path / "work")
    done = any_caffe.run("python", CHECKOUT / "tests/support/examples.py", command, cwd=folder)
    assert done.stdout + done.stderr == ""
