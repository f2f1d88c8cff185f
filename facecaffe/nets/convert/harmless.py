"""The options of forks that cannot change what a trained net gives, and so can be dropped."""

from __future__ import annotations

import re
from typing import Any

from caffe.proto.caffe_pb2 import FillerParameter, LayerParameter
from facecaffe.nets.outline import Field
from facecaffe_files.fork_features import HARMLESS_NET_OPTIONS, HARMLESS_OPTIONS, is_weight_filler

_BROWSER_LEFTOVER = re.compile(r'^\{"mode":"\w+","isActive":\w+\}\s*\Z', re.MULTILINE)
_FILLER_TYPES = {
    "bilinear",
    "constant",
    "gaussian",
    "msra",
    "positive_unitball",
    "uniform",
    "xavier",
}


def without_browser_leftover(text: str) -> str:
    """Some published nets were copied from a web page, and end in a line of JSON from there."""
    return _BROWSER_LEFTOVER.sub("", text)


def harmless_net_options(net: Field) -> list[Field]:
    """Those that stand outside any layer."""
    return [option for option in net.children if option.name in HARMLESS_NET_OPTIONS]


def drop_harmless_options(layer: Field) -> list[str]:
    """Remove them from the layer, and return the path of each."""
    dropped = []
    for path in sorted(HARMLESS_OPTIONS):
        block_name, _, name = path.rpartition(".")
        block = layer.inner(block_name) if block_name else layer
        if block.remove(name):
            dropped.append(path)

    for block in layer.children:
        described = LayerParameter.DESCRIPTOR.fields_by_name.get(block.name)
        if described is None or described.message_type is None:
            continue  # A fork's own block is left to its rewriter.
        if _has_unknown_engine(block, described.message_type):
            block.remove("engine")
            dropped.append(f"{block.name}.engine")
        for filler in block.children:
            if is_weight_filler(filler.name):
                dropped += [f"{block.name}.{filler.name}.{name}" for name in _clean(filler)]
    return dropped


def _has_unknown_engine(block: Field, descriptor: Any) -> bool:
    if "engine" not in descriptor.fields_by_name:
        return block.has("engine")
    return block.value_of("engine") not in ("", "DEFAULT", "CAFFE", "CUDNN", "0", "1", "2")


def _clean(filler: Field) -> list[str]:
    """Leave in a filler only what stock Caffe knows, and return the names of the rest."""
    known = FillerParameter.DESCRIPTOR.fields_by_name
    unknown = list(
        dict.fromkeys(field.name for field in filler.children if field.name not in known)
    )
    for name in unknown:
        filler.remove(name)
    if filler.has("type") and filler.value_of("type") not in _FILLER_TYPES:
        filler.remove("type")
        filler.children.append(Field("type", '"xavier"'))  # The default, all zeros, cannot learn.
        unknown.append("type")
    return unknown
