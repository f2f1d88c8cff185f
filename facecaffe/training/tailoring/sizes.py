"""Whether a recipe's snapshots fit Caffe's binary format."""

from __future__ import annotations

import tempfile
from pathlib import Path
from typing import Any

import yaml

from face_io.models.loading import load_net
from facecaffe.training.recipes.nets import Nets
from facecaffe.training.recipes.prototxts import DEPLOY
from facecaffe_files.snapshot_sizes import copies_in_a_file, fits_protobuf


def load_backbone(nets: Nets) -> Any:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, DEPLOY)
        path.write_text(nets.deploy(with_head=False).text(), "utf-8")
        return load_net(path)


def needs_h5_snapshots(nets: Nets) -> bool:
    copies = copies_in_a_file(nets.settings.solver)
    heads = copies * _values_in_heads(nets)
    # Counting a backbone means building it. At their usual sizes, all take under half the limit.
    if fits_protobuf(2 * heads):
        return False
    backbone = sum(blob.count for blobs in load_backbone(nets).params.values() for blob in blobs)
    return not fits_protobuf(heads + copies * backbone)


def _values_in_heads(nets: Nets) -> int:
    """Each classifier, and the centres, have a row per class: the feature's size and a bias."""
    backbone = {layer.name for layer in nets.deploy(with_head=False).net.layer}
    rows = 0
    for layer in nets.train_val().layer:
        if layer.bottom and layer.name not in backbone:
            options = yaml.safe_load(layer.python_param.param_str) or {}
            rows += options.get("classes", layer.inner_product_param.num_output)
    return rows * (nets.settings.feature_size + 1)
