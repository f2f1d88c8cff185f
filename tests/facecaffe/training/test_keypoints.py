import csv
import json
import re

import h5py
import numpy as np
import pytest

import facecaffe
from face_eval.result_files import write_table
from face_io.errors import InputError
from face_io.labels.points import Points
from facecaffe.recognition.prediction.kaggle import submission_rows
from facecaffe.training.recipes.published import KAGGLE_POINTS
from tests.support.checks import assert_close, saved_weights

KAGGLE = Points(KAGGLE_POINTS, origin=0)
IMAGES = np.random.RandomState(0).randint(0, 256, (6, 96 * 96))
VALUES = np.random.RandomState(1).uniform(0, 96, (6, 30)).round(3)


def kaggle_file(path, labelled=True):
    rows = [[*KAGGLE.columns, "Image"] if labelled else ["ImageId", "Image"]]
    for number, (values, image) in enumerate(zip(VALUES.tolist(), IMAGES)):
        values = [*values[:4], *[""] * 4, *values[8:]] if number == 2 else values
        rows.append([*(values if labelled else [number + 1]), " ".join(map(str, image))])
    write_table(path, rows, False)
    return path


def read_rows(path):
    with open(path) as file:
        return list(csv.DictReader(file))


@pytest.mark.parametrize(
    ("flags", "pixels"), [([], IMAGES / 255), (["--pixels=-1:1"], IMAGES / 127.5 - 1)]
)
def test_kaggles_file_becomes_scaled_arrays(any_caffe, tmp_path, flags, pixels):
    source, out = kaggle_file(tmp_path / "training.csv"), tmp_path / "t.h5"
    assert (
        "5 have all 15 points"
        in any_caffe.tool("build_h5", source, out, "--no-shuffle", *flags).stdout
    )
    expected = (VALUES - 48) / 48
    expected[2, 4:8] = np.nan
    with h5py.File(out) as file:
        assert_close(file["data"][()], pixels.reshape(6, 1, 96, 96), 1e-6)
        labels, missing = file["label"][()], np.isnan(expected)
        assert np.array_equal(np.isnan(labels), missing)
        assert_close(labels[~missing], expected[~missing], 1e-6)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text[:-500], "line 7: Image has .* values, which make no square"),
        (lambda text: text.rstrip() + "000\n", "line 7: Image has values outside"),
        (lambda text: text.rstrip() + "x\n", "line 7: Image must be whole numbers"),
    ],
)
def test_a_damaged_kaggle_file_is_refused(tmp_path, damage, message):
    source = kaggle_file(tmp_path / "training.csv")
    source.write_text(damage(source.read_text()))
    with pytest.raises(InputError, match=message):
        facecaffe.build_h5(source, tmp_path / "t.h5")
    assert [path.name for path in tmp_path.iterdir()] == ["training.csv"]


def test_every_row_of_the_real_submission_has_its_value(real_data, tmp_path):
    lookup = real_data / "kaggle_keypoints/IdLookupTable.csv"
    with open(real_data / "kaggle_keypoints/facial_keypoints.csv") as file:
        columns = next(csv.reader(file))
    assert columns == KAGGLE.columns
    values = np.random.RandomState(0).uniform(-3, 99, (1783, 30)).round(3)
    ids = [str(number) for number in range(1783, 0, -1)]
    rows = submission_rows(lookup, ids, KAGGLE, values.reshape(-1, 15, 2), np.full((1783, 2), 96))
    write_table(tmp_path / "s.csv", rows, False)
    expected = [
        (
            row["RowId"],
            min(max(values[1783 - int(row["ImageId"]), columns.index(row["FeatureName"])], 0), 96),
        )
        for row in read_rows(lookup)
    ]
    assert len(expected) == 27_124
    assert [
        (row["RowId"], float(row["Location"])) for row in read_rows(tmp_path / "s.csv")
    ] == expected


def model(folder, weights="snapshot_best"):
    return ["--model", folder / "deploy.prototxt", "--weights", folder / f"{weights}.caffemodel"]


def test_from_kaggles_files_to_a_submission(any_caffe, tmp_path):
    facecaffe.build_h5(kaggle_file(tmp_path / "training.csv"), tmp_path / "t.h5")
    facecaffe.make_prototxt(
        "keypoints", data=tmp_path / "t.h5", out=tmp_path, net="hidden", max_iter=3, batch_size=4
    )
    any_caffe.run("caffe", "train", "-solver", tmp_path / "solver.prototxt")
    (tmp_path / "lookup.csv").write_text("RowId,ImageId,FeatureName,Location\n1,5,nose_tip_y\n")
    outputs = ["--submission", tmp_path / "s.csv", "--csv", tmp_path / "all.csv"]
    outputs += ["--lookup", tmp_path / "lookup.csv", "--picture", tmp_path / "p.png"]
    test = kaggle_file(tmp_path / "test.csv", labelled=False)
    any_caffe.tool("predict_keypoints", test, *model(tmp_path, "snapshot_iter_3"), *outputs)
    wanted = read_rows(tmp_path / "all.csv")[4]["nose_tip_y"]
    assert read_rows(tmp_path / "s.csv") == [{"RowId": "1", "Location": wanted}]
    assert (tmp_path / "p.png").read_bytes().startswith(b"\x89PNG")


def test_a_net_and_its_specialists_find_the_points_in_the_photos_own_pixels(
    engine, crowd, tmp_path
):
    def rmse(*flags):
        out = tmp_path / "out.json"
        source = [crowd / "val.csv", "--root", crowd / "faces", "--json", out, "--force"]
        engine.tool("predict_keypoints", *source, *model(tmp_path), *flags)
        return json.loads(out.read_text())["rmse"]

    common, best = (
        {"net": "small", "val": crowd / "val.h5", "batch_size": 32},
        tmp_path / "snapshot_best.caffemodel",
    )
    facecaffe.make_prototxt(
        "keypoints", data=crowd / "train.h5", out=tmp_path, max_iter=300, **common
    )
    engine.tool("train", "--solver", tmp_path / "solver.prototxt")
    general = rmse()
    truth = np.array(
        [
            [float(row[name]) for name in ("nose_x", "nose_y")]
            for row in read_rows(crowd / "val.csv")
        ]
    )
    assert general["nose"] < 0.6 * np.sqrt(truth.var(0).mean())

    folder = tmp_path / "specialists"
    facecaffe.make_prototxt(
        "keypoints",
        data=crowd / "train.h5",
        out=folder,
        max_iter=2,
        finetune=best,
        specialists=True,
        **common,
    )
    assert sorted(path.name for path in folder.iterdir()) == ["eye_centers", "mouth", "nose"]
    (folder / "mouth").rename(tmp_path / "unused")
    engine.tool("train", "--solver", *folder.glob("*/solver.prototxt"), "--weights", best)
    started = saved_weights(folder / "nose/snapshot_best.caffemodel")
    assert_close(started["small6"], saved_weights(best)["small6"], 0.02)
    merged = rmse("--specialists", folder)
    assert [merged[name] == general[name] for name in ("eye1", "nose", "mouth1")] == [
        False,
        False,
        True,
    ]


def test_momentum_rises_alike_on_both_caffes(engine, stock, crowd, tmp_path):
    facecaffe.make_prototxt(
        "keypoints", data=crowd / "train.h5", out=tmp_path, net="hidden", max_iter=1, batch_size=8
    )
    engine.run("caffe", "train", "-solver", tmp_path / "solver.prototxt")
    start = ["--weights", tmp_path / "snapshot_iter_1.caffemodel", "--every", 3]

    def final(one_caffe, name, *flags):
        facecaffe.make_prototxt(
            "keypoints",
            data=crowd / "train.h5",
            out=tmp_path / name,
            net="hidden",
            max_iter=12,
            batch_size=8,
            lr=0.002,
        )
        one_caffe.tool("train", "--solver", tmp_path / name / "solver.prototxt", *start, *flags)
        assert len(list((tmp_path / name).glob("snapshot_iter*"))) == 2
        return saved_weights(tmp_path / name / "snapshot_iter_12.caffemodel")["points"]

    rising = final(engine, "ours", "--final-momentum", 0.999)
    assert_close(final(stock, "theirs", "--final-momentum", 0.999), rising, 1e-4)
    assert not np.allclose(final(engine, "constant")[1], rising[1], rtol=1e-2, atol=0)


@pytest.mark.parametrize("solver_type", ["SGD", "Adam"])
def test_early_stopping_restores_the_best_weights(any_caffe, crowd, tmp_path, solver_type):
    facecaffe.make_prototxt(
        "keypoints",
        data=crowd / "train.h5",
        out=tmp_path,
        net="hidden",
        val=crowd / "val.h5",
        batch_size=8,
    )
    solver = tmp_path / "solver.prototxt"
    text = re.sub(r"base_lr: \S+", "base_lr: -0.0001", solver.read_text())  # It only gets worse.
    solver.write_text(text.replace("Nesterov", solver_type))
    any_caffe.tool("train", "--solver", solver, "--every", 2, "--patience", 2, "--watch", "rmse")
    assert json.loads((tmp_path / "snapshot_best.json").read_text())["iteration"] == 2
    last, best = (saved_weights(tmp_path / f"snapshot_{n}.caffemodel") for n in ("iter_6", "best"))
    assert_close(last, best, 0)


@pytest.mark.parametrize(
    ("scale", "message"), [(0.01, "all lie in a corner"), (3, "outside the images"), (1, None)]
)
def test_three_points_will_do_but_must_lie_on_the_image(faces, tmp_path, scale, message):
    numbers = " ".join(str(scale * value) for value in (30, 50, 65, 50, 48, 70))
    (tmp_path / "marks").write_text(f"synthetic0000/synthetic0000_0001.png {numbers}")
    marks = tmp_path / "marks"
    if message:
        with pytest.raises(InputError, match=message):
            facecaffe.build_h5(faces, tmp_path / "t.h5", landmarks=marks)
    else:
        built = facecaffe.build_h5(faces, tmp_path / "t.h5", landmarks=marks)
        assert (len(built.points), built.complete) == (3, 1)
