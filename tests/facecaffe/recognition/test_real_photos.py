"""verify, identify and cluster on real photos, with a scorer fitted on other people."""

import csv
import json
import shutil

import numpy as np
import pytest

from face_eval.matcher import Matcher
from face_io.features import read_features, write_features
from face_io.lists.listing import person_of
from face_io.pixels.images import encode_image
from tests.support.checks import assert_refused


@pytest.fixture(scope="module")
def project(engine, real_data, lfw_features, tmp_path_factory):
    """A folder with two scorers and the photos of eight people, and the flags that find faces."""
    folder = tmp_path_factory.mktemp("uses")
    photos = real_data / "lfw/original_fold1"
    people = [person for person in sorted(photos.iterdir()) if len(list(person.iterdir())) >= 4][:8]
    for person in people:
        shutil.copytree(person, folder / "photos" / person.name, copy_function=shutil.copyfile)
    for person in people[:5]:
        (folder / "gallery").mkdir(exist_ok=True)
        shutil.copyfile(min(person.iterdir()), folder / f"gallery/{person.name}.jpg")
    (folder / "blank.png").write_bytes(encode_image(np.zeros((99, 99, 3), np.uint8), True))
    stored = read_features(lfw_features)
    others = stored.take(
        np.flatnonzero([not (photos / person_of(p)).exists() for p in stored.paths])
    )
    write_features(folder / "others.h5", [others], stored.origin, False)
    for name, flags in [("cosine", []), ("joint-bayesian", ["--pca", 100])]:
        words = ["--features", "others.h5", "--scorer", name, *flags, "--out", name]
        engine.tool("fit_scorer", *words, cwd=folder)
    return folder, ["--mtcnn", real_data / "models/mtcnn", "--json", "out", "--force"]


def output(folder):
    return json.loads((folder / "out").read_text())


def test_the_saved_threshold_keeps_its_promise_on_new_people(project, lfw_features, real_data):
    stored = read_features(lfw_features)
    matcher = Matcher.load(project[0] / "joint-bayesian")
    new = stored.take(
        np.flatnonzero([(real_data / "lfw/original_fold1" / p).exists() for p in stored.paths])
    )
    features = np.hstack([new.features, new.mirror_features])
    people = np.array([person_of(path) for path in new.paths])
    strangers = matcher.scorer.all_scores(features, features)[people[:, None] != people]
    assert 0.5e-3 < np.mean(strangers > matcher.threshold(1e-3).threshold) < 2e-3
    assert not matcher.threshold(1e-9).is_strict_enough


def test_verify(any_caffe, project):
    folder, flags = project
    photos = sorted(folder.glob("photos/*/*"))
    flags = [*flags, "--fitted", "cosine"]
    for other, answer in [(photos[1], "same person"), (photos[-1], "different people")]:
        assert any_caffe.tool("verify", photos[0], other, *flags, cwd=folder).stdout.startswith(
            answer
        )
    done = any_caffe.tool("verify", photos[0], "blank.png", *flags, cwd=folder, check=False)
    assert_refused(done, "blank.png: no face was found")


@pytest.mark.parametrize("scorer", ["cosine", "joint-bayesian"])
def test_identify_names_the_enrolled_and_no_stranger(engine, project, scorer):
    folder, flags = project
    report = engine.tool(
        "identify", "gallery", "photos", "blank.png", *flags, "--fitted", scorer, cwd=folder
    ).stdout
    enrolled = {path.stem for path in folder.glob("gallery/*")}
    answers = output(folder)
    truth = [one["photo"].split("/")[1] for one in answers]
    right = [
        one["person"] == (name if name in enrolled else "unknown")
        for one, name in zip(answers, truth)
    ]
    assert len(right) == len(list(folder.glob("photos/*/*")))
    assert np.mean(right) > 0.9
    assert "blank.png: no face was found" in report


@pytest.mark.parametrize("scorer", ["cosine", "joint-bayesian"])
def test_cluster(engine, project, scorer):
    folder, flags = project
    report = engine.tool(
        "cluster", "photos", *flags, "--csv", "clusters", "--fitted", scorer, cwd=folder
    ).stdout
    figures = {line.split()[0]: float(line.split()[-1]) for line in report.splitlines()[-2:]}
    assert min(figures["pairwise"], figures["BCubed"]) > 90
    with open(folder / "clusters") as file:
        rows = list(csv.DictReader(file))
    assert [(row["path"], int(row["cluster"])) for row in rows] == [
        tuple(one.values()) for one in output(folder)
    ]
