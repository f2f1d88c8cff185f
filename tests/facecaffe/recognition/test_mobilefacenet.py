"""A real model on real faces."""

import json
import shutil

import pytest

from face_io.features import read_features
from tests.support.checks import assert_close

# Accuracy in per cent with no PCA and with 64, 96 and 128 dimensions, from stock Caffe 1.0.
REFERENCE = {
    "original": [99.28, 99.18, 99.32, 99.28],
    "mirror": [99.33, 99.13, 99.23, 99.33],
    "concat": [99.35, 99.23, 99.38, 99.37],
    "add": [99.37, 99.23, 99.37, 99.37],
    "max": [99.32, 99.17, 99.32, 99.32],
    "min": [99.23, 99.23, 99.20, 99.23],
    "avg+min": [99.30, 99.25, 99.33, 99.30],
}


def test_lfw_reproduces_the_reference_table(engine, real_data, lfw_features, tmp_path):
    engine.tool(
        *("lfw_eval", "--features", lfw_features, "--json", tmp_path / "out"),
        *("--pairs", real_data / "lfw/pairs.txt"),
        *("--fusion", *REFERENCE, "--pca", "none", 64, 96, 128),
    )
    found = [100 * row["accuracy"] for row in json.loads((tmp_path / "out").read_text())["results"]]
    assert found == pytest.approx([cell for row in REFERENCE.values() for cell in row], abs=0.1)


def test_features_are_equal_on_both_caffes(engine, stock, real_data, mobilefacenet, tmp_path):
    for person in sorted((real_data / "lfw/aligned").iterdir())[:30]:
        shutil.copytree(person, tmp_path / "faces" / person.name, copy_function=shutil.copyfile)
    for one in engine, stock:
        one.tool(
            "extract_features", *mobilefacenet, "--images", "faces", "--out", one.name, cwd=tmp_path
        )
    ours, theirs = (read_features(tmp_path / one.name) for one in (engine, stock))
    assert_close(list(ours.features), list(theirs.features), 1e-4)
    assert_close(list(ours.mirror_features), list(theirs.mirror_features), 1e-4)
