"""Write nets in Python: `net.conv = layers.Convolution(net.data, kernel_size=3, num_output=8)`."""

from __future__ import annotations

import functools
from collections import Counter
from collections.abc import Callable, KeysView, ValuesView
from types import SimpleNamespace
from typing import Any

from google.protobuf.message import Message

from caffe.proto import caffe_pb2

# "Convolution" -> "convolution_param", for each layer type with options of its own name.
_OPTIONS_FIELD = {
    field.message_type.name.removesuffix("Parameter"): field.name
    for field in caffe_pb2.LayerParameter.DESCRIPTOR.fields
    if field.message_type and field.name.endswith("_param")
}


def _assign(message: Message, name: str, value: Any) -> None:
    """Set a field from plain Python: a dict fills a message, and one item stands for a list."""
    field = getattr(message, name)
    if isinstance(field, Message):
        field.SetInParent()
        _fill(field, value)
    elif hasattr(field, "extend"):
        for item in value if isinstance(value, list | tuple) else [value]:
            if isinstance(item, dict):
                _fill(field.add(), item)
            else:
                field.append(item)
    else:
        setattr(message, name, value)


def _fill(message: Message, values: dict[str, Any]) -> None:
    for name, value in values.items():
        _assign(message, name, value)


class Function:
    """One layer: its type, its inputs and its options."""

    def __init__(self, type_name: str, inputs: tuple[Top, ...], params: dict[str, Any]) -> None:
        for index, given in enumerate(inputs):
            if not isinstance(given, Top):
                raise TypeError(f"input {index} of {type_name} is {type(given)}, not a top")
        self.type_name = type_name
        self.inputs = inputs
        self.in_place = params.pop("in_place", False)
        self.tops = tuple(Top(self, n) for n in range(params.pop("ntop", 1)))
        self.params = params

    def options(self) -> caffe_pb2.LayerParameter:
        layer = caffe_pb2.LayerParameter(type=self.type_name)
        field = _OPTIONS_FIELD.get(self.type_name)
        for name, value in self.params.items():
            is_own = field and name in getattr(layer, field).DESCRIPTOR.fields_by_name
            _assign(getattr(layer, field) if field and is_own else layer, name, value)
        return layer


class Top:
    """One output of a layer."""

    def __init__(self, fn: Function, n: int) -> None:
        self.fn = fn
        self.n = n

    def to_proto(self) -> caffe_pb2.NetParameter:
        return to_proto(self)


class _Writer:
    """Emits layers after their inputs. What has no name gets its type and a number."""

    def __init__(self, names: dict[Top | Function, str]) -> None:
        self.names = names
        self.counts: Counter[str] = Counter()
        self.written: dict[Function, list[str]] = {}
        self.net = caffe_pb2.NetParameter()

    def name(self, item: Top | Function, type_name: str) -> str:
        if item not in self.names:
            self.counts[type_name] += 1
            self.names[item] = f"{type_name}{self.counts[type_name]}"
        return self.names[item]

    def write(self, item: Top | Function) -> None:
        fn = item.fn if isinstance(item, Top) else item
        if fn in self.written:
            return
        for source in fn.inputs:
            self.write(source)
        layer = fn.options()
        bottoms = [self.written[source.fn][source.n] for source in fn.inputs]
        tops = bottoms if fn.in_place else [self.name(top, fn.type_name) for top in fn.tops]
        default_name = self.name(fn.tops[0] if fn.tops else fn, fn.type_name)
        layer.name = layer.name or default_name
        layer.bottom[:0] = bottoms
        layer.top[:0] = tops
        self.net.layer.append(layer)
        self.written[fn] = list(layer.top)


def to_proto(*tops: Top | Function) -> caffe_pb2.NetParameter:
    """The net that computes `tops`, with generated names."""
    writer = _Writer({})
    for top in tops:
        writer.write(top)
    return writer.net


class NetSpec:
    """Named tops, set as attributes or items. A layer takes the name of its first top."""

    tops: dict[str, Any]

    def __init__(self) -> None:
        self.__dict__["tops"] = {}

    def __setitem__(self, name: str, top: Top | Function) -> None:
        self.tops[name] = top

    def __getitem__(self, name: str) -> Any:
        return self.tops[name]

    def __delitem__(self, name: str) -> None:
        del self.tops[name]

    def __setattr__(self, name: str, top: Top | Function) -> None:
        self[name] = top

    def __getattr__(self, name: str) -> Any:
        try:
            return self.__dict__["tops"][name]
        except KeyError:
            raise AttributeError(f"the net has no top named {name!r}") from None

    def keys(self) -> KeysView[str]:
        return self.tops.keys()

    def vals(self) -> ValuesView[Any]:
        return self.tops.values()

    def to_proto(self) -> caffe_pb2.NetParameter:
        writer = _Writer({top: name for name, top in self.tops.items()})
        for top in self.tops.values():
            writer.write(top)
        return writer.net


def _make_layer(type_name: str, /, *inputs: Top, **params: Any) -> Any:
    fn = Function(type_name, inputs, params)
    if not fn.tops:
        return fn
    return fn.tops[0] if len(fn.tops) == 1 else fn.tops


class _Layers:
    """`layers.TYPE(*bottoms, ntop=1, in_place=False, **options)` gives the new layer's tops."""

    def __getattr__(self, type_name: str) -> Callable[..., Any]:
        return functools.partial(_make_layer, type_name)


class _Params:
    """`params.Pooling.MAX` is the enum value of that name in PoolingParameter."""

    def __getattr__(self, name: str) -> SimpleNamespace:
        values = getattr(caffe_pb2, f"{name}Parameter").DESCRIPTOR.enum_values_by_name
        return SimpleNamespace(**{key: value.number for key, value in values.items()})


layers = _Layers()
params = _Params()
