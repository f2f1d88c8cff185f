import caffe
from caffe.formats import prototxt, v1
from caffe.native import REFUSED_TYPES
from caffe.proto.caffe_pb2 import V1LayerParameter
from tests.engine.layer_cases import layer
from tests.engine.parity.solvers import SOLVERS
from tests.support import pycaffe, scripts
from tests.support.checks import assert_close, saved_weights


def test_every_v1_type_has_its_present_name():
    constants = set(V1LayerParameter.LayerType.values()) - {V1LayerParameter.NONE}
    names = {v1.upgrade_layer(V1LayerParameter(type=constant)).type for constant in constants}
    assert len(names) == len(constants)
    assert names <= {*caffe.layer_type_list(), *REFUSED_TYPES}


def test_a_v1_net_trains_as_on_stock():
    assert_close(SOLVERS.on_engine("V1 net"), SOLVERS.stored("V1 net"))


def test_a_v1_caffemodel_with_four_axes_to_every_blob_loads(tmp_path):
    old = caffe.proto.caffe_pb2.NetParameter()
    blobs = old.layers.add(name="fc", type=V1LayerParameter.INNER_PRODUCT).blobs
    blobs.add(num=1, channels=1, height=2, width=3, data=[1, 2, 3, 4, 5, 6])
    blobs.add(num=1, channels=1, height=1, width=2, data=[7, 8])
    (tmp_path / "old").write_bytes(old.SerializeToString())
    product = layer("InnerProduct", "inner_product_param { num_output: 2 }", name="fc")
    net = pycaffe.make_net(pycaffe.input_layer(x=(1, 3)) + product, weights=tmp_path / "old")
    assert [blob.data.tolist() for blob in net.params["fc"]] == [[[1, 2, 3], [4, 5, 6]], [7, 8]]


def test_every_real_model_gives_stocks_blobs(stock, real_data):
    models = real_data / "models"
    files = {f"det{n}": (f"mtcnn/det{n}.prototxt", f"mtcnn/det{n}.caffemodel") for n in range(1, 5)}
    files["mobilefacenet"] = (
        "mobilefacenet/deploy.prototxt",
        "mobilefacenet/mobilefacenet.caffemodel",
    )
    old = "cifar10_quick_v1/cifar10_quick"
    files["cifar"] = f"{old}.prototxt", f"{old}_iter_5000.caffemodel"
    # A net with SSD's Permute layer comes from a fork, so stock Caffe has no blobs for it.
    forks = {net.parent for net in models.glob("*/*.prototxt") if "Permute" in net.read_text()}
    others = {file for file in models.glob("*/*.caffemodel") if file.parent not in forks}
    assert {models / weights for _, weights in files.values()} == others
    cases = {name: [str(models / file) for file in pair] for name, pair in files.items()}
    expected = stock.call(pycaffe.each, scripts.run_model, cases)
    assert_close(pycaffe.each(scripts.run_model, cases), expected)


def test_a_v1_solverstate_resumes_as_on_stock(engine, stock, real_data, tmp_path):
    old = real_data / "models/cifar10_quick_v1"
    net = (old / "cifar10_quick_train.prototxt").read_text().replace('"mean.', f'"{old}/mean.')
    source = f'"{real_data}/lmdb/train_lmdb" backend: LMDB'
    # 5,000 batches of 19 end exactly where the 380 records start again.
    net = net.replace('"cifar10-leveldb/cifar-train-leveldb"', source).replace(
        "size: 128", "size: 19"
    )
    (tmp_path / "net").write_text(net)
    state = caffe.proto.caffe_pb2.SolverState.FromString(
        (old / "cifar10_quick_iter_5000.solverstate").read_bytes()
    )
    state.learned_net = str(old / "cifar10_quick_iter_5000.caffemodel")
    (tmp_path / "state").write_bytes(state.SerializeToString())
    for one in engine, stock:
        settings = 'base_lr: 0.0001 momentum: 0.9 lr_policy: "fixed" max_iter: 5003'
        (tmp_path / "solver").write_text(
            f'train_net: "net" {settings} snapshot_prefix: "{one.name}"'
        )
        one.run("caffe", "train", "-solver", "solver", "-snapshot", "state", cwd=tmp_path)
    ours, theirs = (
        saved_weights(tmp_path / f"{one.name}_iter_5003.caffemodel") for one in (engine, stock)
    )
    assert_close(ours, theirs)


def test_a_v0_net_runs():
    v0 = """input: "x" input_dim: [1, 1, 2, 2]
    layers { layer { name: "p" type: "pool" pool: AVE kernelsize: 2 } bottom: "x" top: "y" }"""
    net = pycaffe.make_net(v0)
    net.blobs["x"].data[...] = [[1, 2], [3, 6]]
    assert net.forward()["y"].item() == 3


def test_a_current_layers_own_scale_has_no_effect_as_on_stock_caffe(tmp_path, capfd):
    path = tmp_path / "net.prototxt"
    path.write_text('layer { name: "d" type: "Data" data_param { scale: 0.25 } }')
    assert prototxt.read_net(path).layer[0].transform_param.scale == 1
    assert "layer 'd' has scale among its own options" in capfd.readouterr().err
    path.write_text('layers { name: "d" type: DATA data_param { scale: 0.25 } }')
    assert prototxt.read_net(path).layer[0].transform_param.scale == 0.25
