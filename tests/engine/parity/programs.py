"""What convert_imageset and Caffe's other programs write. DIR is the folder of a case's files."""

from __future__ import annotations

import importlib
import struct
import tempfile
from pathlib import Path
from typing import Any

import cv2
import lmdb
import numpy as np
import plyvel

import caffe
from caffe.cli import programs
from caffe.formats.text import parse
from caffe.proto import caffe_pb2
from tests.engine.parity.suite import CommandSuite
from tests.support.caffes import ENGINE, Caffe

LIST = "a.png 3\nmissing.png 1\nsub folder/b.png -2\ngrey.png 0\nalpha.png 7\r\nc.bmp 1\n"
NET = """
layer { name: "d" type: "Data" top: "x" top: "label" data_param { source: "DIR/db" batch_size: 3 } }
layer { name: "fc" type: "InnerProduct" bottom: "x" top: "fc"
        inner_product_param { num_output: 2 } }
"""
V0_NET = """name: "first" input: "extra" input_dim: [1, 2, 3, 4] force_backward: true
layers { top: "x" top: "label" layer { name: "d" type: "data" source: "d\\310" meanfile: "m"
         scale: 0.5 batchsize: 2 cropsize: 3 mirror: true rand_skip: 4 } }
layers { top: "i" layer { type: "images" source: "list" batchsize: 2 rand_skip: 1
         shuffle_images: true new_height: 4 new_width: 5 } }
layers { top: "w" layer { type: "window_data" source: "w" batchsize: 2 det_fg_threshold: 0.25
         det_bg_threshold: 0.125 det_fg_fraction: 0.75 det_context_pad: 3
         det_crop_mode: "square" } }
layers { top: "h" layer { type: "hdf5_data" source: "h" batchsize: 7 } }
layers { bottom: "x" top: "padded" layer { name: "pad" type: "padding" pad: 2 } }
layers { bottom: "padded" top: "c" layer { name: "c" type: "conv" num_output: 4 kernelsize: 3
         stride: 2 group: 2 biasterm: false weight_filler { type: "gaussian" std: 0.01 }
         blobs_lr: [1, 2] weight_decay: [1, 0] blobs { num: 1 data: [1.5, 2] } } }
layers { bottom: "c" top: "c" layer { type: "relu" } }
layers { bottom: "c" top: "p" layer { type: "pool" pool: AVE kernelsize: 3 stride: 2 pad: 1 } }
layers { bottom: "p" top: "n" layer { type: "lrn" local_size: 3 alpha: 0.0001 beta: 0.5 k: 2 } }
layers { bottom: "n" top: "n" layer { type: "dropout" dropout_ratio: 0.25 } }
layers { bottom: "n" bottom: "p" top: "j" layer { type: "concat" concat_dim: 0 } }
layers { bottom: "j" top: "f" layer { type: "innerproduct" num_output: 2
         bias_filler { value: 1 } } }
layers { bottom: "f" layer { type: "infogain_loss" source: "gains" } }
layers { bottom: "f" layer { type: "hdf5_output" hdf5_output_param { file_name: "out" } } }
layers { bottom: "f" bottom: "label" layer { type: "softmax_loss" } }
"""
V1_NET = """input: "without a shape"
layers { name: "d" type: DATA top: "x" data_param { source: "é" mean_file: "\\310" mirror: true } }
layers { type: WINDOW_DATA window_data_param { crop_size: 3 mean_file: "m" } }
layers { name: "fc" type: INNER_PRODUCT bottom: "x" blobs_lr: [1, 2] weight_decay: 0 param: "w"
         blob_share_mode: PERMISSIVE loss_weight: 2 include { phase: TEST } }
layers { name: "without a type" }
"""
NET_OF_2015 = """input: "x" input_shape { dim: [1, 3] }
layer { name: "d" type: "Data" data_param { scale: 0.25 } }
layer { name: "bn" type: "BatchNorm" param { lr_mult: 1 } param { name: "v" } param { } }
"""
OLD_FILES = {"v0": V0_NET, "v1": V1_NET, "2015": NET_OF_2015}


def run_program(one: Caffe, name: str, *arguments: object) -> None:
    """Run a program. The engine's is called in this process, where an error is a CaffeError."""
    if one is ENGINE:
        module = importlib.import_module(f"{programs.__name__}.{programs.MODULES[name]}")
        getattr(module, name)([str(argument) for argument in arguments])
    else:
        one.run(name, *arguments)


def write_inputs(folder: Path) -> None:
    """Write every file that the cases read."""
    random = np.random.RandomState(0)
    (folder / "sub folder").mkdir()
    channels = {"a.png": 3, "sub folder/b.png": 3, "grey.png": 1, "alpha.png": 4, "c.bmp": 3}
    for name, count in channels.items():
        cv2.imwrite(str(folder / name), random.randint(0, 256, (6, 5, count), np.uint8))
    (folder / "list").write_text(LIST)
    (folder / "gaps").write_text("a.png 1\n\nc.bmp 2")
    (folder / "bare").write_text("a.png\n12.png\n")
    (folder / "12.png").write_bytes((folder / "a.png").read_bytes())
    (folder / "flags").write_text(
        "# Small and grey.\n--resize_height=3\n\n-resize_width=4\n--gray\n"
    )

    (folder / "net").write_text(NET.replace("DIR", str(folder)))
    model = caffe_pb2.NetParameter()
    blobs = [caffe.io.array_to_blobproto(random.randn(*shape)) for shape in [(2, 90), (2,)]]
    model.layer.add(name="fc", blobs=blobs)
    (folder / "weights").write_bytes(model.SerializeToString())

    for name, text in OLD_FILES.items():
        (folder / name).write_text(text, encoding="utf-8")
    old_model = parse(V0_NET, caffe_pb2.NetParameter())
    (folder / "v0.caffemodel").write_bytes(old_model.SerializeToString())
    (folder / "solver").write_text('net: "n" base_lr: 1 gamma: 0.1 solver_type: ADADELTA')

    (folder / "digits").write_bytes(struct.pack(">4I", 2051, 3, 4, 5) + random.bytes(60))
    (folder / "labels").write_bytes(struct.pack(">2I", 2049, 3) + bytes([7, 0, 9]))


def records_in(folder: Path) -> dict[str, Any]:
    """Return the fields of each Datum by its key, read without the engine's own readers."""
    if (folder / "CURRENT").exists():
        with plyvel.DB(str(folder)) as database:
            records = list(database)
    else:
        with lmdb.open(str(folder), readonly=True) as database, database.begin() as transaction:
            records = list(transaction.cursor())
    return {key.decode(errors="backslashreplace"): _fields(value) for key, value in records}


def _fields(record: bytes) -> dict[str, Any]:
    datum = caffe_pb2.Datum.FromString(record)
    fields = {
        field.name: value if field.name == "data" else np.array(value, np.float32)
        for field, value in datum.ListFields()
    }
    if datum.encoded:  # Two releases of a library may compress the same pixels in other ways.
        pixels = cv2.imdecode(np.frombuffer(datum.data, np.uint8), cv2.IMREAD_UNCHANGED)
        fields["data"] = [datum.data[:2], pixels]
    return fields


def run_lines(one: Caffe, lines: list[str], outputs: list[str]) -> dict[str, Any]:
    """Run the command lines, and return the content of those files and databases."""
    with tempfile.TemporaryDirectory() as folder:
        write_inputs(Path(folder))
        for line in lines:
            run_program(one, *(word.replace("DIR", folder) for word in line.split()))
        paths = {name: Path(folder, name) for name in outputs}
        return {
            name: records_in(path) if path.is_dir() else path.read_bytes()
            for name, path in paths.items()
        }


def _converted(flags: str, listed: str = "list") -> list[Any]:
    return [[f"convert_imageset {flags} DIR/ DIR/{listed} DIR/db"], ["db"]]


def _with_mean(flags: str, backend: str) -> list[Any]:
    lines = [
        f"convert_imageset DIR/ DIR/list {flags} -backend {backend} DIR/db",
        f"compute_image_mean --backend={backend} -- DIR/db DIR/mean",
    ]
    return [lines, ["db", "mean"]]


CASES = {
    "pixels and their mean": _with_mean("--check_size=yes --nogray", "lmdb"),
    "PNG files in a LevelDB, and their mean": _with_mean("--encode_type=png", "leveldb"),
    "flags from a file": _converted("--flagfile DIR/flags --shuffle=false"),
    "files as they are": _converted("-encoded"),
    "resized files": _converted("--encoded --resize-height 8 --resize_width=7"),
    "one size alone": _converted("--resize_height=2 --resize_width -1"),
    "blank lines": _converted("", "gaps"),
    "no labels": _converted("", "bare"),
    "features": [
        [
            "convert_imageset -backend=leveldb DIR/ DIR/list DIR/db",
            "extract_features DIR/weights DIR/net fc,x,label DIR/a,DIR/b,DIR/c 2 leveldb CPU",
        ],
        ["a", "b", "c"],
    ],
    **{
        f"net of {name}": [[f"upgrade_net_proto_text DIR/{name} DIR/new"], ["new"]]
        for name in OLD_FILES
    },
    "caffemodel of v0": [["upgrade_net_proto_binary DIR/v0.caffemodel DIR/new"], ["new"]],
    "solver in place": [["upgrade_solver_proto_text DIR/solver DIR/solver"], ["solver"]],
    "MNIST": [["convert_mnist_data DIR/digits DIR/labels DIR/db"], ["db"]],
}
PROGRAMS = CommandSuite("programs", run_lines, CASES)
