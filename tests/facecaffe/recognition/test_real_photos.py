"""verify, identify and the Recognizer on real photos: with no set-up, and with a fitted scorer."""

import json
import shutil

import numpy as np
import pytest
from PIL import Image
from skimage import data as pictures

import facecaffe
from face_eval.fusion import fuse
from face_eval.matcher import Matcher
from face_eval.usual_thresholds import usual_matcher
from face_io.features import read_features, write_features
from face_io.lists.listing import person_of
from face_io.pixels.images import read_image
from tests.support.checks import assert_refused


@pytest.fixture(scope="module")
def project(real_data, tmp_path_factory):
    """A folder with four photos each of eight people, and a gallery of five of them."""
    folder = tmp_path_factory.mktemp("uses")
    photos = real_data / "lfw/original_fold1"
    people = [person for person in sorted(photos.iterdir()) if len(list(person.iterdir())) >= 5][:8]
    (folder / "gallery").mkdir()
    for number, person in enumerate(people):
        enrolled, *others = sorted(person.iterdir())[:5]
        if number < 5:
            shutil.copyfile(enrolled, folder / f"gallery/{person.name}.jpg")
        (folder / "photos" / person.name).mkdir(parents=True)
        for photo in others:
            shutil.copyfile(photo, folder / "photos" / person.name / photo.name)
    Image.fromarray(pictures.gravel()).resize((1600, 1200)).save(folder / "gravel.jpg")
    return folder


@pytest.fixture(scope="module")
def recognizer(real_data):
    return facecaffe.Recognizer()


def share_of_main_faces_right(project, records):
    enrolled = {path.stem for path in project.glob("gallery/*")}
    main = {record["photo"]: record["person"] for record in reversed(records)}
    truth = {photo: photo.split("/")[-2] for photo in main if "photos/" in photo}
    assert len(truth) == 32
    expected = {photo: name if name in enrolled else "unknown" for photo, name in truth.items()}
    return np.mean([main[photo] == name for photo, name in expected.items()])


def test_the_usual_thresholds_keep_their_promise_on_lfw(lfw_features):
    stored = read_features(lfw_features)
    matcher = usual_matcher(stored.origin)
    features = fuse(stored, matcher.fusion)[::3]
    _, people = np.unique(stored.people()[::3], return_inverse=True)
    scores = matcher.scorer.all_scores(features, features)
    strangers = scores[people[:, None] < people]
    for far in 1e-2, 1e-3, 1e-4:
        assert far / 4 < np.mean(strangers > matcher.threshold(far).threshold) <= far
    assert usual_matcher({**stored.origin, "rgb": True}) is None


def test_a_fitted_scorer_keeps_its_promise_on_new_people(project, lfw_features, real_data):
    stored = read_features(lfw_features)
    photos = real_data / "lfw/original_fold1"
    others = np.flatnonzero([not (photos / person_of(path)).exists() for path in stored.paths])
    write_features(project / "others.h5", [stored.take(others)], stored.origin, False)
    fitted = facecaffe.fit_scorer(
        features=project / "others.h5", scorer="joint-bayesian", pca=100, out=project / "scorer.h5"
    )

    matcher = Matcher.load(fitted.path)
    new = stored.take(np.flatnonzero([(photos / path).exists() for path in stored.paths]))
    features = np.hstack([new.features, new.mirror_features])
    people = np.array([person_of(path) for path in new.paths])
    strangers = matcher.scorer.all_scores(features, features)[people[:, None] != people]
    assert 0.5e-3 < np.mean(strangers > matcher.threshold(1e-3).threshold) < 2e-3

    mtcnn = real_data / "models/mtcnn"
    found = facecaffe.identify(project / "gallery", project / "photos", fitted=fitted, mtcnn=mtcnn)
    assert share_of_main_faces_right(project, found.rows()) > 0.9


def test_verify_with_no_flags(any_caffe, project):
    photos = sorted(project.glob("photos/*/*"))
    assert any_caffe.tool("verify", photos[0], photos[1]).stdout.startswith("same person")
    done = any_caffe.tool("verify", photos[0], "gravel.jpg", cwd=project, check=False)
    assert_refused(done, "gravel.jpg: no face was found")


def test_identify_with_no_flags(any_caffe, project, tmp_path):
    words = ["gallery", "photos", "gravel.jpg", "--json", tmp_path / "out"]
    shown = any_caffe.tool("identify", *words, cwd=project).stdout
    assert share_of_main_faces_right(project, json.loads((tmp_path / "out").read_text())) > 0.9
    assert ["gravel.jpg", "(no", "face)"] in [line.split() for line in shown.splitlines()]


@pytest.mark.parametrize("quarter_turns", [0, 1, 2, 3])
def test_a_group_photo_any_way_up(recognizer, project, tmp_path, quarter_turns):
    people = sorted(project.glob("photos/*"))[3:7]  # Two of them are enrolled.
    gallery = facecaffe.Gallery(tmp_path / "g", recognizer)
    for photo in project.glob("gallery/*"):
        gallery.add(photo.stem, photo)
    group = np.hstack([read_image(min(person.iterdir()))[25:225, 60:190] for person in people])
    matches = gallery.identify(np.rot90(group, quarter_turns))
    assert len(matches) == 4
    assert sorted(filter(None, (match.name for match in matches))) == [
        person.name for person in people[:2]
    ]


def test_a_head_at_any_angle_is_still_recognised(recognizer, project):
    scores = []
    for photo in sorted(project.glob("photos/*/*"))[::8]:
        upright = recognizer.faces(photo)[0]
        for degrees in range(-150, 180, 30):
            turned = Image.open(photo).rotate(degrees, Image.BILINEAR, expand=True)
            scores.append(recognizer.scores(upright, recognizer.faces(turned)[0]).item())
    assert len(scores) == 44
    assert min(scores) > 0.75


def test_arrays_of_either_colour_order_give_the_files_embedding(recognizer, project):
    for photo in sorted(project.glob("photos/*/*"))[::4]:
        expected = recognizer.faces(photo)[0].embedding
        bgr = read_image(photo)
        for array in bgr, bgr[..., ::-1]:
            assert recognizer.faces(array)[0].embedding @ expected > 0.9999
