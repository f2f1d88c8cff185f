"""From a net's definition to the list of layers that runs: state rules, then Split layers."""

from __future__ import annotations

from collections import defaultdict

from caffe.errors import CaffeError
from caffe.proto.caffe_pb2 import LayerParameter, NetParameter, NetState, NetStateRule, Phase

# A layer, and the position of one of its bottoms.
_Reader = tuple[LayerParameter, int]


def included_layers(net: NetParameter) -> list[LayerParameter]:
    """Return the layers that the net's state includes."""
    return [layer for layer in net.layer if _is_included(layer, net.state)]


def layers_to_run(net: NetParameter) -> list[LayerParameter]:
    """Return copies of the layers that the net's state includes, with Split layers among them."""
    layers = []
    for layer in included_layers(net):
        copy = LayerParameter(phase=net.state.phase)
        copy.MergeFrom(layer)
        layers.append(copy)
    return _with_splits(layers, net.state)


def _is_included(layer: LayerParameter, state: NetState) -> bool:
    if layer.include and layer.exclude:
        raise CaffeError(
            f"layer '{layer.name}' has both include and exclude rules; keep one kind",
            layer_name=layer.name,
        )
    if layer.include:
        return any(_meets(state, rule) for rule in layer.include)
    return not any(_meets(state, rule) for rule in layer.exclude)


def _meets(state: NetState, rule: NetStateRule) -> bool:
    return (
        (not rule.HasField("phase") or rule.phase == state.phase)
        and (not rule.HasField("min_level") or state.level >= rule.min_level)
        and (not rule.HasField("max_level") or state.level <= rule.max_level)
        and set(rule.stage) <= set(state.stage)
        and set(rule.not_stage).isdisjoint(state.stage)
    )


def _with_splits(layers: list[LayerParameter], state: NetState) -> list[LayerParameter]:
    """Give each reader of a top its own blob, since backward passes overwrite bottom diffs."""
    readers = _readers_of_each_top(layers)
    result = []
    for index, layer in enumerate(layers):
        result.append(layer)
        for slot in range(len(layer.top)):
            uses = len(readers[index, slot])
            if _loss_weight(layer, slot):
                uses += 1
            if uses > 1:
                result.append(_split(layer, slot, readers[index, slot], state.phase))
    return result


def _readers_of_each_top(layers: list[LayerParameter]) -> dict[tuple[int, int], list[_Reader]]:
    """Return who reads each top, by the index of its layer and its position among the tops."""
    last_written_by: dict[str, tuple[int, int]] = {}
    readers = defaultdict(list)
    for index, layer in enumerate(layers):
        for slot, name in enumerate(layer.bottom):
            if name not in last_written_by:
                raise CaffeError(
                    f"layer '{layer.name}' reads '{name}', which no earlier layer writes in this "
                    "phase. Check the spelling, the order of the layers and their include rules.",
                    layer_name=layer.name,
                )
            readers[last_written_by[name]].append((layer, slot))
        for slot, name in enumerate(layer.top):
            last_written_by[name] = (index, slot)
    return readers


def _loss_weight(layer: LayerParameter, slot: int) -> float:
    return layer.loss_weight[slot] if slot < len(layer.loss_weight) else 0


def _split(
    layer: LayerParameter, slot: int, readers: list[_Reader], phase: Phase
) -> LayerParameter:
    """Return a Split layer for that top, and point each reader at its own top of the Split."""
    name = layer.top[slot]
    split = LayerParameter(
        name=f"{name}_{layer.name}_{slot}_split", type="Split", phase=phase, bottom=[name]
    )
    weight = _loss_weight(layer, slot)
    if weight:  # The loss moves to the Split's first top, as if it were a reader.
        split.top.append(f"{split.name}_0")
        split.loss_weight.extend([weight] + [0] * len(readers))
        layer.loss_weight[slot] = 0
    for reader, reader_slot in readers:
        own_top = f"{split.name}_{len(split.top)}"
        split.top.append(own_top)
        reader.bottom[reader_slot] = own_top
    return split
