"""Each function that takes `gpu`, and the `caffe` command, on a GPU against the CPU."""

import inspect
import re
import shutil
from pathlib import Path

import numpy as np
import pytest

import facecaffe
from face_io.pixels.images import read_image
from facecaffe import catalog
from facecaffe.training.driver import loop
from tests.engine.layer_cases import layer
from tests.support.checks import assert_close, saved_weights
from tests.support.pycaffe import input_layer, make_net, randomize_parameters
from tests.support.tiny_training import tiny_solver

MODEL = {"model": "run/deploy.prototxt", "weights": "run/snapshot_iter_20.caffemodel"}
KNOWN = {"fitted": "scorer.h5", "aligned": True}
PHOTOS = [f"faces/synthetic000{person}/synthetic000{person}_0001.png" for person in (0, 1)]
SHORT = {"net": "small", "max_iter": 2, "batch_size": 8}


def cfp_eval(gpu):
    first, second = (Path(photo).relative_to("faces").as_posix() for photo in PHOTOS)
    pairs = [(first, first.replace("_0001", "_0002"), True), (first, second, False)] * 10
    options = {"images": "faces", "pca": "none", "allow_overlap": True, **MODEL}
    return facecaffe.cfp_eval({"FF": pairs, "FP": pairs}, gpu=gpu, **options).accuracy


def classify(gpu):
    model = trained("gender", "faces/labels.csv")
    return facecaffe.classify("test/labels.csv", gpu=gpu, **model).probabilities


def predict_keypoints(gpu):
    if gpu is None:
        facecaffe.build_h5("faces/labels.csv", "points.h5", resize=(42, 36))
    return facecaffe.predict_keypoints("faces", gpu=gpu, **trained("keypoints", "points.h5")).pixels


def trained(recipe, data):
    if not Path(recipe).exists():
        facecaffe.train(facecaffe.make_prototxt(recipe, data=data, out=recipe, **SHORT).solver)
    return {"model": f"{recipe}/deploy.prototxt", "weights": f"{recipe}/snapshot_iter_2.caffemodel"}


def make_prototxt(gpu):
    start = {"finetune": MODEL["weights"], "gpu": gpu}
    facecaffe.make_prototxt("cosface", data="db", out=f"tuned{gpu}", **start, **SHORT)
    return saved_weights(Path(f"tuned{gpu}/start.caffemodel"))


def train(gpu):
    recipe = facecaffe.make_prototxt("center", data="db", out=f"trained{gpu}", lr=1e-3, **SHORT)
    run = facecaffe.train(recipe.solver, weights=MODEL["weights"], verify_on=["test"], gpu=gpu)
    return {"losses": run.losses, "accuracy": run.check.value}


def gallery_add(gpu):
    facecaffe.gallery_add(f"{gpu}.gallery", "faces", gpu=gpu, **KNOWN)
    return scores_of(facecaffe.identify(f"{gpu}.gallery", "test/" + stranger(), far=0.2, **KNOWN))


def stranger():
    return min(path.name for path in Path("test").iterdir() if path.is_dir())


def scores_of(result):
    return np.array([row["score"] for row in result.rows()])


def clean_faces(gpu):
    facecaffe.clean_faces("test", f"clean{gpu}.txt", gpu=gpu, **MODEL)
    return Path(f"clean{gpu}.txt").read_text()


def extract_features(gpu):
    return facecaffe.extract_features(**MODEL, images="faces", out=f"{gpu}.h5", gpu=gpu).features


def energy(gpu):
    pairs = {"pairs": "pairs.txt", "images": "test", "keep": [64]}
    profile = facecaffe.energy(out=f"{gpu}.png", heads=["fc6"], gpu=gpu, **pairs, **MODEL)
    return [[value for value in row.values() if isinstance(value, float)] for row in profile.rows()]


def lfw_eval(gpu):
    return facecaffe.lfw_eval("pairs.txt", images="test", gpu=gpu, **MODEL).margins


def verify(gpu):
    return facecaffe.verify(*PHOTOS, far=0.01, gpu=gpu, **KNOWN).score


def identify(gpu):
    return scores_of(facecaffe.identify("faces", "test/" + stranger(), far=0.2, gpu=gpu, **KNOWN))


def cluster(gpu):
    return facecaffe.cluster("test", far=0.01, cache=False, gpu=gpu, **KNOWN).labels


TOOLS = [
    *(cfp_eval, classify, clean_faces, cluster, energy, extract_features),
    *(gallery_add, identify, lfw_eval, make_prototxt, predict_keypoints, train, verify),
]


@pytest.fixture(scope="module")
def folder(examples_folder, tmp_path_factory):
    return shutil.copytree(examples_folder, tmp_path_factory.mktemp("tools") / "work")


@pytest.mark.parametrize("tool", TOOLS, ids=lambda tool: tool.__name__)
def test_a_function_uses_the_gpu_and_gives_the_same(gpu, folder, monkeypatch, tool):
    monkeypatch.chdir(folder)
    expected = tool(None)
    before = gpu.work_done()
    found = tool(0)
    assert gpu.work_done() > before
    assert_close(found, expected, 1e-2)


def test_no_function_is_left_out():
    functions = {name: getattr(facecaffe, name) for name in catalog.MODULE_OF_COMMAND}
    taking = {name for name, one in functions.items() if "gpu" in inspect.signature(one).parameters}
    assert taking == {"align_faces", "check_caffe", "deepid2", *(tool.__name__ for tool in TOOLS)}


def test_check_caffe_finds_it_sound(gpu):
    before = gpu.work_done()
    assert facecaffe.check_caffe(gpu=0).gpu_difference < 1e-4
    assert gpu.work_done() > before


def write_made_up_mtcnn(folder):
    """Its nets see a face everywhere, and their small weights move its points a little."""
    points = [0.31, 0.69, 0.5, 0.35, 0.65, 0.4, 0.4, 0.6, 0.78, 0.78]
    folder.mkdir()
    for number, (side, boxes) in enumerate([(12, "conv4-2"), (24, "conv5-2"), (48, "conv6-2")], 1):
        biases = {"scores": [0, 8], boxes: [0] * 4, **({"conv6-3": points} if side == 48 else {})}
        text = input_layer(data=(1, 3, side, side))
        for name, bias in biases.items():
            count = f"num_output: {len(bias)}"
            kind, options = "InnerProduct", f"inner_product_param {{ {count} }}"
            if side == 12:
                kind, options = (
                    "Convolution",
                    f"convolution_param {{ {count} kernel_size: 12 stride: 2 }}",
                )
            text += layer(kind, options, "data", name, name)
        text += layer("Softmax", "", "scores", "prob1")
        net = make_net(text)
        randomize_parameters(net)
        for name, bias in biases.items():
            net.params[name][0].data[...] *= (2 if name == "scores" else 0.02) / side
            net.params[name][1].data[...] = bias
        net.save(folder / f"det{number}.caffemodel")
        (folder / f"det{number}.prototxt").write_text(text)


def test_align_faces_runs_mtcnn_there(gpu, faces, tmp_path):
    write_made_up_mtcnn(tmp_path / "mtcnn")
    photo = shutil.copy(next(faces.glob("*/*.png")), tmp_path / "photo.png")
    (tmp_path / "list.txt").write_text(photo.name)

    def aligned(number):
        options = {"mtcnn": tmp_path / "mtcnn", "list": tmp_path / "list.txt", "min_size": 60}
        out = tmp_path.with_name(f"{tmp_path.name}-{number}")
        assert facecaffe.align_faces(tmp_path, out, gpu=number, **options).by_method == {
            "detected": 1
        }
        return read_image(next(out.glob("photo.*"))).mean(axis=0)

    expected = aligned(None)
    with gpu.for_subprocesses():
        assert_close(aligned(0), expected, 1e-2)
        with pytest.raises(facecaffe.InputError, match="GPU 99"):  # So its worker does ask for it.
            aligned(99)


def test_deepid2_trains_its_nets_there(gpu, folder, monkeypatch):
    monkeypatch.chdir(folder)
    split = facecaffe.split_list("test", "a.txt", "b.txt", by="person", val_fraction=0.2)
    pairs = facecaffe.make_pairs(split.val.path, "few_pairs.txt").path
    sets = {"data": "faces", "fit_images": "test", "pairs": pairs, "images": "test"}
    with gpu.for_subprocesses():
        facecaffe.deepid2(**sets, out="deepid2", patches=1, pca=16, groups=1, gpu=0, **SHORT)
    (log,) = Path("deepid2").glob("*/*.log")
    assert "Using GPUs 0" in log.read_text()


def test_the_command_trains_tests_and_times(gpu, engine, tmp_path):
    solver = tiny_solver(tmp_path, "display: 1")
    model = ["-model", tmp_path / "net.prototxt", "-weights", tmp_path / "s_iter_6.caffemodel"]
    commands = [["train", "-solver", solver], ["test", *model], ["time", *model]]
    for words in commands:
        on_cpu = engine.run("caffe", *words).stderr
        on_gpu = gpu.run("caffe", *words, "-gpu", 0)
        assert "Using GPUs 0" in on_gpu
        losses = [np.float32(re.findall(r"[Ll]oss(?::| =) (\S+)", log)) for log in (on_gpu, on_cpu)]
        assert_close(*losses)


def test_train_makes_most_steps_without_a_wait(gpu, folder, monkeypatch):
    """Steps 2 to 4 come after the first look at the run's health, and before the second."""
    monkeypatch.chdir(folder)
    solver = Path(
        facecaffe.make_prototxt("center", data="db", out="long", net="small", batch_size=8).solver
    )
    solver.write_text(re.sub(r"max_iter: \d+", "max_iter: 10000", solver.read_text()))
    make_a_step = loop.Loop._step

    def step(self):
        if not self.losses:
            return make_a_step(self)
        if len(self.losses) == 4:
            raise KeyError("enough")
        with gpu.never_waiting():
            return make_a_step(self)

    monkeypatch.setattr(loop.Loop, "_step", step)
    with pytest.raises(KeyError, match="enough"):
        facecaffe.train(solver, gpu=0)
