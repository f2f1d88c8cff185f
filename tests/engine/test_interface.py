import pytest
from google.protobuf import descriptor_pb2

import caffe
from caffe.proto import caffe_pb2
from tests.support import pycaffe


def outline(content):
    """A schema's names, numbers, types and defaults, in no particular order."""
    file = descriptor_pb2.FileDescriptorProto.FromString(content)
    facts = {}
    for message in [file, *file.message_type]:
        name = "" if message is file else message.name
        for enum in message.enum_type:
            facts[name, enum.name] = {value.name: value.number for value in enum.value}
        for field in getattr(message, "field", ()):
            kind = field.label, field.type, field.type_name, field.options.packed
            facts[name, field.name] = field.number, kind, field.default_value
    return facts


def test_schema_matches_stock(stock):
    ours = outline(pycaffe.schema())
    assert ours["Datum", "label"][0] == 5
    assert ours == outline(stock.call(pycaffe.schema))


def test_net_spec_matches_stock(stock):
    def parsed(protos):
        return [caffe_pb2.NetParameter.FromString(proto) for proto in protos]

    assert parsed(pycaffe.net_spec_examples()) == parsed(stock.call(pycaffe.net_spec_examples))


def test_net_spec_names_a_misspelt_option():
    with pytest.raises(AttributeError, match="kernal_size"):
        caffe.layers.Convolution(kernal_size=3).to_proto()


def test_importing_caffe_leaves_pytorch_alone(engine):
    program = (
        "import sys, caffe, caffe.proto.caffe_pb2; caffe.NetSpec(); print('torch' in sys.modules)"
    )
    assert engine.run("python", "-c", program).stdout == "False\n"


WIRED = (
    pycaffe.input_layer(x=(2, 3), label=(2,))
    + """
layer { name: "a" type: "InnerProduct" bottom: "x" top: "a" inner_product_param { num_output: 3 } }
layer { name: "relu" type: "ReLU" bottom: "a" top: "a" include { phase: TRAIN } }
layer { name: "sum" type: "Eltwise" bottom: "a" bottom: "x" top: "sum" loss_weight: 0.5 }
layer { name: "deep" type: "Softmax" bottom: "sum" top: "deep" include { min_level: 1 } }
layer { name: "s" type: "ReLU" bottom: "a" top: "s" include { stage: "p" not_stage: "q" } }
layer { name: "t" type: "ReLU" bottom: "a" top: "t" exclude { phase: TEST max_level: 0 } }
layer { name: "loss" type: "SoftmaxWithLoss" bottom: "sum" bottom: "label" top: "loss" }
"""
)


def test_wiring_matches_stock(stock):
    states = [(caffe.TRAIN, 0, None), (caffe.TEST, 0, ["p"]), (caffe.TEST, 2, ["p", "q"])]
    cases = {index: (WIRED, *state) for index, state in enumerate(states)}
    expected = stock.call(pycaffe.each, pycaffe.structure, cases)
    assert pycaffe.each(pycaffe.structure, cases) == expected


def test_a_star_import_brings_the_classes():
    names = {}
    exec("from caffe import *", names)
    assert {"Net", "SGDSolver", "Classifier", "TEST", "io", "layers"} <= set(names)
