"""What a program sees of pycaffe: the schema, NetSpec, a net's wiring, and whole scripts."""

from __future__ import annotations

import tempfile
from typing import Any

import numpy as np
from google.protobuf import descriptor_pb2

import caffe
from tests.engine.layer_cases import layer
from tests.engine.parity.suite import Suite
from tests.support import pycaffe, scripts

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
STATES = {
    "wiring to train": [caffe.TRAIN, 0, None],
    "wiring of a stage": [caffe.TEST, 0, ["p"]],
    "wiring of a level": [caffe.TEST, 2, ["p", "q"]],
}
SCRIPTS = {script.__name__: script for script in scripts.SCRIPTS}


def _upsampling(size: int) -> str:
    options = f'num_output: 2 kernel_size: {size} weight_filler {{ type: "bilinear" }}'
    return layer(
        "Deconvolution", f"convolution_param {{ {options} }}", "x", f"y{size}", f"up{size}"
    )


# The layer cases overwrite all parameters, so the values that they start from are compared here.
UNTRAINED = "".join(
    [
        pycaffe.input_layer(x=(1, 2, 3, 3)),
        layer("PReLU", "", "x", "a"),
        layer("Scale", "scale_param { bias_term: true bias_filler { value: 3 } }", "x", "b"),
        layer("Bias", "", "x", "c"),
        layer("BatchNorm", "", "x", "d"),
        *[_upsampling(size) for size in (2, 3, 4, 5, 6)],
    ]
)


def schema() -> dict[str, Any]:
    """Return the names, numbers, types and defaults in caffe.proto, sorted by name."""
    file = descriptor_pb2.FileDescriptorProto.FromString(pycaffe.schema())
    facts: dict[str, Any] = {}
    for enum in file.enum_type:
        facts[enum.name] = _numbers_of(enum)
    for message in file.message_type:
        for enum in message.enum_type:
            facts[f"{message.name}.{enum.name}"] = _numbers_of(enum)
        for field in message.field:
            facts[f"{message.name}.{field.name}"] = {
                "number": field.number,
                "kind": [field.label, field.type, field.type_name, field.options.packed],
                "default": field.default_value,
            }
    return dict(sorted(facts.items()))


def _numbers_of(enum: descriptor_pb2.EnumDescriptorProto) -> dict[str, int]:
    return dict(sorted((value.name, value.number) for value in enum.value))


def first_parameters(net: str) -> dict[str, Any]:
    """Return the parameters of a net that has just been built."""
    return pycaffe.parameters(pycaffe.make_net(net))


def run_script(name: str) -> Any:
    """Run a script in a folder of its own, where no other run has left its files."""
    image = np.random.RandomState(0).randint(0, 256, (140, 44, 3)).astype(np.float32) / 255
    with tempfile.TemporaryDirectory() as folder:
        np.save(f"{folder}/face.npy", image)
        return SCRIPTS[name](folder)


_FUNCTIONS = {
    "schema": schema,
    "net_spec_examples": pycaffe.net_spec_examples,
    "layer_types": pycaffe.layer_types,
    "structure": pycaffe.structure,
    "first_parameters": first_parameters,
    "run_script": run_script,
}


def call(function: str, *arguments: Any) -> Any:
    """Call a function by its name, so that one start of stock Caffe's Python serves them all."""
    return _FUNCTIONS[function](*arguments)


CASES = {
    "schema": ["schema"],
    "NetSpec": ["net_spec_examples"],
    "layer types": ["layer_types"],
    "first parameters": ["first_parameters", UNTRAINED],
    **{name: ["structure", WIRED, *state] for name, state in STATES.items()},
    **{name: ["run_script", name] for name in SCRIPTS},
}
INTERFACE = Suite("interface", call, CASES)
