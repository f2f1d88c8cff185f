"""The training net and the test nets that a solver file names."""

from __future__ import annotations

import os
from contextlib import AbstractContextManager

from caffe import glog
from caffe.errors import CaffeError, located
from caffe.formats import prototxt
from caffe.native.base import REGISTRY
from caffe.network.net import Net
from caffe.proto.caffe_pb2 import TEST, TRAIN, NetParameter, NetState, SolverParameter

# A solver gives each net as the name of a prototxt, or as a definition written inside itself.
NetSource = str | bytes | NetParameter


def training_net(param: SolverParameter) -> Net:
    """Build the net that the solver trains."""
    fields = ("net", "net_param", "train_net", "train_net_param")
    sources = [getattr(param, field) for field in fields if param.HasField(field)]
    if len(sources) != 1:
        raise CaffeError(f"set exactly one of {', '.join(fields)}")
    glog.info(f"Creating training net from {_describe(sources[0])}")
    return _build(sources[0], NetState(phase=TRAIN), param.train_state)


def _test_sources(param: SolverParameter) -> list[NetSource]:
    sources: list[NetSource] = [*param.test_net_param, *param.test_net]
    # Each test_iter beyond those of the dedicated test nets tests the general net once more.
    for _ in range(len(param.test_iter) - len(sources)):
        if param.HasField("net"):
            sources.append(param.net)
        elif param.HasField("net_param"):
            sources.append(param.net_param)
    return sources


def test_nets(param: SolverParameter) -> list[Net]:
    """Build the nets that the solver tests, one for each of its test_iter values."""
    sources = _test_sources(param)
    if len(sources) != len(param.test_iter):
        raise CaffeError(f"has {len(sources)} test nets, so it needs that many test_iter values")
    if len(param.test_state) not in (0, len(sources)):
        raise CaffeError(f"has {len(sources)} test nets, so give that many test_states, or none")
    if sources and param.test_interval <= 0:
        raise CaffeError("has a test net, so it needs a test_interval above 0")
    states = list(param.test_state) or [NetState()] * len(sources)
    nets = []
    for index, (source, state) in enumerate(zip(sources, states, strict=True)):
        glog.info(f"Creating test net (#{index}) from {_describe(source)}")
        nets.append(_build(source, NetState(phase=TEST), state))
    return nets


def _describe(source: NetSource) -> str:
    return "the solver file" if isinstance(source, NetParameter) else os.fsdecode(source)


def _build(source: NetSource, state: NetState, override: NetState) -> Net:
    """Build a net in `state`, as amended first by the net's own state and then by `override`."""
    naming_errors: AbstractContextManager[None]
    if isinstance(source, NetParameter):
        definition = NetParameter()
        definition.CopyFrom(source)
        prototxt.upgrade_net(definition)
        naming_errors = located("its net")
    else:
        path = os.fsdecode(source)
        definition = prototxt.read_net(path, REGISTRY)
        naming_errors = prototxt.defined_in(path, REGISTRY)
    state.MergeFrom(definition.state)
    state.MergeFrom(override)
    definition.state.CopyFrom(state)
    with naming_errors:
        return Net.from_definition(definition)
