"""Whether a recipe's snapshots fit Caffe's binary format."""

from __future__ import annotations

from typing import Any

import yaml

from caffe.proto import caffe_pb2
from face_io.models.loading import load_definition
from facecaffe.training.recipes.nets import Nets
from facecaffe_files.snapshot_sizes import copies_in_a_file, fits_protobuf


def load_backbone(nets: Nets) -> Any:
    """Return the `caffe.Net` that ends at the feature."""
    return load_definition(nets.deploy(with_head=False).net)


def classes_option(layer: caffe_pb2.LayerParameter) -> int | None:
    """Return the option `classes` of a Python layer, or None if the layer has none."""
    options = yaml.safe_load(layer.python_param.param_str)
    return options.get("classes") if isinstance(options, dict) else None


def needs_h5_snapshots(nets: Nets) -> bool:
    """Return whether a file of a snapshot would pass protobuf's limit of 2 GiB."""
    copies = copies_in_a_file(nets.settings.solver)
    in_heads = _values_in_heads(nets)
    # Counting a backbone means building it. At their usual sizes, all take under half the limit.
    if fits_protobuf(2 * copies * in_heads):
        return False
    in_backbone = 0
    for blobs in load_backbone(nets).params.values():
        in_backbone += sum(blob.count for blob in blobs)
    return not fits_protobuf(copies * (in_heads + in_backbone))


def _values_in_heads(nets: Nets) -> int:
    """Each classifier, and the centres, have a row per class: the feature's size and a bias."""
    rows = 0
    for layer in nets.head_layers():
        rows += classes_option(layer) or layer.inner_product_param.num_output
    return rows * (nets.settings.feature_size + 1)
