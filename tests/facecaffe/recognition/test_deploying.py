"""export_onnx as others deploy it: pixels in, embeddings out, and metadata to go by."""

import json
import runpy
import subprocess
import sys

import numpy as np
import onnx
import pytest

import facecaffe
from face_eval.fusion import FUSIONS, fuse
from face_eval.matcher import Matcher
from face_io.features import read_features
from face_io.models.deploy import Deploy
from face_io.models.prototxt import read_net
from face_io.pixels.images import read_image
from face_io.pixels.opencv import cv2
from face_io.pixels.preprocessing import Preprocessing
from face_io.placing import geometry
from face_io.placing.patches import patch_named
from facecaffe.nets.onnx_export.layers.stock_layers import STOCK_LAYERS
from facecaffe.recognition.deploying import embedding
from tests.engine.layer_cases import layer
from tests.support.caffes import CHECKOUT
from tests.support.checks import assert_close
from tests.support.onnx_models import on_onnx_runtime, saved_net

SHAPE = (1, 3, 14, 12)
CONVOLUTION = layer("Convolution", "convolution_param { num_output: 4 kernel_size: 3 }", "x", "a")
LAYERS = CONVOLUTION + layer("ReLU", "", "a", "a")
LAYERS += layer("InnerProduct", "inner_product_param { num_output: 8 }", "a", "feature")
PREPROCESSING = {"rgb": True, "mean": (90, 120, 140), "scale": 0.02}
EXAMPLE = CHECKOUT / "examples/verify_photos.py"


class Foreign:
    """A net whose deploy file says nothing of it, with some faces and their features."""

    def __init__(self, folder):
        _, (deploy, weights) = saved_net(folder, LAYERS, x=SHAPE)
        self.files = {"model": deploy, "weights": weights}
        self.folder = folder / "faces"
        random = np.random.RandomState(0)
        for person in range(30):
            (self.folder / f"p{person}").mkdir(parents=True)
            looks = random.randint(0, 200, (14, 12, 3))
            for number in range(3):
                face = looks + random.randint(0, 56, looks.shape)
                cv2.imwrite(str(self.folder / f"p{person}/{number}.png"), face.astype(np.uint8))
        self.feature_file = folder / "features.h5"
        facecaffe.extract_features(
            **self.files,
            **PREPROCESSING,
            images=self.folder,
            out=self.feature_file,
            runtime="pycaffe",
        )
        self.features = read_features(self.feature_file)
        self.faces = np.stack([read_image(self.folder / path) for path in self.features.paths])

    def export(self, folder, **options):
        options = {**self.files, "runtime": "onnxruntime", **options}
        return facecaffe.export_onnx(out=folder / "m.onnx", **options)


@pytest.fixture(scope="module")
def foreign(tmp_path_factory):
    return Foreign(tmp_path_factory.mktemp("foreign"))


def metadata_in(exported):
    return {each.key: json.loads(each.value) for each in onnx.load(exported.out).metadata_props}


@pytest.mark.parametrize("fusion", FUSIONS)
def test_inner_products_are_the_cosines_of_the_fused_features(foreign, tmp_path, fusion):
    exported = foreign.export(tmp_path, fusion=fusion, **PREPROCESSING)
    (found,) = on_onnx_runtime(exported.out, {"x": foreign.faces})
    fused = fuse(foreign.features, fusion)
    assert_close(found, fused / np.linalg.norm(fused, axis=1, keepdims=True))
    assert exported.outputs == {"embedding": ("batch", fused.shape[1])}
    assert "no thresholds" in exported.notes[0]


@pytest.mark.parametrize(
    ("scorer", "pca"), [("cosine", 5), ("euclidean", None), ("joint-bayesian", 6)]
)
def test_a_fitted_scorer_brings_its_model_its_scores_and_its_thresholds(
    foreign, tmp_path, scorer, pca
):
    fitted = facecaffe.fit_scorer(
        features=foreign.feature_file, out=tmp_path / "s.h5", scorer=scorer, pca=pca
    )
    exported = facecaffe.export_onnx(fitted=fitted, out=tmp_path / "m.onnx")
    vectors, *offsets = on_onnx_runtime(exported.out, {"x": foreign.faces})
    scores = vectors @ vectors.T + sum(each[:, None] + each for each in offsets)
    fused = fuse(foreign.features, "concat")
    assert_close(scores, Matcher.load(fitted.path).scorer.all_scores(fused, fused))
    metadata = metadata_in(exported)
    assert metadata["thresholds"]["rates"] == fitted.rows()
    assert metadata["input"] == {"layout": "NHWC", "type": "uint8", "colors": "BGR"}
    assert "preprocessing" not in metadata

    with pytest.raises(facecaffe.InputError, match="was fitted with"):
        foreign.export(tmp_path, fitted=fitted, fusion="max", force=True)
    with pytest.raises(facecaffe.ArgumentError, match="records how its model was run"):
        foreign.export(tmp_path, fitted=fitted, scale=1, force=True)


def test_a_foreign_net_alone_says_what_its_caller_must_do(foreign, tmp_path):
    exported = foreign.export(tmp_path, **PREPROCESSING)
    metadata = metadata_in(exported)
    assert metadata == exported.metadata
    assert metadata["preprocessing"] == {**PREPROCESSING, "mean": [90, 120, 140], "patch": None}
    assert metadata["input"] == {"layout": "NCHW", "type": "float32", "colors": "RGB"}
    assert metadata["template"]["points"][0] == [30.2946, 51.6963]
    assert not exported.notes
    assert "was assumed" in foreign.export(tmp_path, force=True).notes[0]


def test_a_patchs_template_cuts_that_patch(tmp_path):
    _, (deploy, weights) = saved_net(tmp_path, LAYERS, x=(1, 3, 39, 39))
    deploy.write_text(Deploy(read_net(deploy), Preprocessing(patch="eye1-3")).text())
    files = {"model": deploy, "weights": weights, "out": tmp_path / "m.onnx"}
    with pytest.raises(facecaffe.InputError, match="another part of the face"):
        facecaffe.export_onnx(**files, fusion="add")
    template = facecaffe.export_onnx(**files, pixels=True).metadata["template"]
    face = cv2.resize(np.random.RandomState(0).randint(0, 256, (14, 12, 3), np.uint8), (96, 112))
    cut = runpy.run_path(EXAMPLE)["align"](face, geometry.TEMPLATE, template)
    assert np.abs(cut.astype(int) - patch_named("eye1-3").cut(face)).max() <= 1


def test_a_detector_gets_a_free_size_and_no_template(tmp_path):
    layers = CONVOLUTION + layer("Pooling", "pooling_param { kernel_size: 2 stride: 2 }", "a", "b")
    _, (deploy, weights) = saved_net(tmp_path, layers + layer("Softmax", "", "b", "c"), x=SHAPE)
    exported = facecaffe.export_onnx(
        model=deploy, weights=weights, out=tmp_path / "m.onnx", pixels=True, free_size=True
    )
    assert exported.inputs == {"x": ("batch", "height", "width", 3)}
    assert "template" not in exported.metadata


def test_an_early_blob_may_have_a_free_size_but_is_no_embedding_then(foreign, tmp_path):
    assert foreign.export(tmp_path, blob="a", free_size=True).outputs["a"][2] == "a_height"
    with pytest.raises(facecaffe.InputError, match="grows with the image"):
        foreign.export(tmp_path, blob="a", free_size=True, fusion="add", force=True)


def test_a_net_with_two_inputs_is_checked_too(tmp_path):
    layers = layer("Scale", "", "x w", "y")
    _, (deploy, weights) = saved_net(tmp_path, layers, x=(2, 5), w=(5,))
    exported = facecaffe.export_onnx(model=deploy, weights=weights, out=tmp_path / "m.onnx")
    assert exported.metadata == {}
    assert list(exported.inputs) == ["x", "w"]


@pytest.mark.parametrize("options", [{}, {"fusion": "add"}])
def test_int8(foreign, tmp_path, options):
    exported = foreign.export(tmp_path, precision="int8", calibration=foreign.folder, **options)
    operators = {node.op_type for node in onnx.load(exported.out).graph.node}
    assert "QuantizeLinear" in operators
    assert 0.99 < metadata_in(exported)["int8"]["mean_cosine"] == exported.int8.mean_cosine < 1
    with pytest.raises(facecaffe.ArgumentError, match="go together"):
        foreign.export(tmp_path, precision="int8", force=True)


@pytest.mark.parametrize(
    ("table", "key", "fault", "output"),
    [
        (STOCK_LAYERS, "ReLU", lambda each: each.op("LeakyRelu", each.x, alpha=0.01), "feature"),
        (embedding._OPERATORS, "add", "Max", "embedding"),
    ],
)
def test_a_wrong_export_is_not_written(foreign, tmp_path, monkeypatch, table, key, fault, output):
    monkeypatch.setitem(table, key, fault)
    with pytest.raises(facecaffe.InputError, match=f"Its '{output}' is off by"):
        foreign.export(tmp_path, fusion="add")
    assert not (tmp_path / "m.onnx").exists()


def test_diverged_weights_and_a_net_with_no_output_are_refused(tmp_path):
    net, (deploy, weights) = saved_net(tmp_path, CONVOLUTION, x=SHAPE)
    files = {"model": deploy, "weights": weights, "out": tmp_path / "m.onnx"}
    net.params["Convolution"][0].data[...] = np.nan
    net.save(weights)
    with pytest.raises(facecaffe.InputError, match="NaN"):
        facecaffe.export_onnx(**files)
    saved_net(tmp_path, CONVOLUTION + layer("Silence", "", "a", ""), x=SHAPE)
    with pytest.raises(facecaffe.InputError, match="has no output"):
        facecaffe.export_onnx(**files)


def test_the_example_repeats_verify(real_data, tmp_path, monkeypatch):
    monkeypatch.setenv("FACECAFFE_MODELS", str(real_data / "models"))
    exported = facecaffe.export_onnx(fusion="add", out=tmp_path / "m.onnx")
    photos = sorted((real_data / "lfw/original_fold1").glob("Abel_Pacheco/*.jpg"))[:2]
    # None in sys.modules makes an import fail, so the example cannot lean on this project.
    alone = "import runpy, sys; sys.modules.update(facecaffe=None, face_io=None, caffe=None); "
    alone += "del sys.argv[0]; runpy.run_path(sys.argv[0], run_name='__main__')"
    files = [EXAMPLE, exported.out, real_data / "models/yunet/yunet_n_dynamic.onnx", *photos]
    shown = subprocess.check_output([sys.executable, "-c", alone, *files], text=True)
    score, verdict = shown.splitlines()
    assert float(score.split()[1]) == pytest.approx(facecaffe.verify(*photos).score, abs=1e-3)
    assert verdict == "same person"
