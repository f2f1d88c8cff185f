import pytest

import caffe
from caffe.proto import caffe_pb2
from tests.engine.parity.interface import INTERFACE, STATES

# BVLC's master branch added these fields after release 1.0, which is what stock Caffe is.
NUMBERS_ON_MASTER = {
    "ClipParameter.min": 1,
    "ClipParameter.max": 2,
    "LayerParameter.swish_param": 147,
    "LayerParameter.clip_param": 148,
    "PoolingParameter.round_mode": 13,
    "SolverParameter.weights": 42,
    "SwishParameter.beta": 1,
}


def test_schema_matches_stock():
    ours = INTERFACE.on_engine("schema")
    assert ours["Datum.label"]["number"] == 5
    assert ours.pop("PoolingParameter.RoundMode") == {"CEIL": 0, "FLOOR": 1}
    assert {name: ours.pop(name)["number"] for name in NUMBERS_ON_MASTER} == NUMBERS_ON_MASTER
    assert ours == INTERFACE.stored("schema")


def test_net_spec_matches_stock():
    def parsed(protos):
        return [caffe_pb2.NetParameter.FromString(proto) for proto in protos]

    assert parsed(INTERFACE.on_engine("NetSpec")) == parsed(INTERFACE.stored("NetSpec"))


def test_net_spec_names_a_misspelt_option():
    with pytest.raises(AttributeError, match="kernal_size"):
        caffe.layers.Convolution(kernal_size=3).to_proto()


def test_importing_caffe_leaves_pytorch_alone(engine):
    program = (
        "import sys, caffe, caffe.proto.caffe_pb2; caffe.NetSpec(); print('torch' in sys.modules)"
    )
    assert engine.run("python", "-c", program).stdout == "False\n"


@pytest.mark.parametrize("name", STATES)
def test_wiring_matches_stock(name):
    assert INTERFACE.on_engine(name) == INTERFACE.stored(name)


def test_a_star_import_brings_the_classes():
    names = {}
    exec("from caffe import *", names)
    assert {"Net", "SGDSolver", "Classifier", "TEST", "io", "layers"} <= set(names)
