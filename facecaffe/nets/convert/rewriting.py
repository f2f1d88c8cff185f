"""The two things that a fork's layer can become: one of our layers, or a chain of stock ones."""

from __future__ import annotations

from typing import Any, Callable, List, Sequence, Union

import caffe_layers
from caffe.proto.caffe_pb2 import LayerParameter
from caffe_layers.options import format_options, parse_options
from face_io.errors import InputError
from facecaffe.nets.convert.fork_options import ForkOptions, parse_layer
from facecaffe.nets.outline import Field

# It gives None for a layer of a stock type that has nothing of a fork's.
Rewriter = Callable[[Field], Union[LayerParameter, List[LayerParameter], None]]


def as_our_layer(
    layer: Field, used: ForkOptions, class_name: str, **options: Any
) -> LayerParameter:
    """`used` are the fork's options, all of which the caller must have taken."""
    used.require_all_taken()
    spec = parse_layer(layer)
    spec.type = "Python"
    spec.python_param.module = "caffe_layers"
    spec.python_param.layer = class_name
    if options:
        spec.python_param.param_str = format_options(**options)
    try:  # The layer would refuse these too, but not with the line in the fork's file.
        parse_options(spec.python_param.param_str, getattr(caffe_layers, class_name).options_type)
    except InputError as error:
        raise InputError(f"cannot be converted: {error}") from None
    return spec


def as_our_loss(layer: Field, used: ForkOptions, class_name: str, **options: Any) -> LayerParameter:
    """A C++ loss has a top and a weight by default, and a Python layer does not."""
    spec = as_our_layer(layer, used, class_name, **options)
    if not spec.top:
        spec.top.append(spec.name)
    if not spec.loss_weight:
        spec.loss_weight.append(1)
    return spec


def block_with(layer: Field, name: str, *added_options: str) -> ForkOptions | None:
    """A stock block of options, if it uses one that a fork added. It stays in the layer."""
    for block in layer.find_all(name):
        if any(block.has(option) for option in added_options):
            return ForkOptions(block)
    return None


def works_in_place(layer: Field) -> bool:
    bottoms = [bottom.unquoted() for bottom in layer.find_all("bottom")]
    return layer.value_of("top") in bottoms


class Chain:
    """Stock layers with no weights, which together do the work of one of a fork's.

    The last has that layer's name and top. The others, and their tops, are named after that top.
    """

    def __init__(self, layer: Field, used: ForkOptions, bottoms: int = 1) -> None:
        used.require_all_taken()
        self.whole = parse_layer(layer)
        self._steps: list[LayerParameter] = []
        if len(self.whole.bottom) != bottoms or len(self.whole.top) != 1:
            raise InputError(f"can be converted only with {bottoms} bottoms and one top")
        if works_in_place(layer):
            raise InputError("cannot work in place. Give its top a name of its own.")

    def step(self, word: str, layer_type: str, *bottoms: str, **options: Any) -> str:
        """Add a layer, and return its top. `options` are blocks, as dicts or messages."""
        return self.step_with_tops(word, layer_type, 1, *bottoms, **options)[0]

    def step_with_tops(
        self, word: str, layer_type: str, count: int, *bottoms: str, **options: Any
    ) -> list[str]:
        """As `step`, for a layer with `count` tops."""
        name = f"{self.whole.top[0]}__{word}"
        tops = [name] if count == 1 else [f"{name}{index}" for index in range(count)]
        self._add(name, layer_type, bottoms, tops, options)
        return tops

    def end(self, layer_type: str, *bottoms: str, **options: Any) -> list[LayerParameter]:
        """Add the last layer, and return them all."""
        self._add(self.whole.name, layer_type, bottoms, self.whole.top, options)
        self._steps[-1].loss_weight.extend(self.whole.loss_weight)
        return self._steps

    def _add(
        self, name: str, layer_type: str, bottoms: Sequence[str], tops: Sequence[str], options: Any
    ) -> None:
        spec = LayerParameter(name=name, type=layer_type, bottom=bottoms, top=tops, **options)
        spec.include.extend(self.whole.include)
        spec.exclude.extend(self.whole.exclude)
        passes = dict(zip(self.whole.bottom, self.whole.propagate_down))
        if not passes.keys().isdisjoint(bottoms):
            spec.propagate_down.extend(passes.get(bottom, True) for bottom in bottoms)
        self._steps.append(spec)
