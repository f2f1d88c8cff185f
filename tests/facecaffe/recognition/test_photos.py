"""fit_scorer, verify, identify and cluster, with no outside data.

Each person is one drawn face under fresh noise, and the net is a random projection. So the true
answers are beyond doubt, and the scores can be worked out here.
"""

import csv
import json
import shutil
from types import SimpleNamespace

import h5py
import numpy as np
import pytest

import facecaffe
from data_prep.synthetic import write_faces
from face_eval.matcher import Matcher
from face_eval.scorers.base import Euclidean, InnerProduct
from face_io.features import read_features
from face_io.pixels.images import encode_image, read_image
from face_io.placing.methods import CENTRE, DETECTED
from facecaffe.recognition import face_reader
from facecaffe.recognition import matching as tasks
from facecaffe.recognition.albums import clustering
from tests.support.checks import assert_close, assert_refused
from tests.support.pycaffe import input_layer, make_net, randomize_parameters

DEPLOY = input_layer(data=(1, 3, 112, 96))
DEPLOY += 'layer { name: "f" type: "InnerProduct" bottom: "data" top: "f" '
DEPLOY += "inner_product_param { num_output: 32 bias_term: false } }"
ALBUM = {"Ann": 2, "Bo": 5, "Cy": 1, "Di": 4, "Ed": 3}  # The number of photos of each.
GALLERY = ["Ann", "Bo", "Di"]


def write_photos(face, folder, count, random):
    folder.mkdir(parents=True)
    for number in range(count):
        noisy = np.clip(face + random.normal(0, 8, face.shape), 0, 255).astype(np.uint8)
        (folder / f"{number}.png").write_bytes(encode_image(noisy, lossless=True))


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """A folder with the model, a scorer fitted on forty people, an album and a gallery."""
    folder = tmp_path_factory.mktemp("photos")
    net = make_net(DEPLOY)
    randomize_parameters(net)
    net.save(folder / "w.caffemodel")
    (folder / "deploy.prototxt").write_text(DEPLOY)

    write_faces(folder / "drawn", people=40 + len(ALBUM), images_each=1)
    drawn = [read_image(file) for file in sorted(folder.glob("drawn/*/*.png"))]
    random = np.random.default_rng(0)
    for number, face in enumerate(drawn[:40]):
        write_photos(face, folder / f"fitting/person{number}", 4, random)
    for (name, count), face in zip(ALBUM.items(), drawn[40:]):
        write_photos(face, folder / "album" / name, count, random)
        if name in GALLERY:
            write_photos(face, folder / "gallery" / name, 2, random)

    model = {"model": folder / "deploy.prototxt", "weights": folder / "w.caffemodel"}
    facecaffe.extract_features(**model, images=folder / "fitting", out=folder / "fitting.h5")
    facecaffe.fit_scorer(features=folder / "fitting.h5", out=folder / "scorer.h5")
    (folder / "empty.png").touch()
    (folder / "square.png").write_bytes(encode_image(np.zeros((250, 250, 3), np.uint8), True))
    np.save(folder / "projection.npy", net.params["f"][0].data)
    return folder


@pytest.fixture
def usual(project, monkeypatch):
    """Goes to the project's folder, and gives the arguments that most calls share."""
    monkeypatch.chdir(project)
    return {"fitted": "scorer.h5", "aligned": True}


def run(caffe, project, line, *more, **options):
    words = [*line.split(), "--fitted", "scorer.h5", "--aligned", *more]
    return caffe.tool(*words, cwd=project, **options)


def expected_score(project, first, second):
    """The cosine of the centred features, each of which is joined with its mirror image's."""
    projection = np.load(project / "projection.npy")
    centre = Matcher.load(project / "scorer.h5").scorer.mean_
    vectors = []
    for photo in first, second:
        planes = (read_image(project / photo).transpose(2, 0, 1) - 127.5) / 128
        sides = [projection @ planes.ravel(), projection @ planes[..., ::-1].ravel()]
        vector = np.concatenate(sides) - centre
        vectors.append(vector / np.linalg.norm(vector))
    return vectors[0] @ vectors[1]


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
        "pairs, and 0.01 of the others"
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


@pytest.mark.parametrize(
    ("wanted", "measured", "warns"),
    [(0.01, 0.01, False), (0.05, 10**-1.5, False), (1e-6, 10**-2.75, True)],
)
def test_the_loosest_threshold_that_keeps_to_the_rate_is_taken(usual, wanted, measured, warns):
    match = facecaffe.verify("album/Bo/0.png", "album/Bo/1.png", far=wanted, **usual)
    assert match.operating_point.far == pytest.approx(measured)
    assert any("too few faces to measure a FAR of 1e-06" in note for note in match.notes) == warns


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
    assert done.stdout.endswith("They were too few to measure a FAR of 0.001\n")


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
            "is 250x250, so it is not aligned like the model's 112x96 faces; give `mtcnn`",
        ),
    ],
)
def test_verify_needs_a_face_in_both_photos(usual, photo, message):
    with pytest.raises(facecaffe.InputError, match=message):
        facecaffe.verify("album/Bo/0.png", photo, **usual)


def test_one_way_to_align_must_be_given(engine, project):
    words = ["cluster", "album", "--fitted", "scorer.h5"]
    assert_refused(engine.tool(*words, cwd=project, check=False), "give --mtcnn or --aligned")
    both = run(engine, project, "cluster album --mtcnn models", check=False)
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
    match = facecaffe.verify(*photos, fitted=tmp_path / "s", aligned=True)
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
    assert done.stdout.count("too few") == 1


def test_identify_shares_the_rate_among_the_faces_that_were_enrolled(
    usual, project, tmp_path, monkeypatch
):
    gallery = shutil.copytree(project / "gallery", tmp_path / "gallery")
    (gallery / "Ann/0.png").write_bytes(b"")
    monkeypatch.setattr(tasks, "_PHOTOS_AT_ONCE", 2)
    found = facecaffe.identify(gallery, ["album/Ann", "album/Cy", "gallery/Di/0.png"], **usual)
    assert found.people == ["Ann", "Ann", None, "Di"]
    assert found.left_out == [gallery / "Ann/0.png"]
    assert found.operating_point.wanted_far == pytest.approx(0.01 / 5)


def test_cluster_finds_the_people_and_numbers_them_by_size(any_caffe, project, tmp_path):
    done = run(any_caffe, project, "cluster album", "--json", tmp_path / "out")
    rows = json.loads((tmp_path / "out").read_text())
    found = [(row["cluster"], row["path"].partition("/")[0]) for row in rows]
    assert found == [(1, "Bo")] * 5 + [(2, "Di")] * 4 + [(3, "Ed")] * 3 + [(4, "Ann")] * 2 + [
        (5, "Cy")
    ]
    lines = done.stdout.splitlines()
    assert lines[0] == "15 faces in 5 clusters; the largest has 5, and 1 have one"
    assert lines[-1].split() == ["BCubed", "100.00", "100.00", "100.00"]


def test_clusters_are_scored_against_folders_only_where_there_are_some(usual, project, tmp_path):
    album = shutil.copytree(project / "album", tmp_path / "album")
    (album / "Bo/4.png").rename(album / "Cy/4.png")
    precision, recall, _ = facecaffe.cluster(album, **usual).agreement.scores["pairwise"]
    # The clusters have 20 pairs, of which the folders part 4. The folders have 17 pairs.
    assert (precision, recall) == pytest.approx((16 / 20, 16 / 17))

    unsorted = facecaffe.cluster("album/Cy", **usual)
    assert (unsorted.agreement, unsorted.labels.tolist()) == (None, [1])


@pytest.mark.parametrize(("threshold", "labels"), [(0.6, [2, 1, 1]), (0.4, [1, 1, 1])])
def test_clusters_merge_by_their_mean_score(threshold, labels):
    # The last two merge first. The first row's scores with them are 0.7 and 0.3.
    scores = np.array([[1, 0.7, 0.3], [0.7, 1, 0.8], [0.3, 0.8, 1]])
    features = np.linalg.cholesky(scores)
    assert clustering.average_linkage(InnerProduct(), features, threshold).tolist() == labels


def test_clusters_follow_a_scorer_that_is_more_than_a_product():
    features = np.array([[10.0], [0.0], [1.0]])  # Only the last two are within 2 of each other.
    assert clustering.average_linkage(Euclidean(), features, -(2**2)).tolist() == [2, 1, 1]


def test_a_detector_aligns_to_the_recorded_size_and_faceless_photos_are_left_out(
    usual, project, tmp_path, monkeypatch
):
    def align(photos, _hints):
        methods = [DETECTED if photo.any() else CENTRE for photo in photos]
        return [SimpleNamespace(image=p, method=m) for p, m in zip(photos, methods)]

    def make_aligner(size, *_, **__):
        sizes.append(size)
        return SimpleNamespace(align=align)

    sizes = []
    monkeypatch.setattr(face_reader, "make_aligner", make_aligner)
    fitted = shutil.copy(project / "scorer.h5", tmp_path / "s.h5")
    with h5py.File(fitted, "r+") as file:
        file.attrs["aligner"] = "given landmarks to 224x192"
    found = facecaffe.identify("gallery", ["square.png", "album/Di"], fitted=fitted, mtcnn=tmp_path)
    assert sizes == [(224, 192)]
    assert found.people == ["Di"] * 4
    assert found.notes[-1] == "  square.png: no face was found"
