"""What Caffe's users often report, where no test of the feature itself has the very case."""

import struct

import h5py
import numpy as np
import pytest
from PIL import Image

import caffe
import facecaffe
from caffe_layers.maths.center import add_center_updates
from face_eval.megaface.devkit import export_bins
from face_io.datasets import open_faces
from face_io.datasets.base import Provenance
from face_io.datasets.h5_faces import H5Writer
from face_io.errors import InputError
from face_io.features import Features, read_features, write_features
from face_io.lists.list_files import read_list
from face_io.pixels.images import read_image
from facecaffe.recognition.choice import ModelChoice
from facecaffe.recognition.runner import FeatureModel
from tests.face_io.test_images import FORMS, RGB, saved
from tests.support.caffes import CHECKOUT, Caffe
from tests.support.checks import assert_refused
from tests.support.gradients import our_layer
from tests.support.pycaffe import batches, input_layer, make_net, net_over


@pytest.mark.parametrize("module", ["layers/data.py", "nope"])
def test_a_missing_layer_module_names_the_layer_and_the_search_path(module):
    with pytest.raises(
        caffe.CaffeError, match=rf"layer 'mine'.*python.* no module '{module}' in \["
    ):
        make_net(
            f'layer {{ name: "mine" type: "Python" python_param {{ module: "{module}" layer: '
            f'"Data" }} }}'
        )


def test_an_import_error_inside_a_layer_keeps_its_traceback(tmp_path, monkeypatch):
    (tmp_path / "needy.py").write_text("import not_installed")
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(ModuleNotFoundError, match="not_installed"):
        make_net('layer { name: "a" type: "Python" python_param { module: "needy" layer: "A" } }')


def test_the_diagnostic_tries_a_python_layer(any_caffe):
    assert (
        f"Command: {any_caffe.bin / 'caffe'}\nIt runs our" in any_caffe.tool("check_caffe").stdout
    )


def test_the_diagnostic_sees_a_command_that_cannot_find_our_layers(stock, monkeypatch):
    monkeypatch.setattr(Caffe, "env", {**stock.env, "PYTHONPATH": ""})
    assert_refused(
        stock.tool("check_caffe", check=False), "cannot run a Python layer", "PYTHONPATH"
    )


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Brianna Brown/Brianna Brown_1.jpg 7\n", ("Brianna Brown/Brianna Brown_1.jpg", 7)),
        *(
            (line, ("a.jpg", 9))
            for line in ["a.jpg 9 \n", "a.jpg\t9\n", "a.jpg  9\n", "\ufeffa.jpg 9\n\n"]
        ),
        ("p/a.jpg\r\n", ("p/a.jpg", 0)),
    ],
)
def test_lines_that_convert_imageset_misreads(tmp_path, text, expected):
    (tmp_path / "list").write_bytes(text.encode())
    found = read_list(tmp_path / "list", tmp_path)
    assert (*found.paths, *found.written_labels()) == expected


def test_a_word_for_a_label_is_no_zero(tmp_path):
    (tmp_path / "list").write_text("a.jpg cat\nb.jpg 1\n")
    with pytest.raises(InputError, match="line 1"):
        read_list(tmp_path / "list", tmp_path)


def test_the_map_grows_raw_labels_become_dense_and_people_are_mixed(faces, tmp_path):
    path = min(faces.glob("*/*")).relative_to(faces)
    (tmp_path / "list").write_text(
        "".join(f"{path} {1456 + 10 * (n // 100)}\n" for n in range(1000))
    )
    facecaffe.build_lmdb(faces, tmp_path / "db", list=tmp_path / "list")
    labels = open_faces(tmp_path / "db").labels
    assert np.bincount(labels).tolist() == [100] * 10
    assert len(set(labels[:50])) > 7


def test_one_lmdb_serves_two_layers(any_caffe, small_lmdbs):
    options = f"{{source: '{small_lmdbs[0]}', batch_size: 2, workers: 0, shuffle: false}}"
    layers = our_layer("FaceData", options, "", "data label") + our_layer(
        "FaceData", options, "", "b c"
    )
    assert any_caffe.call(batches, layers, 1)[1].tolist() == [
        open_faces(small_lmdbs[0]).labels[:2].tolist()
    ]


def test_the_lmdb_format_ignores_the_environment(engine, stock, faces, tmp_path, monkeypatch):
    monkeypatch.setenv("LMDB_DEFAULT_LIB_VERSION", "1")
    engine.start("python", CHECKOUT / "tools/build_lmdb.py", faces, tmp_path / "db").communicate()
    assert (
        "Processed 72 files"
        in stock.run("compute_image_mean", tmp_path / "db", tmp_path / "m").stderr
    )


@pytest.fixture(scope="module")
def odd_images(tmp_path_factory):
    """One picture in each form, a grey one, and files that are no faces."""
    folder = tmp_path_factory.mktemp("odd") / "faces"
    (folder / "p").mkdir(parents=True)
    for name, content in FORMS.items():
        (folder / f"p/{name}.{'PNG' if content[1:4] == b'PNG' else 'JPG'}").write_bytes(content)
    (folder / "p/grey.jpeg").write_bytes(saved(Image.fromarray(RGB).convert("L"), "JPEG"))
    for stray in "Thumbs.db", ".DS_Store", "._png.PNG", "notes.txt":
        (folder / "p" / stray).write_text("stray")
    return folder


@pytest.mark.parametrize("encoded", [False, True])
def test_caffes_own_layer_sees_upright_bgr_whatever_the_file_was(
    any_caffe, odd_images, tmp_path, encoded
):
    facecaffe.build_lmdb(odd_images, tmp_path / "db", encoded=encoded, shuffle=False)
    layer = f"""layer {{ name: "d" type: "Data" top: "data" top: "label"
        data_param {{ source: "{tmp_path}/db" batch_size: 6 backend: LMDB }} }}"""
    found = any_caffe.call(batches, layer, 1)[0][0]
    assert found.shape == (6, 3, 40, 60)
    corners = np.delete(found, 3, 0)[:, :, 5, 5]  # The fourth is the grey one.
    assert np.abs(corners - [0, 0, 200]).max() <= 3


def test_every_tool_loads_the_same_pixels(engine, odd_images, tmp_path):
    (tmp_path / "net").write_text(
        input_layer(x=(1, 3, 40, 60)) + 'layer { name: "f" type: "Flatten" bottom: "x" top: "f" }'
    )
    (tmp_path / "w").touch()
    model = ["--model", tmp_path / "net", "--weights", tmp_path / "w", "--mean", 0, "--scale", 1]
    engine.tool("extract_features", *model, "--images", odd_images, "--out", tmp_path / "f.h5")
    features = read_features(tmp_path / "f.h5")
    expected = np.stack([read_image(odd_images / path) for path in features.paths])
    assert np.array_equal(features.features.reshape(6, 3, 40, 60), expected.transpose(0, 3, 1, 2))
    facecaffe.build_lmdb(odd_images, tmp_path / "db", shuffle=False)
    facecaffe.build_h5(odd_images, tmp_path / "h5", shuffle=False)
    for source in odd_images, tmp_path / "db", tmp_path / "h5":
        assert np.array_equal(list(map(open_faces(source).image, range(6))), expected)


def test_a_set_too_large_for_one_blob_is_listed_in_parts_and_read_by_rows(tmp_path):
    writer = H5Writer(tmp_path / "a.h5", tmp_path / "a.h5")
    writer._file.create_dataset("data", (66_577, 3, 112, 96), np.uint8, chunks=(1, 3, 112, 96))
    writer._file["label"] = np.zeros(66_577, np.int32)
    writer.finish(np.zeros(66_577, np.uint64), Provenance())
    writer.close()
    counts = []
    for name in (tmp_path / "a.h5.txt").read_text().split():
        with h5py.File(name) as part:
            counts.append(len(part["data"]))
    assert counts == [66_576, 1]
    assert open_faces(tmp_path / "a.h5").image(66_576).shape == (112, 96, 3)


def test_the_softmax_loss_has_caffes_ceiling():
    layer = 'layer { name: "l" type: "SoftmaxWithLoss" bottom: "x" bottom: "y" top: "l" }'
    net = net_over(layer, {"x": np.array([[0, 200]]), "y": np.zeros(1)})
    assert net.forward()["l"] == pytest.approx(87.3365, abs=1e-4)


def test_centres_take_a_smaller_step_when_a_class_is_split_over_ranks():
    def update(samples):
        add_center_updates(
            diff := np.zeros((1, 2)), np.tile([3.0, 0], (samples, 1)), np.zeros(samples, int)
        )
        return diff.tolist()

    assert (update(2), update(1)) == ([[-2, 0]], [[-1.5, 0]])


def test_features_may_not_depend_on_the_batch(tmp_path):
    layer = (
        'layer { name: "bn" type: "BatchNorm" bottom: "x" top: "y" batch_norm_param { '
        "use_global_stats: false } }"
    )
    (tmp_path / "net").write_text(input_layer(x=(1, 3, 4, 4)) + layer)
    (tmp_path / "w").touch()
    with pytest.raises(InputError, match="'bn' has use_global_stats: false"):
        FeatureModel(ModelChoice(tmp_path / "net", tmp_path / "w"))


def test_pooling_rounds_up():
    layer = (
        'layer { name: "p" type: "Pooling" bottom: "x" top: "p" pooling_param { kernel_size: 3 '
        "stride: 2 pad: 1 } }"
    )
    assert make_net(input_layer(x=(1, 1, 112, 112)) + layer).forward()["p"].shape == (1, 1, 57, 57)


def test_a_devkit_file_has_the_images_whole_name_and_float32(tmp_path):
    write_features(tmp_path / "f", [Features(["a.jpg"], np.array([[1.0, 2, 3]]), None)], {}, False)
    export_bins(tmp_path / "f", tmp_path / "out", "_algo.bin", None, False)
    found = struct.unpack("<4i3f", (tmp_path / "out/a.jpg_algo.bin").read_bytes())
    assert found == pytest.approx([3, 1, 4, 5, *np.array([1, 2, 3]) / 14**0.5])
