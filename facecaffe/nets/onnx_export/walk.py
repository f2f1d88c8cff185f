"""Walks a deploy net and collects its layers' ONNX nodes."""

from __future__ import annotations

from pathlib import Path
from typing import Any, Mapping, Sequence

import numpy as np

from caffe.proto.caffe_pb2 import LayerParameter
from face_io.errors import InputError
from facecaffe.nets.data_sources import is_ours, type_of
from facecaffe.nets.instance import Instance
from facecaffe.nets.onnx_export.errors import NotExportable
from facecaffe.nets.onnx_export.graph import Converter, Graph, LayerView, Value
from facecaffe.nets.onnx_export.layers.fork_layers import FORK_LAYERS
from facecaffe.nets.onnx_export.layers.free_size import ends_free_size, takes_any_size
from facecaffe.nets.onnx_export.layers.our_layers import OUR_LAYERS
from facecaffe.nets.onnx_export.layers.stock_layers import STOCK_LAYERS


class Walk:
    """Adds the layers of a net with its weights loaded to a graph.

    Attributes:
        values: Each blob's latest value. A layer that works in place gives its blob a new one,
            since ONNX never overwrites any.
        ranks: The number of axes of each value that is a top.
        free_blobs: The blobs whose height and width follow the input's.
    """

    def __init__(
        self,
        graph: Graph,
        instance: Instance,
        model: Path,
        inputs: Mapping[str, Value],
        free_size: bool,
    ) -> None:
        self._graph = graph
        self._instance = instance
        self._model = model
        self.values = dict(inputs)
        self.ranks: dict[Value, int] = {}
        self.free_blobs = set(inputs) if free_size else set()

    def add_layers_for(self, blobs: Sequence[str]) -> None:
        """Add the layers that these blobs need, and no others."""
        specs = self._instance.layers
        _require_no_write_through_a_view(specs, blobs, self._model)
        for index in _needed_layers(specs, blobs):
            self._add(specs[index], self._instance.net.layers[index])

    def _add(self, spec: LayerParameter, built: Any) -> None:
        layer = LayerView(
            graph=self._graph,
            name=spec.name,
            spec=spec,
            inputs=[self.values[name] for name in spec.bottom],
            bottom_shapes=[self._instance.shape(name) for name in spec.bottom],
            top_shapes=[self._instance.shape(name) for name in spec.top],
            weights=[np.array(blob.data) for blob in built.blobs],
            has_free_size=not self.free_blobs.isdisjoint(spec.bottom),
        )
        try:
            tops = _convert(layer)
        except InputError as error:
            raise _refusal(self._model, spec, str(error)) from None
        self.values.update(zip(spec.top, tops))
        self.ranks.update(zip(tops, map(len, layer.top_shapes)))
        if layer.has_free_size and not ends_free_size(layer):
            self.free_blobs.update(spec.top)


def _needed_layers(specs: Sequence[LayerParameter], blobs: Sequence[str]) -> list[int]:
    """The indices of the layers that the blobs' last values depend on, in order."""
    wanted = set(blobs)
    needed = []
    for index, spec in reversed(list(enumerate(specs))):
        if spec.type != "Input" and not wanted.isdisjoint(spec.top):
            wanted.update(spec.bottom)
            needed.append(index)
    return needed[::-1]


def _require_no_write_through_a_view(
    specs: Sequence[LayerParameter], blobs: Sequence[str], model: Path
) -> None:
    """In Caffe, a layer that works in place also changes the blobs that share its top's memory."""
    sharing: dict[str, list[str]] = {}
    for index, spec in enumerate(specs):
        if _gives_views(spec):
            views = sharing.setdefault(spec.bottom[0], [spec.bottom[0]])
            views += spec.top
            sharing.update(dict.fromkeys(spec.top, views))
        elif spec.top and spec.top[:1] == spec.bottom[:1] and spec.type != "Dropout":
            read_later = {name for later in specs[index + 1 :] for name in later.bottom}
            for view in sharing.get(spec.top[0], []):
                if view != spec.top[0] and (view in read_later or view in blobs):
                    reason = f"overwrites {view!r} too, which shares its memory. Rename its top."
                    raise _refusal(model, spec, reason)


def _gives_views(spec: LayerParameter) -> bool:
    if spec.type in ("Concat", "Slice"):
        return len(spec.bottom) == len(spec.top) == 1
    return spec.type in ("Split", "Reshape", "Flatten")


def _convert(layer: LayerView) -> list[Value]:
    """Add the layer's nodes to its graph, and return the values of its tops."""
    converter = _converter_for(layer.spec)
    if layer.has_free_size and not takes_any_size(layer):
        raise InputError("takes images of one size only, so the size cannot be free")
    tops = converter(layer)
    return [tops] if isinstance(tops, str) else list(tops)


def _converter_for(spec: LayerParameter) -> Converter:
    if is_ours(spec, *OUR_LAYERS):
        return OUR_LAYERS[spec.python_param.layer]
    if is_ours(spec, *FORK_LAYERS):
        return FORK_LAYERS[spec.python_param.layer]
    if spec.type in STOCK_LAYERS:
        return STOCK_LAYERS[spec.type]
    raise InputError("has no ONNX form. Take it out of the deploy net.")


def _refusal(model: Path, spec: LayerParameter, reason: str) -> NotExportable:
    return NotExportable(f"{model}: layer {spec.name!r} ({type_of(spec)}) {reason}")
