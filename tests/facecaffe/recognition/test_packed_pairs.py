"""lfw_eval on files such as lfw.bin, and 112x96 nets on faces of 112x112."""

import json
from types import SimpleNamespace

import numpy as np
import pytest

import facecaffe
from face_io.errors import ArgumentError, InputError, OverlapError
from face_io.pixels.images import resize
from face_io.pixels.preprocessing import Preprocessing
from face_io.provenance.fingerprints import as_array, fingerprint
from face_io.provenance.training_record import TrainingRecord
from facecaffe.recognition import extraction
from facecaffe.recognition.mirrors import net_input
from facecaffe.recognition.photos.cutting import FaceCutter
from facecaffe.recognition.photos.loading import FaceSizes
from tests.support.packed_files import pairs_among, square, write_bin
from tests.support.tiny_model import write_model


@pytest.fixture(scope="module")
def project(tmp_path_factory, faces):
    folder = tmp_path_factory.mktemp("packed")
    deploy, weights = write_model(folder)
    rows = pairs_among(faces, 40)
    model = {"model": deploy, "weights": weights, "runtime": "pycaffe"}
    packed = write_bin(folder / "lfw.bin", rows)
    scores = facecaffe.lfw_eval(packed, pca="none", **model)
    return SimpleNamespace(folder=folder, rows=rows, model=model, packed=packed, scores=scores)


def test_square_faces_score_as_their_middles_do(project, faces):
    rows = [(a.relative_to(faces), b.relative_to(faces), same) for a, b, same in project.rows]
    narrow = facecaffe.lfw_eval(rows, images=faces, pca="none", **project.model)
    np.testing.assert_allclose(project.scores.margins, narrow.margins, atol=1e-5)
    assert "images of 112x112 were cropped" in project.scores.notes[1]
    assert len(project.scores.notes) == 2


def test_the_command_with_a_report(stock, project, tmp_path):
    model = ["--model", project.model["model"], "--weights", project.model["weights"]]
    flags = ["--runtime", "pycaffe", "--pca", "none", "--json", "a.json", "--report", "a.html"]
    done = stock.tool("lfw_eval", "--pairs", project.packed, *model, *flags, cwd=tmp_path)
    assert "lfw.bin: 40 pairs in 10 folds\n" in done.stdout
    accuracy = json.loads((tmp_path / "a.json").read_text())["headline"]["accuracy"]
    assert accuracy == project.scores.accuracy < 1
    pictures = (tmp_path / "a.html").read_text().count("data:image/jpeg")
    assert pictures == 2 * round(40 * (1 - accuracy))


def test_features_of_the_unpacked_images_fit_only_their_own_file(project, tmp_path):
    unpacked = facecaffe.import_faces("insightface", project.packed, out=tmp_path / "out")
    features = tmp_path / "f.h5"
    facecaffe.extract_features(images=unpacked.root, out=features, **project.model)
    for pairs in (unpacked.pairs, project.packed):
        scores = facecaffe.lfw_eval(pairs, features=features, pca="none")
        np.testing.assert_allclose(scores.margins, project.scores.margins, atol=1e-5)
    other = write_bin(tmp_path / "other.bin", project.rows[::-1])
    with pytest.raises(InputError, match="lacks"):
        facecaffe.lfw_eval(other, features=features)


def test_blue_faces_and_sorted_pairs_get_warnings(project, tmp_path):
    rows = sorted(project.rows, key=lambda row: row[2])
    file = write_bin(tmp_path / "a.bin", rows, lambda path: square(path, swapped=True))
    *_, blue, sorted_pairs = facecaffe.lfw_eval(file, pca="none", **project.model).notes
    assert "look blue" in blue
    assert "10 of the 10 folds have only one kind" in sorted_pairs


def test_refusals(project, faces, tmp_path):
    with pytest.raises(ArgumentError, match="holds its own images"):
        facecaffe.lfw_eval(project.packed, images=faces, **project.model)
    with pytest.raises(ArgumentError, match="is a training set"):
        facecaffe.lfw_eval("train.rec")
    file = write_bin(tmp_path / "a.bin", project.rows, lambda path: square(path)[:200])
    with pytest.raises(InputError, match=r"a\.bin, image 00000-\w+\.png: not an image"):
        facecaffe.lfw_eval(file, **project.model)


def test_images_that_were_trained_on_are_known_in_the_file(project, monkeypatch):
    def trained_on(content):
        record = TrainingRecord.of(["Ann"], "", as_array([fingerprint(content)]))
        monkeypatch.setattr(extraction, "known_training", lambda _: (record, ""))

    trained_on(square(project.rows[0][0]))
    with pytest.raises(OverlapError, match="shares 1 of its"):
        facecaffe.lfw_eval(project.packed, pca="none", **project.model)
    trained_on(b"another image")
    notes = facecaffe.lfw_eval(project.packed, pca="none", **project.model).notes
    assert notes[-1].endswith("lfw.bin names nobody, so only its images are compared")


def test_energy_needs_no_images_either(project, tmp_path):
    options = {"blob": "c", "heads": ["f"], "keep": [8], **project.model}
    profile = facecaffe.energy(pairs=project.packed, out=tmp_path / "a.svg", **options)
    assert len(profile.accuracies) == 1


def test_a_square_face_passes_for_aligned(project):
    face = square(project.rows[0][0])
    sizes = FaceSizes((112, 96), (112, 96))
    [cut] = FaceCutter(None, sizes, None, "bgr").faces(face, "face")
    assert cut.image.shape == (112, 112, 3)


def test_a_keypoint_net_sees_the_whole_image():
    image = np.random.default_rng(0).integers(0, 256, (112, 112, 3), np.uint8)
    outputs = SimpleNamespace(points=["nose"])
    model = SimpleNamespace(shape=(3, 56, 48), preprocessing=Preprocessing(), outputs=outputs)
    assert np.array_equal(net_input(model, image), resize(image, (56, 48)))
    outputs.points = None
    assert np.array_equal(net_input(model, image), resize(image[:, 8:104], (56, 48)))
