"""fit_scorer, verify, identify and the Recognizer, with no outside data."""

import csv
import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import h5py
import numpy as np
import pytest
import torch
from PIL import Image

import facecaffe
from face_eval.matcher import Matcher
from face_io.features import read_features
from face_io.pixels.images import encode_image, read_image
from face_io.pixels.opencv import cv2
from facecaffe.cli.text import galleries as text
from facecaffe.recognition.photos import cutting
from tests.support.checks import assert_close, assert_refused
from tests.support.known_people import (
    ALBUM,
    GALLERY,
    detect_side_by_side,
    expected_score,
    side_by_side,
    write_group,
)


@pytest.fixture
def project(known_people):
    return known_people


@pytest.fixture
def usual(project, monkeypatch):
    """Goes to the project's folder, and gives the arguments that most calls share."""
    monkeypatch.chdir(project)
    return {"fitted": "scorer.h5", "aligned": True, "far": 0.02}


@pytest.fixture
def detected(usual, monkeypatch):
    """The same for group photos."""
    detect_side_by_side(monkeypatch)
    return {**usual, "aligned": False}


def run(caffe, project, line, *more, **options):
    words = [*line.split(), "--fitted", "scorer.h5", "--aligned", "--far", 0.02, *more]
    return caffe.tool(*words, cwd=project, **options)


def test_thresholds_are_measured_on_the_half_that_fitted_nothing(any_caffe, project, tmp_path):
    words = ["--features", "fitting.h5", "--out", tmp_path / "s.h5", "--fusion", "original"]
    shown = any_caffe.tool("fit_scorer", *words, "--seed", 5, cwd=project).stdout.splitlines()
    matcher = Matcher.load(tmp_path / "s.h5")
    stored = read_features(project / "fitting.h5")
    _, people = np.unique(stored.people(), return_inverse=True)
    is_held_out = np.isin(people, np.random.default_rng(5).permutation(40)[1::2])
    assert_close(matcher.scorer.mean_, stored.features[~is_held_out].mean(axis=0))

    held_out = stored.features[is_held_out]
    are_strangers = people[is_held_out, None] < people[is_held_out]
    impostors = matcher.scorer.all_scores(held_out, held_out)[are_strangers]
    assert len(matcher.rates) == 8  # 3,040 pairs have five false accepts down to a rate of 0.0018.
    for far, threshold, _ in matcher.rates:
        assert np.sum(impostors > threshold) == pytest.approx(far * len(impostors), abs=1.5)
    assert shown[1] == (
        f"Threshold {matcher.rates[4, 1]:.3f}: on held-out people it accepted 100.00% of true "
        "pairs, and at most 0.01 of the others"
    )


@pytest.mark.usefixtures("usual")
def test_fit_scorer_gives_its_thresholds_as_rows(tmp_path):
    fitted = facecaffe.fit_scorer(features="fitting.h5", out=tmp_path / "s.h5", pca=10)
    with h5py.File(fitted.path) as file:
        rates = file["rates"][()].tolist()
    assert [[row["far"], row["threshold"], row["tar"]] for row in fitted.rows()] == rates
    assert fitted.lowest_far == pytest.approx(10**-2.75)
    with pytest.raises(facecaffe.InputError, match="`pca` is 65, with 64 dimensions and 80 faces"):
        facecaffe.fit_scorer(features="fitting.h5", out=tmp_path / "other.h5", pca=65)


@pytest.mark.parametrize(("wanted", "measured"), [(0.01, 0.01), (0.05, 10**-1.5)])
def test_the_loosest_threshold_that_keeps_to_the_rate_is_taken(usual, wanted, measured):
    match = facecaffe.verify("album/Bo/0.png", "album/Bo/1.png", **{**usual, "far": wanted})
    assert match.operating_point.far == pytest.approx(measured)


def test_a_rate_that_was_not_measured_is_refused_with_one_that_was(usual):
    usual.pop("far")
    with pytest.raises(facecaffe.InputError, match=r"0\.001 is below .* with far=0\.0018\.$"):
        facecaffe.verify("album/Bo/0.png", "album/Bo/1.png", **usual)
    with pytest.raises(facecaffe.InputError, match=r"among 6 faces, .* with far=0\.011\.$"):
        facecaffe.identify("gallery", "album", **usual)
    assert facecaffe.identify("gallery", "album/Di", far=0.011, **usual).people == ["Di"] * 4
    with pytest.raises(facecaffe.InputError, match=r"Fit a scorer on more people\.$"):
        Matcher.load(Path("scorer.h5")).threshold(0.5, comparisons=1000)


@pytest.mark.parametrize(
    ("other", "answer"), [("album/Bo/1.png", "same person"), ("album/Di/0.png", "different people")]
)
def test_verify(any_caffe, project, tmp_path, other, answer):
    done = run(any_caffe, project, f"verify album/Bo/0.png {other}", "--json", tmp_path / "out")
    [record] = json.loads((tmp_path / "out").read_text())
    assert record["score"] == pytest.approx(
        expected_score(project, "album/Bo/0.png", other), abs=1e-4
    )
    assert record["same"] is (answer == "same person")
    assert done.stdout.splitlines()[0] == f"{answer} (score {record['score']:.3f})"


def test_a_match_is_true_only_for_the_same_person(usual):
    same = facecaffe.verify("album/Bo/0.png", "album/Bo/1.png", **usual)
    different = facecaffe.verify("album/Bo/0.png", "album/Di/0.png", **usual)
    assert (same.same, different.same) == (True, False)
    assert (bool(same), bool(different)) == (True, False)
    assert (type(same.same), type(same.score)) == (bool, float)


@pytest.mark.parametrize(
    ("photo", "message"),
    [
        ("empty.png", "empty.png: the file is empty"),
        (
            "square.png",
            "is 250x250, so it is not aligned like the model's 112x96 faces; leave out `aligned`",
        ),
    ],
)
def test_verify_needs_a_face_in_both_photos(usual, photo, message):
    with pytest.raises(facecaffe.InputError, match=message):
        facecaffe.verify("album/Bo/0.png", photo, **usual)


def test_aligned_faces_take_no_detector(engine, project):
    both = run(engine, project, "verify a b --mtcnn models", check=False)
    assert_refused(both, "only one of --mtcnn and --aligned")


def test_a_scorer_takes_its_own_weights_from_anywhere_and_no_others(usual, project, tmp_path):
    photos = ["album/Bo/0.png", "album/Bo/1.png"]
    moved = shutil.copy(project / "w.caffemodel", tmp_path / "moved.caffemodel")
    assert facecaffe.verify(*photos, weights=moved, **usual).same
    moved.write_bytes(moved.read_bytes() + b"\x0a\x01x")  # This only renames the net.
    with pytest.raises(facecaffe.InputError, match="differ in their weights_sha256"):
        facecaffe.verify(*photos, weights=moved, **usual)


def test_photos_get_the_preprocessing_that_the_scorer_was_fitted_with(usual, tmp_path):
    model = {"model": "deploy.prototxt", "weights": "w.caffemodel"}
    settings = {"rgb": True, "mean": (1, 2, 3), "scale": 0.5, "patch": "eyes"}
    stored = facecaffe.extract_features(**model, **settings, images="fitting", out=tmp_path / "f")
    facecaffe.fit_scorer(features=stored.path, out=tmp_path / "s", fusion="add")
    fused = stored.features + stored.mirror_features
    expected = Matcher.load(tmp_path / "s").scorer.all_scores(fused[:1], fused[9:10]).item()
    photos = [f"fitting/{stored.paths[row]}" for row in (0, 9)]
    match = facecaffe.verify(*photos, fitted=tmp_path / "s", aligned=True, far=0.1)
    assert match.score == pytest.approx(expected, abs=1e-4)


def test_identify_names_the_enrolled_and_no_stranger(any_caffe, project, tmp_path):
    done = run(any_caffe, project, "identify gallery empty.png album", "--csv", tmp_path / "out")
    with open(tmp_path / "out") as file:
        rows = list(csv.DictReader(file))
    assert len(rows) == sum(ALBUM.values())
    for row in rows:
        name = row["photo"].split("/")[1]
        assert row["person"] == (name if name in GALLERY else "unknown")
        enrolled = [f"gallery/{row['nearest']}/{number}.png" for number in range(2)]
        best = max(expected_score(project, row["photo"], photo) for photo in enrolled)
        assert float(row["score"]) == pytest.approx(best, abs=1e-4)
    assert done.stdout.endswith("1 photos were left out:\n  empty.png: the file is empty\n")


def test_identify_shares_the_rate_among_the_faces_that_were_enrolled(usual, project, tmp_path):
    gallery = shutil.copytree(project / "gallery", tmp_path / "gallery")
    (gallery / "Ann/0.png").write_bytes(b"")
    found = facecaffe.identify(gallery, ["album/Ann", "album/Cy", "gallery/Di/0.png"], **usual)
    assert found.people == ["Ann", "Ann", None, "Di"]
    assert found.left_out == [gallery / "Ann/0.png"]
    assert found.operating_point.wanted_far == pytest.approx(0.02 / 5)


def test_each_face_has_a_record_and_so_has_a_photo_without_one(detected, tmp_path):
    (tmp_path / "flat.png").write_bytes(encode_image(np.full((112, 96, 3), 99, np.uint8), True))
    faces = ["album/Di/0.png", None, "album/Cy/0.png", tmp_path / "flat.png", "album/Ann/1.png"]
    group = write_group(tmp_path / "group.png", *faces)
    outputs = {"json": tmp_path / "o.json", "csv": tmp_path / "o.csv"}
    found = facecaffe.identify("gallery", [group, "square.png"], **detected, **outputs)

    records = json.loads(outputs["json"].read_text())
    assert records == found.rows()
    assert [(one["person"], one["status"], one["box"] and one["box"][0]) for one in records] == [
        ("Di", "named", 0),
        ("unknown", "stranger", 192),
        ("unknown", "blurred", 288),
        ("Ann", "named", 384),
        ("unknown", "no face", None),
    ]
    assert found.people == ["Di", None, None, "Ann", None]
    assert np.isnan(found.scores).tolist() == [False, False, True, False, True]
    with open(outputs["csv"]) as file:
        rows = list(csv.DictReader(file))
    assert [row["box_x"] for row in rows] == ["0", "192", "288", "384", ""]
    assert float(rows[1]["nose_x"]) == records[1]["points"][2][0] == pytest.approx(240.03)


def test_identify_draws_the_names_and_writes_a_page(detected, tmp_path):
    group = write_group(tmp_path / "in/group.png", "album/Di/0.png", "album/Cy/0.png")
    shown = {"draw": tmp_path / "in/named", "report": tmp_path / "p"}
    facecaffe.identify("gallery", group.parent, **detected, **shown)
    [drawn] = shown["draw"].glob("group*")
    assert facecaffe.identify("gallery", [group.parent, group], **detected).photos == [group] * 2
    assert np.abs(read_image(drawn).astype(int) - read_image(group)).max() > 100
    page = (tmp_path / "p").read_text()
    assert (">Di<" in page, ">Bo<" in page) == (True, False)


def test_verify_takes_the_main_face_and_tells_of_the_others(detected, tmp_path):
    group = write_group(tmp_path / "group.png", "album/Di/0.png", "album/Bo/0.png")
    match = facecaffe.verify("album/Di/1.png", group, **detected)
    assert match.same
    assert match.notes == [
        f"{group} has 2 faces. The main one was compared: 96x112 pixels at x 0, y 0"
    ]
    assert not facecaffe.verify("album/Bo/1.png", group, **detected)


def test_verify_judges_no_blurred_face_and_no_picture_without_one(detected):
    recognizer = facecaffe.Recognizer(fitted="scorer.h5")
    flat = np.full((112, 96, 3), 99, np.uint8)
    message = "the first photo: .* it is blurred .*; square.png: no face was found"
    with pytest.raises(facecaffe.NoUsableFace, match=message):
        recognizer.verify(flat, "square.png", far=0.1)


def test_faces_are_cut_at_the_size_that_the_scorer_records(
    detected, project, tmp_path, monkeypatch
):
    def cut_face(photo, points, size):
        sizes.add(size)
        return usual_cut(photo, points, size)

    sizes = set()
    usual_cut = cutting.cut_face
    monkeypatch.setattr(cutting, "cut_face", cut_face)
    fitted = shutil.copy(project / "scorer.h5", tmp_path / "s.h5")
    with h5py.File(fitted, "r+") as file:
        file.attrs["aligner"] = "given landmarks to 224x192"
    assert facecaffe.identify("gallery", "album/Di", fitted=fitted, far=0.02).people == ["Di"] * 4
    assert sizes == {(224, 192)}


def test_a_video_gives_who_appears_when(detected, tmp_path, capsys):
    # Bo looks away for one second, which is no leaving, and later goes for five.
    shown = {"Bo": [0, 1, 3, 9, 10], "Di": [3, 4, 5]}
    video = cv2.VideoWriter(str(tmp_path / "v.avi"), cv2.VideoWriter_fourcc(*"FFV1"), 2, (192, 112))
    for frame in range(22):
        faces = [f"album/{name}/0.png" if frame // 2 in shown[name] else None for name in shown]
        video.write(side_by_side(*faces))
    video.release()

    found = facecaffe.identify("gallery", tmp_path, **detected)
    assert [one[1:] for one in found.appearances] == [("Bo", 0, 3), ("Di", 3, 5), ("Bo", 9, 10)]
    text.identify(found)
    lines = capsys.readouterr().out.splitlines()
    assert lines[4].split()[1:] == ["Bo", "0:09.0", "0:10.0"]
    assert lines[6] == "In 11 frames: 8 named, 4 no face"
    twice = facecaffe.identify("gallery", tmp_path, frame_rate=2, **detected)
    assert twice.people.count("Di") == 6


def test_a_model_without_a_scorer_gives_embeddings_but_no_verdict(usual):
    recognizer = facecaffe.Recognizer("deploy.prototxt", weights="w.caffemodel", aligned=True)
    first, second = (recognizer.faces(f"album/Bo/{n}.png")[0].embedding for n in (0, 1))
    assert np.linalg.norm(first) == pytest.approx(1)
    assert recognizer.scores(first, [first, second])[0] == pytest.approx([1, first @ second])
    with pytest.raises(facecaffe.InputError, match=r"no thresholds come with w\.caffemodel"):
        recognizer.verify("album/Bo/0.png", "album/Bo/1.png")


def test_a_photo_in_any_form_gives_the_same_face(detected):
    path = Path("album/Bo/0.png")
    recognizer = facecaffe.Recognizer(fitted="scorer.h5")
    [expected] = recognizer.faces(path)
    picture = Image.open(path)
    rgb = np.asarray(picture)
    bgr = read_image(path)
    for photo in [
        str(path),
        path.read_bytes(),
        picture,
        rgb,
        torch.tensor(rgb),
        bgr,
        np.asarray(picture.convert("RGBA")),
    ]:
        [face] = recognizer.faces(photo)
        assert_close(face.embedding, expected.embedding)

    for colors, right, wrong in [("rgb", rgb, bgr), ("bgr", bgr, rgb)]:
        told = facecaffe.Recognizer(fitted="scorer.h5", colors=colors)
        assert_close(told.faces(right)[0].embedding, expected.embedding)
        assert not np.allclose(told.faces(wrong)[0].embedding, expected.embedding, atol=0.1)
    with pytest.raises(facecaffe.ArgumentError, match="`colors` must be 'rgb' or 'bgr'"):
        facecaffe.Recognizer(fitted="scorer.h5", colors="grb")


@pytest.mark.parametrize("runtime", [None, "pycaffe"])
def test_threads_share_a_recognizer(usual, runtime, capfd):
    recognizer = facecaffe.Recognizer(fitted="scorer.h5", aligned=True, runtime=runtime)
    photos = sorted(Path("album").glob("*/*.png"))
    alone = [recognizer.faces(photo)[0].embedding for photo in photos]
    with ThreadPoolExecutor(6) as pool:
        together = [faces[0].embedding for faces in pool.map(recognizer.faces, photos * 10)]
    assert_close(np.array(together), np.array(alone * 10))
    assert capfd.readouterr() == ("", "")
