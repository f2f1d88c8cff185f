"""The training net and the test nets that a solver file names."""

from __future__ import annotations

from caffe import glog
from caffe.errors import CaffeError, located
from caffe.formats import prototxt
from caffe.network.net import Net
from caffe.proto.caffe_pb2 import TEST, TRAIN, NetParameter, NetState, SolverParameter

Source = str | NetParameter


def training_net(param: SolverParameter) -> Net:
    fields = ("net", "net_param", "train_net", "train_net_param")
    sources = [getattr(param, field) for field in fields if param.HasField(field)]
    if len(sources) != 1:
        raise CaffeError(f"set exactly one of {', '.join(fields)}")
    glog.info(f"Creating training net from {_describe(sources[0])}")
    return _build(sources[0], NetState(phase=TRAIN), param.train_state)


def test_nets(param: SolverParameter) -> list[Net]:
    sources: list[Source] = [*param.test_net_param, *param.test_net]
    # Each test_iter beyond those of the dedicated test nets tests the general net once more.
    general = [getattr(param, field) for field in ("net", "net_param") if param.HasField(field)]
    sources += general * (len(param.test_iter) - len(sources))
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


def _describe(source: Source) -> str:
    return source if isinstance(source, str) else "the solver file"


def _build(source: Source, state: NetState, override: NetState) -> Net:
    definition = NetParameter()
    if isinstance(source, str):
        definition = prototxt.read_net(source)
    else:
        definition.CopyFrom(source)
        prototxt.upgrade_net(definition)
    state.MergeFrom(definition.state)
    state.MergeFrom(override)
    definition.state.CopyFrom(state)
    with prototxt.defined_in(source) if isinstance(source, str) else located("its net"):
        return Net.from_definition(definition)
