import json
import re
import shutil

import numpy as np
import pytest

import caffe
import facecaffe
from face_eval.matcher import scoring_for
from face_io.errors import InputError
from face_io.features import read_features
from facecaffe.nets.training_log import read_curves
from tests.support.caffes import CHECKOUT
from tests.support.checks import assert_close, saved_weights


def small(recipe, crowd, folder, **options):
    sets = {"data": crowd / "train", "val": crowd / "val", "labels": crowd / "faces/labels.csv"}
    sets = {"data": crowd / "train.h5", "val": crowd / "val.h5"} if recipe == "keypoints" else sets
    facecaffe.make_prototxt(
        recipe, out=folder, **{**sets, "net": "small", "batch_size": 16, **options}
    )
    return folder / "solver.prototxt"


def model(folder, steps):
    return [
        "--model",
        folder / "deploy.prototxt",
        "--weights",
        folder / f"snapshot_iter_{steps}.caffemodel",
    ]


@pytest.mark.parametrize(
    ("folder", "blob", "shape", "count"),
    [
        ("multitask", "pool4", (1, 256, 7, 7), 1_751_328 + 4 * 1440 + 10 + 321 * 38),
        ("gender", "pool5", (1, 256, 6, 6), 56_868_224 + 2 * 4097),
        ("keypoints", "pool3", (1, 128, 11, 11), 16_561_502),
    ],
)
def test_the_published_nets_have_their_sizes(folder, blob, shape, count):
    net = caffe.Net(CHECKOUT / "prototxt" / folder / "deploy.prototxt", caffe.TEST)
    assert net.blobs[blob].shape == shape
    assert sum(one.count for blobs in net.params.values() for one in blobs) == count


@pytest.mark.parametrize(
    ("recipe", "net"),
    [
        ("multitask", "casia"),
        ("pose_directed", "casia"),
        ("gender", "alexnet"),
        ("gender", "vgg16"),
        ("keypoints", "lenet"),
        ("keypoints", "dropout"),
    ],
)
def test_the_published_nets_train(any_caffe, crowd, tmp_path, recipe, net):
    data = {"data": crowd / "faces", "labels": None} if net == "alexnet" else {}
    solver = small(
        recipe,
        crowd,
        tmp_path,
        net=net,
        val=None,
        max_iter=2,
        batch_size=2,
        feature_size=64,
        **data,
    )
    log = any_caffe.run("caffe", "train", "-solver", solver).stderr
    losses = np.float32(re.findall(r"Iteration \d.*loss = (\S+)", log))
    assert len(losses) == 3
    assert (losses < 20).all()
    caffe.Net(tmp_path / "deploy.prototxt", tmp_path / "snapshot_iter_2.caffemodel", caffe.TEST)
    shutil.rmtree(tmp_path)


@pytest.mark.parametrize(
    ("recipe", "weighting"),
    [
        ("multitask", "single"),
        ("multitask", "published"),
        ("pose_directed", "fixed"),
        ("pose_directed", "dynamic"),
        ("gender", None),
    ],
)
def test_ten_steps_agree_with_stock(engine, stock, crowd, tmp_path, recipe, weighting):
    solver = small(recipe, crowd, tmp_path, weighting=weighting, max_iter=10, jitter=False)
    # Adam would turn the rounding of a gradient near 0 into a whole step.
    solver.write_text(solver.read_text().replace("Adam", "SGD").replace("0.003", "0.01"))
    caffe.get_solver(solver).net.save(start := tmp_path / "start.caffemodel")
    results = []
    for one in engine, stock:
        one.run("caffe", "train", "-solver", solver, "-weights", start)
        results.append(saved_weights(tmp_path / "snapshot_iter_10.caffemodel"))
    assert_close(*results, 1e-3)


def test_side_heads_leave_a_single_task_feature_alone(crowd, tmp_path):
    def after_a_step(weighting, side_weight):
        folder = tmp_path / f"{weighting}{side_weight}"
        solver = caffe.get_solver(
            small(
                "multitask", crowd, folder, weighting=weighting, side_weight=side_weight, val=None
            )
        )
        solver.step(1)
        return solver.net.params["small1"][0].data.copy()

    assert np.array_equal(after_a_step("single", 1), after_a_step("single", 5))
    assert not np.allclose(after_a_step("fixed", 1), after_a_step("fixed", 5))


@pytest.fixture(scope="session")
def directed(engine, crowd, tmp_path_factory):
    folder = tmp_path_factory.mktemp("directed")
    solver = small(
        "pose_directed",
        crowd,
        folder,
        max_iter=300,
        batch_size=32,
        tasks=["pose", "light", "gender"],
    )
    (folder / "log").write_text(engine.run("caffe", "train", "-solver", solver).stderr)
    engine.tool(
        "extract_features",
        *model(folder, 300),
        "--images",
        crowd / "faces",
        "--out",
        folder / "f.h5",
    )
    engine.tool("make_pairs", crowd / "faces", folder / "pairs.txt")
    return folder


def test_the_weights_are_logged_and_stay_apart_from_zero(engine, directed):
    curves = {
        name: points
        for (panel, name), points in read_curves(directed / "log").items()
        if panel == "task weights" and name.startswith("train")
    }
    assert len(curves) == 5
    values = [value for points in curves.values() for value in points.values()]
    assert min(values) > 0.1
    assert len(set(values)) > 20
    assert "no problem" in engine.tool("check_net", directed / "train_val.prototxt").stdout.lower()


def test_classes_of_strangers_are_predicted_and_scored(any_caffe, crowd, directed, tmp_path):
    flags = [crowd / "val.csv", "--root", crowd / "faces", "--json", tmp_path / "o.json"]
    shown = any_caffe.tool("classify", *flags, *model(directed, 300)).stdout
    found = json.loads((tmp_path / "o.json").read_text())
    pose, light, _ = found["results"]
    assert pose["accuracy"] > 0.5
    assert light["accuracy"] > 0.8
    truth = [line.split(",")[2] for line in (crowd / "val.csv").read_text().splitlines()[1:]]
    pairs = list(zip(truth, (one["pose"] for one in found["predictions"])))
    assert pose["confusion"] == [
        [pairs.count((a, b)) for b in pose["classes"]] for a in pose["classes"]
    ]
    recalls = [pairs.count((name, name)) / truth.count(name) for name in set(truth)]
    assert pose["balanced_accuracy"] == pytest.approx(np.mean(recalls))
    assert "true, predicted as" in shown


def test_routing_follows_the_formula(directed):
    stored, weights = (
        read_features(directed / "f.h5").take(np.arange(0, 400, 57)),
        saved_weights(directed / "snapshot_iter_300.caffemodel"),
    )

    def head(name, x):
        return weights[f"{name}_scores"][0] @ x + weights[f"{name}_scores"][1]

    def cosine(a, b):
        return a @ b / np.linalg.norm(a) / np.linalg.norm(b)

    def shares(x):
        p = np.exp(head("pose", x)) / np.exp(head("pose", x)).sum()
        return {"group1": p[0] + p[3], "group2": p[1] + p[4], "group3": p[2]}

    def score(a, b):
        routed = [
            p * q * cosine(head(i, a), head(j, b))
            for i, p in shares(a).items()
            for j, q in shares(b).items()
        ]
        return (cosine(head("identity", a), head("identity", b)) + sum(routed)) / 2

    sides = [
        [[score(a, b) for b in x] for a in x] for x in (stored.features, stored.mirror_features)
    ]
    for fusion, expected in [("original", np.array(sides[0])), ("concat", np.mean(sides, 0))]:
        features, scorer = scoring_for(stored, None, fusion, "routing")
        assert_close(scorer.all_scores(features, features), expected, 1e-5)
    with pytest.raises(InputError, match="takes the fusions"):
        scoring_for(stored, None, "add", "routing")


def test_the_tools_take_routing(engine, crowd, directed, tmp_path):
    def result(tool, *flags):
        engine.tool(tool, *flags, "--json", tmp_path / "o.json", "--force")
        return json.loads((tmp_path / "o.json").read_text())

    stored = ["--features", directed / "f.h5", "--allow-overlap"]
    routing = ["--scorer", "routing"]
    pairs = ["--pairs", directed / "pairs.txt", *routing]
    accuracy = result("lfw_eval", *pairs, *stored)["headline"]["accuracy"]
    assert accuracy > 0.8
    images = ["--images", crowd / "faces", "--allow-overlap"]
    direct = result("lfw_eval", *pairs, *model(directed, 300), *images)
    assert direct["headline"]["accuracy"] == pytest.approx(accuracy, abs=0.005)

    engine.tool("fit_scorer", *stored, *routing, "--out", tmp_path / "s.h5")
    (tmp_path / "g").write_text(
        "\n".join(f"synthetic{n:04}/synthetic{n:04}_0001.png" for n in range(40))
    )
    gallery, fitted = [*stored, "--gallery", tmp_path / "g"], ["--fitted", tmp_path / "s.h5"]
    curve = result("gallery_eval", *gallery, *routing)["cmc"]
    assert (
        curve
        == result("gallery_eval", *gallery, *fitted)["cmc"]
        != result("gallery_eval", *gallery)["cmc"]
    )
    photo = crowd / "faces/synthetic0003/synthetic0003_0002.png"
    assert (
        result("identify", crowd / "faces", photo, *fitted, "--aligned", "--far", 0.2)[0]["nearest"]
        == "synthetic0003"
    )


def test_energy_and_accuracy_by_dimensions(engine, crowd, directed, tmp_path):
    flags = ["--pairs", directed / "pairs.txt", "--images", crowd / "faces", "--keep", 1, 128]
    flags.append("--allow-overlap")
    engine.tool(
        "energy",
        *model(directed, 300),
        *flags,
        "--out",
        tmp_path / "e.png",
        "--json",
        tmp_path / "e.json",
    )
    found = json.loads((tmp_path / "e.json").read_text())
    matrix = saved_weights(directed / "snapshot_iter_300.caffemodel")["light_scores"][0]
    assert_close(np.array(found["energy"]["light"]), np.abs(matrix).sum(0), 1e-5)
    one, whole = found["results"]
    assert whole["feature_accuracy"] > one["feature_accuracy"] + 0.05
    assert (tmp_path / "e.png").stat().st_size > 10_000


def test_gender_is_fine_tuned_from_two_folders(engine, crowd, directed, tmp_path):
    for line in (crowd / "train.csv").read_text().splitlines()[1:]:
        path, gender = line.split(",")[:2]
        (tmp_path / "sorted" / gender).mkdir(parents=True, exist_ok=True)
        shutil.copy(crowd / "faces" / path, tmp_path / "sorted" / gender)
    facecaffe.build_lmdb(tmp_path / "sorted", tmp_path / "db", resize=(42, 36))
    start = directed / "snapshot_iter_300.caffemodel"
    facecaffe.make_prototxt(
        "gender",
        data=tmp_path / "db",
        out=tmp_path,
        net="small",
        max_iter=60,
        batch_size=32,
        finetune=start,
    )
    engine.run("caffe", "train", "-solver", tmp_path / "solver.prototxt", "-weights", start)
    shown = engine.tool("classify", tmp_path / "sorted/female", *model(tmp_path, 60)).stdout
    assert shown.count("  female ") > 4 * shown.count("  male ")


def test_photos_are_aligned_before_they_are_classified(engine, real_data, directed):
    photos = real_data / "lfw/original_fold1"
    photo, mtcnn = sorted(photos.rglob("*.jpg"))[0], ["--mtcnn", real_data / "models/mtcnn"]
    assert photo.name in engine.tool("classify", photo, *model(directed, 300), *mtcnn).stdout
    assert "box_width" in engine.tool("classify", photo, *model(directed, 300)).stdout


def test_what_would_mislead_is_refused(crowd, tmp_path):
    for recipe, options, message in [
        ("gender", {"val": crowd / "train"}, "shares 300 of its 300 images"),
        ("gender", {"labels": None, "val": None}, "has 30 classes. Give `labels`"),
        ("multitask", {"labels": None}, "needs a table"),
        ("multitask", {"mirror": {"yaw": "negate"}}, "yaw is not among the tasks"),
        ("multitask", {"data": crowd / "train.h5"}, "holds keypoints"),
        ("keypoints", {"points": ["chin"]}, "no point 'chin'"),
        ("keypoints", {"weighting": "fixed"}, "`weighting` is for multitask"),
    ]:
        with pytest.raises(InputError, match=message):
            small(recipe, crowd, tmp_path, **options)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("importer", "folder", "rows", "line"),
    [
        ("cmu-faces", "cmu_faces", 624, "an2i/an2i_left_angry_open_2.pgm,an2i,left,angry,open"),
        ("yale-b", "yale_b", 2414, "yaleB01/yaleB01_P00A-005E+10.jpg,yaleB01,-5,10"),
        ("cfp", "cfp/Data/Images", 7000, "002/profile/04.jpg,002,profile"),
    ],
)
def test_labels_come_from_file_names(engine, real_data, tmp_path, importer, folder, rows, line):
    engine.tool("import_faces", importer, real_data / folder, "--out", tmp_path)
    lines = (tmp_path / "faces.csv").read_text().splitlines()
    assert len(lines) == 1 + rows
    assert line in lines


def test_tables_split_by_image_number_people_alike(faces, tmp_path):
    facecaffe.split_list(faces / "labels.csv", tmp_path / "a.csv", tmp_path / "b.csv")
    facecaffe.make_prototxt(
        "softmax",
        data=tmp_path / "a.csv",
        out=tmp_path,
        net="small",
        val=tmp_path / "b.csv",
        root=faces,
    )
    net = caffe.Net(tmp_path / "train_val.prototxt", caffe.TEST)
    people = re.findall(r"synthetic(\d+)/", (tmp_path / "b.csv").read_text())
    assert net.forward(["label"])["label"].tolist() == list(map(int, people))


def test_a_tables_people_must_be_the_sets(faces, tmp_path):
    rows = [f"{p.relative_to(faces)},{p.stem[-1]},{p.stem[-7:-5]}" for p in faces.glob("*/*.png")]
    (tmp_path / "t.csv").write_text("\n".join(["path,person,mood", *rows]))
    with pytest.raises(InputError, match="disagree on who is who"):
        facecaffe.make_prototxt(
            "multitask", data=faces, out=tmp_path, net="small", labels=tmp_path / "t.csv"
        )
