"""From a net's definition to the list of layers that runs: state rules, then Split layers."""

from __future__ import annotations

from collections import defaultdict

from caffe.errors import CaffeError
from caffe.proto.caffe_pb2 import LayerParameter, NetParameter, NetState, NetStateRule


def layers_to_run(net: NetParameter) -> list[LayerParameter]:
    layers = []
    for layer in net.layer:
        if _is_included(layer, net.state):
            copy = LayerParameter(phase=net.state.phase)
            copy.MergeFrom(layer)
            layers.append(copy)
    return _with_splits(layers, net.state)


def _is_included(layer: LayerParameter, state: NetState) -> bool:
    if layer.include and layer.exclude:
        raise CaffeError(f"layer '{layer.name}' has both include and exclude rules; keep one kind")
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
    producer: dict[str, tuple[int, int]] = {}
    readers = defaultdict(list)
    for index, layer in enumerate(layers):
        for slot, name in enumerate(layer.bottom):
            if name not in producer:
                raise CaffeError(
                    f"layer '{layer.name}' reads '{name}', which no earlier layer writes in this "
                    "phase. Check the spelling, the order of the layers and their include rules."
                )
            readers[producer[name]].append((layer, slot))
        producer.update({name: (index, slot) for slot, name in enumerate(layer.top)})

    result = []
    for index, layer in enumerate(layers):
        result.append(layer)
        for slot, name in enumerate(layer.top):
            weight = layer.loss_weight[slot] if slot < len(layer.loss_weight) else 0
            users = readers[index, slot]
            copies = len(users) + bool(weight)  # The loss counts as the first reader.
            if copies < 2:
                continue
            split = LayerParameter(
                name=f"{name}_{layer.name}_{slot}_split", type="Split", phase=state.phase
            )
            split.bottom.append(name)
            split.top.extend(f"{split.name}_{n}" for n in range(copies))
            if weight:
                split.loss_weight.extend([weight] + [0] * len(users))
                layer.loss_weight[slot] = 0
            for (user, user_slot), copy in zip(users, split.top[-len(users) :], strict=True):
                user.bottom[user_slot] = copy
            result.append(split)
    return result
