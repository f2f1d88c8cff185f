"""classify and predict_keypoints, on one-layer nets whose outputs can be worked out here."""

import csv
import json

import numpy as np
import pytest
from google.protobuf import text_format

import facecaffe
from caffe.proto import caffe_pb2
from data_prep.detection.finding import cut_face, find_faces
from face_io.labels.points import Points
from face_io.labels.tasks import MISSING, Task
from face_io.models.deploy import Deploy, Outputs
from face_io.pixels.images import encode_image
from face_io.pixels.photo import Photo
from face_io.pixels.preprocessing import Preprocessing
from face_io.placing import geometry
from facecaffe.recognition.prediction import reading
from facecaffe.recognition.prediction.class_scores import score_task
from facecaffe.recognition.prediction.framing import framing_of_shape
from facecaffe.recognition.prediction.keypoints import KeypointNet
from tests.support import block_faces
from tests.support.checks import assert_close
from tests.support.pycaffe import input_layer, make_net, randomize_parameters

HEIGHT = 14
WIDTH = 12
POSES = ("frontal", "left", "right")
POINTS = Points(("left_eye", "right_eye", "nose"), mirror=(1, 0, 2))
SOFTMAX = 'layer { name: "p" type: "Softmax" bottom: "f" top: "pose_probabilities" }'


class Model:
    """A linear net on disk. `files` has the arguments that name it."""

    def __init__(self, folder, outputs, top, size, ending="", weights="w.caffemodel", seed=0):
        text = input_layer(data=(1, 3, HEIGHT, WIDTH))
        text += f'layer {{ name: "f" type: "InnerProduct" bottom: "data" top: "{top}" '
        text += f"inner_product_param {{ num_output: {size} bias_term: false }} }}\n{ending}"
        net = make_net(text)
        randomize_parameters(net, seed)
        self.matrix = net.params["f"][0].data.copy()

        folder.mkdir(parents=True, exist_ok=True)
        self.files = {"model": folder / "deploy.prototxt", "weights": folder / weights}
        net.save(self.files["weights"])
        message = text_format.Parse(text, caffe_pb2.NetParameter())
        self.files["model"].write_text(Deploy(message, Preprocessing(scale=1e-3), outputs).text())

    def output(self, pixels):
        inputs = (pixels.transpose(0, 3, 1, 2) - 127.5) * 1e-3
        return inputs.reshape(len(pixels), -1) @ self.matrix.T


def pose_model(folder, mirror):
    outputs = Outputs(feature="f", tasks=(Task("pose", POSES, mirror),))
    return Model(folder, outputs, "f", len(POSES), SOFTMAX)


def points_model(folder, points, **options):
    return Model(folder, Outputs(points=points), "points", 2 * len(points.names), **options)


def softmax(logits):
    return np.exp(logits) / np.exp(logits).sum(axis=1, keepdims=True)


def in_pixels(values):
    """From -1 to 1 between the edges, to coordinates that count from the first pixel's centre."""
    return (values.reshape(len(values), -1, 2) + 1) * [WIDTH / 2, HEIGHT / 2] - 0.5


@pytest.fixture
def pixels(tmp_path):
    """Those of 1.png to 9.png in `images`. 0.png is unreadable, so rows and files are offset."""
    pixels = np.random.default_rng(0).integers(0, 256, (9, HEIGHT, WIDTH, 3), np.uint8)
    (tmp_path / "images").mkdir()
    (tmp_path / "images/0.png").touch()
    for number, image in enumerate(pixels, 1):
        (tmp_path / f"images/{number}.png").write_bytes(encode_image(image, lossless=True))
    return pixels


@pytest.mark.parametrize(
    ("mirror", "counterparts"),
    [((), [0, 1, 2]), ((0, 2, 1), [0, 2, 1]), ((0, MISSING, MISSING), None)],
)
def test_probabilities_are_averaged_with_their_mirrored_classes(
    tmp_path, pixels, mirror, counterparts
):
    model = pose_model(tmp_path, mirror)
    found = facecaffe.classify(tmp_path / "images", **model.files)
    expected = softmax(model.output(pixels))
    if counterparts:
        expected = (expected + softmax(model.output(pixels[:, :, ::-1]))[:, counterparts]) / 2
    assert_close(found.probabilities["pose"], expected)
    assert found.predicted["pose"] == [POSES[index] for index in expected.argmax(axis=1)]
    assert found.paths[0] == str(tmp_path / "images/1.png")
    assert (found.accuracy, found.left_out) == (None, [tmp_path / "images/0.png"])


def test_a_table_is_scored_on_its_readable_and_labelled_rows(any_caffe, tmp_path, pixels):
    model = pose_model(tmp_path, (0, MISSING, MISSING))
    labels = [POSES[index] for index in model.output(pixels).argmax(axis=1)]
    labels[0] = ""
    labels[1] = next(pose for pose in POSES if pose != labels[1])
    lines = [f"images/{number}.png,{label}" for number, label in enumerate(["left", *labels])]
    (tmp_path / "table.csv").write_text("\n".join(["path,pose", *lines]))

    flags = ["--model", "deploy.prototxt", "--weights", "w.caffemodel", "--json", "out"]
    shown = any_caffe.tool("classify", "table.csv", *flags, cwd=tmp_path).stdout
    assert shown.startswith("pose: accuracy 87.50%")
    assert "on 8 images (1 more have no label)" in shown
    stored = json.loads((tmp_path / "out").read_text())
    assert stored["results"][0]["accuracy"] == 7 / 8
    assert stored["predictions"][0]["path"] == "images/1.png"


def test_balanced_accuracy_weighs_the_classes_that_occur_alike():
    truth = np.array([0, 0, 0, 1, MISSING])
    score = score_task(Task("pose", POSES), truth, predicted=np.array([0, 0, 0, 2, 1]))
    assert score.confusion == [[3, 0, 0], [0, 0, 1], [0, 0, 0]]
    assert (score.accuracy, score.balanced_accuracy) == (0.75, 0.5)


def test_a_net_of_the_other_kind_is_refused(tmp_path, pixels):
    with pytest.raises(facecaffe.InputError, match="names no classes"):
        facecaffe.classify(tmp_path / "images", **points_model(tmp_path, POINTS).files)
    with pytest.raises(facecaffe.InputError, match="names no points"):
        facecaffe.predict_keypoints(tmp_path / "images", **pose_model(tmp_path, ()).files)


@pytest.mark.parametrize("flip", [False, True])
def test_points_are_averaged_with_their_mirrored_partners(tmp_path, pixels, flip):
    model = points_model(tmp_path, POINTS)
    found = facecaffe.predict_keypoints(tmp_path / "images", flip=flip, batch_size=4, **model.files)
    expected = in_pixels(model.output(pixels))
    if flip:
        mirrored = in_pixels(model.output(pixels[:, :, ::-1]))[:, [1, 0, 2]]
        mirrored[..., 0] = WIDTH - 1 - mirrored[..., 0]
        expected = (expected + mirrored) / 2
    assert_close(found.pixels, expected)
    assert found.rows()[2]["nose_y"] == pytest.approx(expected[2, 2, 1], abs=1e-3)
    assert (found.rmse, found.unreadable) == (None, {"0.png": "the file is empty"})


def test_the_rmse_counts_only_labelled_points(any_caffe, tmp_path, pixels):
    model = points_model(tmp_path, POINTS)
    noses = in_pixels(model.output(pixels))[:, 2] + [3, 4]
    lines = [f"images/{number}.png,{x},{y}" for number, (x, y) in enumerate(noses[:5], 1)]
    lines = ["path,nose_x,nose_y", "images/0.png,1,1", *lines, "images/6.png,,"]
    (tmp_path / "table.csv").write_text("\n".join(lines))

    flags = ["--model", "deploy.prototxt", "--weights", "w.caffemodel", "--no-flip"]
    outputs = ["--json", "out.json", "--csv", "out.csv"]
    any_caffe.tool("predict_keypoints", "table.csv", *flags, *outputs, cwd=tmp_path)
    rmse = json.loads((tmp_path / "out.json").read_text())["rmse"]
    assert rmse == pytest.approx({"all points": 12.5**0.5, "nose": 12.5**0.5}, abs=1e-3)
    with open(tmp_path / "out.csv") as file:
        assert [row["path"] for row in csv.DictReader(file)] == [
            f"images/{number}.png" for number in range(1, 7)
        ]


@pytest.mark.parametrize(
    ("others", "chosen"), [(["iter_9"], "iter_10"), (["iter_9", "iter_10"], "best")]
)
def test_a_specialists_best_or_last_weights_replace_its_points(tmp_path, pixels, others, chosen):
    general = points_model(tmp_path, POINTS)
    for seed, name in enumerate([*others, chosen], 1):
        weights = f"snapshot_{name}.caffemodel"
        nose = points_model(tmp_path / "more/nose", Points(("nose",)), weights=weights, seed=seed)
    found = facecaffe.predict_keypoints(
        tmp_path / "images", specialists=tmp_path / "more", flip=False, **general.files
    )
    assert found.specialists == [nose.files["weights"]]
    assert_close(found.pixels[:, :2], in_pixels(general.output(pixels))[:, :2])
    assert_close(found.pixels[:, 2:], in_pixels(nose.output(pixels)))


def test_a_taken_name_is_refused_before_anything_is_written(tmp_path, pixels):
    model = points_model(tmp_path, POINTS)
    (tmp_path / "mine.png").write_text("mine")
    outputs = {"picture": tmp_path / "mine.png", "csv": tmp_path / "out.csv"}
    with pytest.raises(facecaffe.InputError, match=r"mine\.png"):
        facecaffe.predict_keypoints(tmp_path / "images", **outputs, **model.files)
    assert not (tmp_path / "out.csv").exists()
    with pytest.raises(facecaffe.ArgumentError, match="`lookup` and `submission` go together"):
        facecaffe.predict_keypoints(tmp_path / "images", submission="s.csv", **model.files)


@pytest.fixture
def draw(tmp_path, monkeypatch):
    """It draws a scene into the folder `photos`, whose faces a stand-in detector finds."""
    monkeypatch.setattr(reading, "make_detector", lambda *_: block_faces.BlockDetector())
    (tmp_path / "photos").mkdir()

    def draw(name, size, *faces):
        file = tmp_path / "photos" / name
        file.write_bytes(encode_image(block_faces.scene(size, *faces), lossless=True))
        return file

    return draw


def test_each_face_of_a_photo_is_classified_as_its_aligned_image_is(tmp_path, draw):
    model = pose_model(tmp_path, ())
    empty = draw("empty.png", (300, 400))
    faces = [(200 + 150j, 120, 90), (70 + 70j, 80, 90)]
    group = Photo.from_file(draw("group.png", (300, 400), *faces))
    main = find_faces(group, block_faces.BlockDetector())[0]
    aligned = encode_image(cut_face(group, main.points, (112, 96)), lossless=True)
    (tmp_path / "photos/aligned.png").write_bytes(aligned)
    outputs = {"csv": tmp_path / "out.csv", "json": tmp_path / "out.json"}
    found = facecaffe.classify(tmp_path / "photos", **outputs, **model.files)

    assert found.boxes[0] is None
    assert np.allclose(found.boxes[1:3], [[140, 90, 120, 120], [30, 30, 80, 80]], atol=3)
    assert_close(found.probabilities["pose"][1], found.probabilities["pose"][0])
    assert found.left_out == [empty]
    assert f"  {empty}: no face was found" in found.notes
    assert json.loads(outputs["json"].read_text())["predictions"][1]["box"] == found.boxes[1]
    with open(outputs["csv"]) as file:
        widths = [row["box_width"] for row in csv.DictReader(file)]
    assert widths[:2] == ["", str(found.boxes[1][2])]


def test_an_image_in_the_proportions_of_a_face_is_told_by_where_its_face_lies(tmp_path, draw):
    model = pose_model(tmp_path, ())
    draw("face.png", (336, 288), (3 * geometry.BOX_CENTRE + 1 + 1j, 3 * geometry.BOX_SIDE))
    draw("photo.png", (336, 288), (144 + 168j, 120))

    def are_photos(**options):
        found = facecaffe.classify(tmp_path / "photos", **options, **model.files)
        return [box is not None for box in found.boxes]

    assert are_photos() == [False, True]
    assert are_photos(aligned=True) == [False, False]
    assert are_photos(detector="yunet") == [True, True]


def test_without_a_detector_faces_pass_and_photos_say_what_is_missing(tmp_path, monkeypatch):
    monkeypatch.setenv("FACECAFFE_MODELS", str(tmp_path / "none"))
    model = pose_model(tmp_path, ())
    for name, size in {"face.png": (224, 192), "photo.png": (200, 300)}.items():
        (tmp_path / name).write_bytes(encode_image(block_faces.scene(size), lossless=True))
    found = facecaffe.classify(tmp_path / "face.png", **model.files)
    assert "1 large images were taken to be framed" in found.notes[0]
    with pytest.raises(facecaffe.InputError, match=r"photo\.png: it is 200x300.*download"):
        facecaffe.classify(tmp_path / "photo.png", **model.files)


FIVE = Points(("eye1", "eye2", "nose", "mouth1", "mouth2"))


def tight_shape(size):
    """The template's points in a crop of `size` that shows less than an aligned face does."""
    in_crop = 1.3 * (geometry.TEMPLATE - (48 + 72j)) + geometry.middle_of(size)
    return FIVE.from_pixels(geometry.as_pairs(in_crop), size)


@pytest.mark.parametrize("names", [FIVE.names, ("p1", "p2", "p3", "p4", "p5")])
@pytest.mark.parametrize("size", [(112, 112), (112, 80)])
def test_a_mean_shape_shows_the_framing_even_of_stretched_images(names, size):
    framing = framing_of_shape(names, tight_shape(size), (40, 40))
    assert framing.size == size
    assert framing.from_template.factor == pytest.approx(1.3, abs=0.01)


def test_the_points_of_a_photos_faces_are_in_its_own_pixels(tmp_path, draw, monkeypatch):
    shape = tight_shape((112, 96))
    monkeypatch.setattr(KeypointNet, "predict", lambda _, faces: np.stack([shape] * len(faces)))
    faces = [(200 + 150j, 120, -90), (70 + 70j, 80, -90)]
    photo = draw("group.png", (300, 400), *faces)
    picture = tmp_path / "faces.png"
    found = facecaffe.predict_keypoints(
        photo, picture=picture, **points_model(tmp_path, FIVE).files
    )
    assert np.allclose(found.pixels, [block_faces.points_of(*face) for face in faces], atol=2)
    assert [row["box"] for row in found.rows()] == found.boxes
    assert picture.exists()


def test_a_net_whose_points_show_no_framing_refuses_photos(tmp_path, draw):
    photo = draw("photo.png", (300, 400), (200 + 150j, 120))
    with pytest.raises(facecaffe.InputError, match="show no eyes and mouth"):
        facecaffe.predict_keypoints(photo, **points_model(tmp_path, POINTS).files)
