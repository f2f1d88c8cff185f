import h5py
import lmdb
import numpy as np
import pytest

import caffe
from data_prep.building.build import build
from data_prep.building.settings import BuildSettings
from face_io.datasets.lmdb_faces import LmdbWriter
from tests.engine.layer_cases import layer
from tests.support import pycaffe, scripts
from tests.support.checks import assert_close


def data(source, transform="", more=""):
    options = f'data_param {{ source: "DIR/{source}" backend: LMDB batch_size: 4 {more} }}'
    return layer("Data", f"transform_param {{ {transform} }} {options}", "", "data label")


def listed(options, transform=""):
    options = (
        f'image_data_param {{ source: "DIR/list" root_folder: "FACES/" batch_size: 4 {options} }}'
    )
    return layer("ImageData", f"transform_param {{ {transform} }} {options}", "", "data label")


def h5(options=""):
    return layer(
        "HDF5Data",
        f'hdf5_data_param {{ source: "DIR/h5s" batch_size: 4 {options} }}',
        "",
        "data label",
    )


DATA_CASES = {
    "raw": data("raw"),
    "mean file and crop": data(
        "raw", 'mean_file: "DIR/raw/mean.binaryproto" crop_size: 5 scale: 0.1'
    ),
    "mean values": data("raw", "mean_value: [1, 2, 3]"),
    "no labels": data("raw", "mean_value: 9").replace('top: "label"', ""),
    "encoded": data("encoded"),
    "forced grey": data("encoded", "force_gray: true"),
    "list": listed("", "crop_size: 31"),
    "resized list": listed("new_height: 20 new_width: 30 is_color: false"),
    "h5": h5(),
    "h5 output": h5()
    + layer("HDF5Output", 'hdf5_output_param { file_name: "DIR/out.h5" }', "data label", ""),
    "memory": layer(
        "MemoryData",
        "memory_data_param { batch_size: 2 channels: 1 height: 2 width: 2 }",
        "",
        "data label",
    ),
    "gains": h5()
    + layer("InnerProduct", "inner_product_param { num_output: 7 }", "data")
    + layer("InfogainLoss", 'infogain_loss_param { source: "DIR/gains" }', "y label", "loss"),
}


@pytest.fixture(scope="module")
def placed(tmp_path_factory, faces):
    """Puts the paths of seven-record data sets into a layer's text."""
    folder = tmp_path_factory.mktemp("sources")
    paths = sorted(faces.glob("*/*.png"))[:7]
    (folder / "list").write_text(
        "".join(f"{p.relative_to(faces)} {n}\n" for n, p in enumerate(paths))
    )
    for name in "raw", "encoded":
        settings = BuildSettings(
            faces, folder / name, folder / "list", (8, 9), encoded=name == "encoded"
        )
        build(settings, LmdbWriter)
    for name, rows in [("a", np.arange(5)), ("b", np.arange(5, 7))]:
        with h5py.File(folder / name, "w") as file:
            file["data"], file["label"] = rows[:, None, None] + np.eye(2), rows
    (folder / "h5s").write_text(f"{folder}/a\n{folder}/b\n")
    gains = caffe.io.array_to_blobproto(np.random.RandomState(0).rand(1, 1, 7, 7))
    (folder / "gains").write_bytes(gains.SerializeToString())
    return lambda text: text.replace("DIR", str(folder)).replace("FACES", str(faces))


@pytest.fixture(scope="module")
def on_stock(stock, placed):
    cases = {name: (placed(text), caffe.TEST) for name, text in DATA_CASES.items()}
    return stock.call(pycaffe.each, scripts.run_data_layer, cases)


@pytest.mark.parametrize("name", DATA_CASES)
def test_batches_match_stock(name, placed, on_stock):
    assert_close(scripts.run_data_layer(placed(DATA_CASES[name]), caffe.TEST), on_stock[name])


@pytest.mark.parametrize("text", [listed("shuffle: true crop_size: 9"), h5("shuffle: true")])
def test_shuffled_epochs_are_complete_and_differ(placed, text):
    caffe.set_random_seed(0)
    epochs = pycaffe.batches(placed(text), 14)[1].reshape(8, 7)
    assert (np.sort(epochs) == np.arange(7)).all()
    assert len(np.unique(epochs, axis=0)) > 4


def test_training_crops_and_mirrors_at_random_with_the_mean_in_step(placed):
    caffe.set_random_seed(0)
    mean = 'mean_file: "DIR/raw/mean.binaryproto"'
    whole = np.concatenate(pycaffe.batches(placed(data("raw", mean)), 35)[0])
    cropped = np.concatenate(
        pycaffe.batches(placed(data("raw", f"{mean} crop_size: 7 mirror: true")), 35)[0]
    )
    choices = [(y, x, step) for y in range(2) for x in range(3) for step in (1, -1)]
    used = [
        next(
            c
            for c in choices
            if np.array_equal(crop, image[:, c[0] :, c[1] :][:, :7, :7][..., :: c[2]])
        )
        for image, crop in zip(whole, cropped)
    ]
    assert set(used) == set(choices)


@pytest.mark.parametrize(
    "text",
    [
        data("raw", "mirror: true"),
        listed("shuffle: true rand_skip: 5", "crop_size: 3"),
        h5("shuffle: true"),
    ],
)
def test_a_resumed_run_goes_on_where_it_stopped(placed, tmp_path, text):
    net = placed(text) + layer("InnerProduct", "inner_product_param { num_output: 7 }", "data")
    net += layer("SoftmaxWithLoss", bottoms="y label", tops="loss")
    settings = f'base_lr: 1e-5 lr_policy: "fixed" iter_size: 2 snapshot_prefix: "{tmp_path}/s"'
    (tmp_path / "solver").write_text(f"net_param {{ {net} }} {settings}")
    straight, resumed = (caffe.get_solver(tmp_path / "solver") for _ in range(2))
    straight.step(3)
    straight.snapshot()
    resumed.restore(tmp_path / "s_iter_3.solverstate")
    for solver in straight, resumed:
        solver.step(4)
    assert_close(pycaffe.parameters(resumed.net), pycaffe.parameters(straight.net), 0)


def test_a_bad_list_line_is_refused(tmp_path):
    (tmp_path / "list").write_text("a.jpg\t9 \r\n\nb.jpg cat\n")
    with pytest.raises(
        caffe.CaffeError, match=r"line 3: 'b\.jpg cat' is not a path and a whole number"
    ):
        pycaffe.make_net(listed("").replace("DIR", str(tmp_path)))


def test_a_script_may_open_the_lmdb_that_its_net_reads(placed):
    with lmdb.open(placed("DIR/encoded"), readonly=True) as environment:
        labels = pycaffe.batches(placed(data("encoded")), 7)[1]
        assert len(set(labels.ravel())) == environment.stat()["entries"]


def test_a_missing_lmdb_is_named():
    with pytest.raises(caffe.CaffeError, match="cannot read the LMDB DIR/nowhere"):
        pycaffe.make_net(data("nowhere"))
