"""Write nets in Python: `net.conv = layers.Convolution(net.data, kernel_size=3, num_output=8)`."""

from __future__ import annotations

import functools
from collections import Counter, OrderedDict
from collections.abc import Callable, KeysView, ValuesView
from typing import Any

from google.protobuf.message import Message

from caffe.proto import caffe_pb2


def param_name_dict() -> dict[str, str]:
    """Return for each layer type with options of its own how their field's name begins.

    >>> param_name_dict()["InnerProduct"]
    'inner_product'
    """
    return {
        field.message_type.name.removesuffix("Parameter"): field.name.removesuffix("_param")
        for field in caffe_pb2.LayerParameter.DESCRIPTOR.fields
        if field.message_type and field.name.endswith("_param")
    }


_param_names = param_name_dict()  # Scripts add to this, as for a Deconvolution's options.


def assign_proto(message: Message, name: str, value: Any) -> None:
    """Set a field from plain Python: a dict fills a message, and one item stands for a list."""
    field = getattr(message, name)
    if isinstance(field, Message):
        field.SetInParent()
        _fill(field, value)
    elif hasattr(field, "extend"):
        items = value if isinstance(value, list | tuple) else [value]
        for item in items:
            if isinstance(item, dict):
                _fill(field.add(), item)
            else:
                field.append(item)
    else:
        setattr(message, name, value)


def _fill(message: Message, values: dict[str, Any]) -> None:
    for name, value in values.items():
        assign_proto(message, name, value)


class Function:
    """One layer: its type, its inputs and its options."""

    def __init__(self, type_name: str, inputs: tuple[Top, ...], params: dict[str, Any]) -> None:
        for index, given in enumerate(inputs):
            if not isinstance(given, Top):
                raise TypeError(f"input {index} of {type_name} is {type(given)}, not a top")
        self.type_name = type_name
        self.inputs = inputs
        self.in_place = params.pop("in_place", False)
        self.ntop = params.pop("ntop", 1)
        self.tops = tuple(Top(self, n) for n in range(self.ntop))
        self.params = params

    def options(self) -> caffe_pb2.LayerParameter:
        """Return the layer's message, as yet without its bottoms and tops.

        An option goes into the type's own message, such as convolution_param, if that has a field
        of its name, and otherwise into the layer itself.
        """
        layer = caffe_pb2.LayerParameter(type=self.type_name)
        own_name = _param_names.get(self.type_name)
        own_options = getattr(layer, f"{own_name}_param") if own_name else None
        for name, value in self.params.items():
            if own_options is not None and name in own_options.DESCRIPTOR.fields_by_name:
                assign_proto(own_options, name, value)
            else:
                assign_proto(layer, name, value)
        return layer


class Top:
    """Output number `n` of the layer `fn`."""

    def __init__(self, fn: Function, n: int) -> None:
        self.fn = fn
        self.n = n

    def to_proto(self) -> caffe_pb2.NetParameter:
        """Return the net that computes this top, with generated names."""
        return to_proto(self)


class _NetWriter:
    """Adds layers to `net`, each after its inputs."""

    def __init__(self, names: dict[Top | Function, str]) -> None:
        self.net = caffe_pb2.NetParameter()
        self._names = names
        self._generated_per_type: Counter[str] = Counter()
        self._top_names: dict[Function, list[str]] = {}  # This has the layers written so far.

    def _name(self, item: Top | Function, type_name: str) -> str:
        """Return the item's name. One that has none gets its type and a number."""
        if item not in self._names:
            self._generated_per_type[type_name] += 1
            self._names[item] = f"{type_name}{self._generated_per_type[type_name]}"
        return self._names[item]

    def write(self, item: Top | Function) -> None:
        fn = item.fn if isinstance(item, Top) else item
        if fn in self._top_names:
            return
        for source in fn.inputs:
            self.write(source)
        layer = fn.options()
        bottoms = [self._top_names[source.fn][source.n] for source in fn.inputs]
        tops = bottoms if fn.in_place else [self._name(top, fn.type_name) for top in fn.tops]
        default_name = self._name(fn.tops[0] if fn.tops else fn, fn.type_name)
        layer.name = layer.name or default_name
        # These go in front of any names that were given as the options `bottom` and `top`.
        layer.bottom[:0] = bottoms
        layer.top[:0] = tops
        self.net.layer.append(layer)
        self._top_names[fn] = list(layer.top)


def to_proto(*tops: Top | Function) -> caffe_pb2.NetParameter:
    """Return the net that computes `tops`, with generated names."""
    writer = _NetWriter({})
    for top in tops:
        writer.write(top)
    return writer.net


class NetSpec:
    """A net made of named tops, set as attributes or items. A layer is named after its first top.

    >>> net = NetSpec()
    >>> net.data = layers.Input(shape={"dim": [1, 3, 112, 96]})
    >>> net.conv = layers.Convolution(net.data, kernel_size=3, num_output=8)
    >>> net.relu = layers.ReLU(net.conv, in_place=True)
    >>> [(layer.name, layer.top[0]) for layer in net.to_proto().layer]
    [('data', 'data'), ('conv', 'conv'), ('relu', 'conv')]

    `str(net.to_proto())` is the text of the prototxt.
    """

    tops: dict[str, Any]

    def __init__(self) -> None:
        self.__dict__["tops"] = OrderedDict()  # A plain assignment would add a top named "tops".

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
        """Return the names of the tops, in the order in which they were set."""
        return self.tops.keys()

    def vals(self) -> ValuesView[Any]:
        """Return the tops, in the order in which they were set."""
        return self.tops.values()

    def to_proto(self) -> caffe_pb2.NetParameter:
        """Return the net's definition, with every layer that a named top depends on."""
        writer = _NetWriter({top: name for name, top in self.tops.items()})
        for top in self.tops.values():
            writer.write(top)
        return writer.net


def _make_layer(type_name: str, /, *inputs: Top, **params: Any) -> Any:
    """Return a new layer's one top, a tuple of its several tops, or the layer if it has none."""
    fn = Function(type_name, inputs, params)
    if not fn.tops:
        return fn
    return fn.tops[0] if len(fn.tops) == 1 else fn.tops


class Layers:
    """`layers.TYPE(*bottoms, ntop=1, in_place=False, **options)` gives the new layer's tops."""

    def __getattr__(self, type_name: str) -> Callable[..., Any]:
        return functools.partial(_make_layer, type_name)


class Parameters:
    """`params.Pooling.MAX` is the enum value of that name in PoolingParameter."""

    def __getattr__(self, name: str) -> Any:
        return getattr(caffe_pb2, f"{name}Parameter")


layers = Layers()
params = Parameters()
