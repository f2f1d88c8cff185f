import lmdb
import numpy as np
import pytest

import caffe
from tests.engine.layer_cases import layer
from tests.engine.parity.data import DATA, data, h5, listed, write_sources
from tests.support import pycaffe
from tests.support.checks import assert_close


@pytest.fixture(scope="module")
def placed(tmp_path_factory):
    """A function that puts the paths of seven-record data sets into a layer's text."""
    folder = tmp_path_factory.mktemp("sources")
    write_sources(folder)
    return lambda text: text.replace("DIR", str(folder))


@pytest.mark.parametrize("name", DATA.cases)
def test_batches_match_stock(name):
    assert_close(DATA.on_engine(name), DATA.stored(name))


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
