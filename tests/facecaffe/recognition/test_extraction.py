"""extract_features and lfw_eval, on a one-layer net whose features can be worked out by hand."""

import csv
import html.parser
import json
import shutil

import h5py
import numpy as np
import pytest

import facecaffe
from face_io.errors import InputError
from face_io.features import read_features
from face_io.pixels.images import encode_image, read_image
from face_io.pixels.preprocessing import Preprocessing
from facecaffe.recognition.choice import ModelChoice
from facecaffe.recognition.runner import FeatureModel
from tests.support.checks import assert_close, assert_refused
from tests.support.pycaffe import input_layer, make_net, randomize_parameters

DEPLOY = input_layer(data=(1, 3, 112, 96))
DEPLOY += 'layer { name: "f" type: "InnerProduct" bottom: "data" top: "f" '
DEPLOY += "inner_product_param { num_output: 20 bias_term: false } }"
NOTE = '# facecaffe: {"format_version": 1, "mean": [10], "scale": 0.5, "rgb": true}\n'


@pytest.fixture
def project(tmp_path):
    """A folder with a model and a pairs file, and that model's weight matrix."""
    net = make_net(DEPLOY)
    randomize_parameters(net)
    net.save(tmp_path / "w.caffemodel")
    (tmp_path / "deploy.prototxt").write_text(DEPLOY)
    lines = [f"synthetic{n:04d} {i} {i + 1}" for n in range(10) for i in (1, 3)]
    lines += [f"synthetic{n:04d} {i} synthetic{n + 1:04d} 6" for n in range(10) for i in (1, 3)]
    (tmp_path / "pairs.txt").write_text("\n".join(["20", *lines]))
    return tmp_path, net.params["f"][0].data


def model_flags(images):
    return ["--model", "deploy.prototxt", "--weights", "w.caffemodel", "--images", images]


def test_features_of_images_and_their_mirrors(any_caffe, project, faces):
    folder, weights = project
    root = shutil.copytree(faces, folder / "faces")
    (root / "synthetic0000/broken.jpg").touch()
    flags = [*model_flags(root), "--out", "f.h5", "--rgb", "--mean", "1,2,3", "--batch-size", 5]
    report = any_caffe.tool("extract_features", *flags, cwd=folder).stdout
    assert "RGB, (x - [1, 2, 3]) * 0.0078125" in report
    assert "synthetic0000/broken.jpg: the file is empty" in report

    stored = read_features(folder / "f.h5")
    assert stored.paths == sorted(str(path.relative_to(faces)) for path in faces.glob("*/*"))
    rgb = np.array([read_image(root / path)[..., ::-1] for path in stored.paths])
    inputs = ((rgb - [1, 2, 3]) / 128).transpose(0, 3, 1, 2)
    assert_close(stored.features, inputs.reshape(72, -1) @ weights.T)
    assert_close(stored.mirror_features, inputs[..., ::-1].reshape(72, -1) @ weights.T)
    with h5py.File(folder / "f.h5") as file:
        assert (file.attrs["blob"], file.attrs["rgb"]) == ("f", True)


def extract(folder, images, **options):
    model = {"model": folder / "deploy.prototxt", "weights": folder / "w.caffemodel"}
    return facecaffe.extract_features(**model, images=images, **options)


def test_the_result_reads_its_file_on_demand(project, faces, monkeypatch):
    folder, weights = project
    monkeypatch.chdir(folder)
    extracted = extract(folder, faces, out="f.h5")
    monkeypatch.chdir(faces)

    assert (extracted.images, extracted.dimensions) == (72, 20)
    pixels = np.array([read_image(faces / path) for path in extracted.paths])
    inputs = (pixels.transpose(0, 3, 1, 2) - 127.5) / 128
    assert_close(extracted.features, inputs.reshape(72, -1) @ weights.T)
    assert_close(extracted.mirror_features, inputs[..., ::-1].reshape(72, -1) @ weights.T)


def test_a_result_does_not_read_a_later_runs_features(project, faces):
    folder, _ = project
    earlier = extract(folder, faces, out=folder / "f.h5")
    extract(folder, faces, out=folder / "f.h5", rgb=True, force=True)
    with pytest.raises(InputError, match="has been changed or moved"):
        earlier.features.sum()


def test_resized_and_unreadable_images_are_noted(project):
    folder, _ = project
    root = folder / "odd"
    root.mkdir()
    (root / "empty.png").touch()
    with pytest.raises(InputError, match=r"can be read: empty\.png: the file is empty"):
        extract(folder, root, out=folder / "f.h5")

    for name, size in [("a", (112, 96)), ("b", (56, 48)), ("c", (50, 50))]:
        (root / f"{name}.png").write_bytes(encode_image(np.zeros((*size, 3), np.uint8), True))
    extracted = extract(folder, root, out=folder / "f.h5")
    assert extracted.paths == ["a.png", "b.png", "c.png"]
    assert extracted.unreadable == {"empty.png": "the file is empty"}
    assert extracted.notes[0] == "2 images were resized from 56x48, 50x50"
    assert "changed their proportions" in extracted.notes[1]


def test_shards_merge_in_any_order_but_only_of_one_model(project, faces):
    folder, _ = project
    whole = extract(folder, faces, out=folder / "whole.h5")
    first = extract(folder, faces, out=folder / "1.h5", shard=(1, 2))
    second = extract(folder, faces, out=folder / "2.h5", shard=(2, 2))
    assert first.paths + second.paths == whole.paths

    merged = facecaffe.merge_shards([second.path, first.path], out=folder / "merged.h5")
    assert (merged.images, merged.shards) == (72, 2)
    stored = read_features(merged.path)
    assert stored.paths == whole.paths
    assert_close(stored.features, whole.features, 1e-5)

    other = extract(folder, faces, out=folder / "other.h5", shard=(2, 2), rgb=True)
    with pytest.raises(InputError, match="differ in their rgb: False and True"):
        facecaffe.merge_shards([first.path, other.path], out=folder / "mixed.h5")


def test_a_message_names_the_argument_and_not_the_flag(project, faces):
    folder, _ = project
    with pytest.raises(InputError, match="give `mean` one value, or 3"):
        extract(folder, faces, out=folder / "f.h5", mean=(1, 2))


def test_a_deploy_files_own_preprocessing_is_used(project):
    folder, _ = project
    (folder / "deploy.prototxt").write_text(NOTE + DEPLOY)
    files = folder / "deploy.prototxt", folder / "w.caffemodel"
    assert FeatureModel(ModelChoice(*files)).preprocessing == Preprocessing((10,), 0.5, True)
    assert FeatureModel(ModelChoice(*files, scale=2)).preprocessing == Preprocessing((10,), 2, True)
    (folder / "deploy.prototxt").write_text(NOTE.replace(": 1,", ": 2,") + DEPLOY)
    with pytest.raises(InputError, match="newer facecaffe"):
        FeatureModel(ModelChoice(*files))


def test_a_model_and_its_feature_file_score_alike(any_caffe, project, faces):
    folder, _ = project
    any_caffe.tool("extract_features", *model_flags(faces), "--out", "f.h5", cwd=folder)
    results = []
    for index, source in enumerate([model_flags(faces), ["--features", "f.h5"]]):
        flags = ["--fusion", "add", "concat", "--pca", "8", "30", "auto", "--json", index]
        table = any_caffe.tool(
            "lfw_eval", "--pairs", "pairs.txt", *source, *flags, cwd=folder
        ).stdout
        results.append(json.loads((folder / str(index)).read_text())["results"])
        assert "add: PCA sizes above 20 are not possible" in table
        assert f"{100 * results[-1][0]['accuracy']:.2f}" in table
    rows = [("add", 8), ("add", "auto"), ("concat", 8), ("concat", 30), ("concat", "auto")]
    assert [(row["fusion"], row["pca"]) for row in results[0]] == rows
    assert [row["folds"] for row in results[0]] == [row["folds"] for row in results[1]]


def test_anyones_feature_file_is_scored_without_mirrors(engine, project, faces):
    folder, _ = project
    paths = sorted(str(path.relative_to(faces)).replace("/", "\\") for path in faces.glob("*/*"))
    with h5py.File(folder / "f.h5", "w") as file:
        file["paths"], file["features"] = np.array(paths, "S"), np.eye(12)[np.arange(72) // 6]
    flags = ["lfw_eval", "--pairs", "pairs.txt", "--features", "f.h5"]
    assert "100.00" in engine.tool(*flags, cwd=folder).stdout
    assert_refused(
        engine.tool(*flags, "--fusion", "max", cwd=folder, check=False), "no mirror_features"
    )
    with h5py.File(folder / "f.h5", "r+") as file:
        file["features"][0, 0] = np.nan
    assert_refused(engine.tool(*flags, cwd=folder, check=False), "NaN", "synthetic0000_0001.png")


@pytest.mark.parametrize(
    ("file", "change", "message"),
    [
        ("pairs.txt", (" 6", " 7"), "synthetic0001/synthetic0001_0007"),
        ("deploy.prototxt", ('name: "f"', 'name: "g"'), "has no weights for the layers g"),
        ("deploy.prototxt", ("20", "21"), "needs weights of shape [(21, 32256)]"),
        ("deploy.prototxt", ("bias_term", "bias"), "deploy.prototxt:2:"),
    ],
)
def test_what_stock_would_let_through_or_abort_on(any_caffe, project, faces, file, change, message):
    folder, _ = project
    (folder / file).write_text((folder / file).read_text().replace(*change))
    flags = ["--pairs", "pairs.txt", *model_flags(faces)]
    assert_refused(any_caffe.tool("lfw_eval", *flags, cwd=folder, check=False), message)


def test_a_sweep_and_its_report_keep_names_as_text(any_caffe, project, faces):
    folder, _ = project
    name = "=<b>$x$&.h5"
    root = shutil.copytree(faces, folder / "faces")
    for person in root.glob("*/"):
        if person.is_dir():
            person.rename(root / f"<i>{person.name}")
    any_caffe.tool("make_pairs", root, "pairs.txt", "--force", cwd=folder)
    any_caffe.tool("extract_features", *model_flags(root), "--out", name, cwd=folder)
    flags = [
        "--features",
        name,
        "--images",
        root,
        "--sweep",
        "2:20:3",
        "--csv",
        "csv",
        "--report",
        "page",
    ]
    text = any_caffe.tool("lfw_eval", "--pairs", "pairs.txt", *flags, cwd=folder).stdout
    assert (text.count(name), "best on test" in text, "Headline" in text) == (8, True, True)

    with open(folder / "csv") as file:
        assert [row["model"] for row in csv.DictReader(file)] == [f"'{name}"] * 8
    page = html.parser.HTMLParser()
    tags = []
    page.handle_starttag = lambda tag, attributes: tags.append((tag, dict(attributes)))
    page.feed((folder / "page").read_text("utf-8"))
    assert "=&lt;b&gt;$x$&amp;.h5" in (folder / "page").read_text("utf-8")
    assert not {"i", "script", "link"} & {tag for tag, _ in tags}
    kinds = [attributes["src"].partition(";")[0] for tag, attributes in tags if tag == "img"]
    assert (kinds[:3], set(kinds[3:])) == (["data:image/svg+xml"] * 3, {"data:image/jpeg"})
