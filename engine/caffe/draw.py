"""Pictures of a net's definition, through pydot and Graphviz. For example::

net = text_format.Parse(Path("deploy.prototxt").read_text(), caffe_pb2.NetParameter())
caffe.draw.draw_net_to_file(net, "net.svg")
"""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any

from caffe.errors import CaffeError
from caffe.proto.caffe_pb2 import LayerParameter, NetParameter, PoolingParameter

_COLOURS = {
    "Convolution": "#FF5050",
    "Deconvolution": "#FF5050",
    "InnerProduct": "#CC33FF",
    "Pooling": "#FF9900",
}
_OTHER_COLOUR = "#6495ED"
_CONVOLUTIONS = ("Convolution", "Deconvolution")
_WEIGHTED = (*_CONVOLUTIONS, "InnerProduct")
_NO_LABEL = '""'

# Scripts change these to restyle a picture. A neuron layer is one that works in place.
LAYER_STYLE_DEFAULT = {"shape": "record", "fillcolor": _OTHER_COLOUR, "style": "filled"}
NEURON_LAYER_STYLE = {"shape": "record", "fillcolor": "#90EE90", "style": "filled"}
BLOB_STYLE = {"shape": "octagon", "fillcolor": "#E0E0E0", "style": "filled"}


def get_pooling_types_dict() -> dict[int, str]:
    """Return the name of each pooling method by its number."""
    return {number: name for name, number in PoolingParameter.PoolMethod.items()}


def choose_color_by_layertype(layertype: str) -> str:
    """Return the colour of a layer that does not work in place."""
    return _COLOURS.get(layertype, _OTHER_COLOUR)


def get_edge_label(layer: LayerParameter) -> str:
    """Return the label of the arrows to a layer's tops: its batch size or number of outputs."""
    if layer.type in _CONVOLUTIONS:
        return str(layer.convolution_param.num_output)
    if layer.type == "InnerProduct":
        return str(layer.inner_product_param.num_output)
    return f"Batch {layer.data_param.batch_size}" if layer.type == "Data" else _NO_LABEL


def get_layer_lr_mult(layer: LayerParameter) -> tuple[float, float]:
    """Return the lr_mult of the weights and of the bias of a convolution or an inner product."""
    if layer.type not in _WEIGHTED:
        raise ValueError(f"layer '{layer.name}' ({layer.type}) has no weights and bias")
    weights, bias, *_ = [*(spec.lr_mult for spec in layer.param), 1.0, 1.0]
    return weights, bias


def get_layer_label(layer: LayerParameter, rankdir: str, display_lrm: bool = False) -> str:
    """Return a layer's quoted label, which is one line if the picture runs up or down.

    With `display_lrm`, it has the lr_mult of a layer that learns.
    """
    kind = layer.type
    window = []
    if layer.type in _CONVOLUTIONS:
        options = layer.convolution_param
        window = [
            (options.kernel_size or [1])[0],
            (options.stride or [1])[0],
            (options.pad or [0])[0],
        ]
    elif layer.type == "Pooling":
        pooling = layer.pooling_param
        kind = f"{PoolingParameter.PoolMethod.Name(pooling.pool)} Pooling"
        window = [pooling.kernel_size, pooling.stride, pooling.pad]
    names = ("kernel size", "stride", "pad")
    details = [f"{name}: {value}" for name, value in zip(names, window, strict=False)]
    if display_lrm and layer.type in _WEIGHTED:
        weights, bias = get_layer_lr_mult(layer)
        if weights or bias:
            details.append(f"lr mult: {weights:.1f}, {bias:.1f}")
    separator = " " if rankdir in ("TB", "BT") else r"\n"
    return _quoted(separator.join([layer.name, f"({kind})", *details]))


def _quoted(text: str) -> str:
    return '"' + text.replace('"', r"\"") + '"'


def _is_in_phase(layer: LayerParameter, phase: int | None) -> bool:
    if phase is None:
        return True
    if layer.include and layer.exclude:
        raise ValueError(f"layer '{layer.name}' has both include and exclude rules; keep one kind")
    if layer.include:
        return any(rule.phase == phase for rule in layer.include)
    return all(rule.phase != phase for rule in layer.exclude)


def _style_of(layer: LayerParameter) -> dict[str, str]:
    if len(layer.top) == 1 and list(layer.top) == list(layer.bottom):
        return NEURON_LAYER_STYLE
    return {**LAYER_STYLE_DEFAULT, "fillcolor": choose_color_by_layertype(layer.type)}


def _pydot() -> Any:
    """Import pydot only to draw, since many scripts import this module and never do."""
    try:
        import pydot
    except ModuleNotFoundError:
        raise CaffeError("caffe.draw needs pydot: run `pip install pydot`") from None
    return pydot


def get_pydot_graph(
    caffe_net: NetParameter,
    rankdir: str,
    label_edges: bool = True,
    phase: int | None = None,
    display_lrm: bool = False,
) -> Any:
    """Return a `pydot.Dot` with a node for each layer and blob, of one phase or of both.

    `rankdir` is the direction in which the picture runs: "LR", "RL", "TB" or "BT".
    """
    pydot = _pydot()

    def blob_node(name: str, **style: str) -> Any:
        # Graphviz would take what follows a colon for a port of the node.
        return pydot.Node(_quoted(name) if ":" in name else name, **style)

    nodes = {}
    edges = []
    for layer in caffe_net.layer:
        if not _is_in_phase(layer, phase):
            continue
        node = pydot.Node(get_layer_label(layer, rankdir, display_lrm), **_style_of(layer))
        nodes[layer.name, layer.type] = node
        # A blob is coloured once a layer reads it, so the net's outputs stay plain.
        for name in layer.bottom:
            nodes[name, ""] = blob_node(name, **BLOB_STYLE)
            edges.append(pydot.Edge(nodes[name, ""], node, label=_NO_LABEL))
        label = get_edge_label(layer) if label_edges else _NO_LABEL
        for name in layer.top:
            nodes[name, ""] = blob_node(name)
            edges.append(pydot.Edge(node, nodes[name, ""], label=label))
    graph = pydot.Dot(caffe_net.name or "Net", graph_type="digraph", rankdir=rankdir)
    for node in nodes.values():
        graph.add_node(node)
    for edge in edges:
        graph.add_edge(edge)
    return graph


def draw_net(
    caffe_net: NetParameter,
    rankdir: str,
    ext: str = "png",
    phase: int | None = None,
    display_lrm: bool = False,
) -> bytes:
    """Return a picture in one of Graphviz's formats. "raw" is its input, and needs no Graphviz."""
    graph = get_pydot_graph(caffe_net, rankdir, phase=phase, display_lrm=display_lrm)
    if ext == "raw":
        return graph.to_string().encode()
    try:
        return graph.create(format=ext)
    except FileNotFoundError:
        raise CaffeError(
            "caffe.draw needs Graphviz: install it, so that `dot` is on PATH"
        ) from None


def draw_net_to_file(
    caffe_net: NetParameter,
    filename: str | os.PathLike[str],
    rankdir: str = "LR",
    phase: int | None = None,
    display_lrm: bool = False,
) -> None:
    """Write a picture, in the format that the file's name ends in."""
    path = Path(filename)
    path.write_bytes(draw_net(caffe_net, rankdir, path.suffix.lstrip("."), phase, display_lrm))
