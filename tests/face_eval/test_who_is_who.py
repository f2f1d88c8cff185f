"""Trees whose first folder is a batch of people, and not a person."""

import shutil

import numpy as np
import pytest

import facecaffe
from data_prep.alignment.aligner import Aligner
from data_prep.alignment.job import align_tree
from face_eval.verification.pairs import pairs_of, read_pairs
from face_io.errors import InputError
from face_io.features import Features, read_features
from face_io.lists.folders import list_folder
from facecaffe.training.tailoring import Request, write_recipe


def test_labels_reach_the_feature_file(engine, faces, small_lmdbs, tmp_path):
    root, aligned = tmp_path / "photos", tmp_path / "aligned"
    for number, person in enumerate(sorted(faces.glob("synthetic*"))):
        shutil.copytree(person, root / f"batch{number % 2}" / person.name)
    with pytest.raises(InputError, match="folders within batch0, batch1"):
        list_folder(root)
    facecaffe.make_list(sorted(root.iterdir()), out=tmp_path / "list")
    align_tree(Aligner(), root, aligned, listed=tmp_path / "list")

    write_recipe(Request("softmax", small_lmdbs[0], tmp_path, "small", max_iter=1))
    engine.run("caffe", "train", "-solver", tmp_path / "solver.prototxt")
    flags = ["--model", "deploy.prototxt", "--weights", "snapshot_iter_1.caffemodel"]
    flags += ["--images", aligned, "--list", aligned / "list.txt", "--out", "f.h5"]
    engine.tool("extract_features", *flags, cwd=tmp_path)
    stored = read_features(tmp_path / "f.h5").take(np.arange(72)[::-1])
    assert stored.people() == [path.split("/")[1] for path in stored.paths]
    with pytest.raises(InputError, match="first folder should name the person"):
        Features(stored.paths, stored.features, None).people()


@pytest.mark.parametrize("above", ["", "lfw/"])
def test_people_in_the_pairs_are_never_outsiders(tmp_path, above):
    rows = [("A/1.jpg", "A/2.jpg", True), ("D/1.jpg", "B/1.jpg", False)]
    pairs = pairs_of(tmp_path, [(above + a, above + b, same) for a, b, same in rows], None)
    assert pairs.names == ["A", "A", "D", "B"]
    paths = ["lfw/A/7.jpg", "b/1.jpg", "lfw/C/1.jpg", "0045/1.jpg"]
    assert pairs.outsiders(paths, {"0045/1.jpg": "B"}) == ["lfw/C/1.jpg"]


def test_no_image_is_paired_with_its_own_copy(engine, tmp_path):
    names = ["1.jpg", "1.jpg", "1.jitter1.jpg", "2.jpg"]
    (tmp_path / "list").write_text("".join(f"p{n}/{name}\n" for n in range(20) for name in names))
    assert "40 repeats" in engine.tool("make_pairs", "list", "pairs", cwd=tmp_path).stdout
    pairs = read_pairs(tmp_path / "pairs")
    assert pairs.same.sum() == 20
    for members in pairs.members[pairs.same]:
        assert sorted(pairs.images[one].partition("/")[2] for one in members) == ["1.jpg", "2.jpg"]
