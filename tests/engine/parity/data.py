"""Five batches from each kind of data layer. In a layer's text, DIR is the folder of its data."""

from __future__ import annotations

import tempfile
from pathlib import Path
from typing import Any

import cv2
import h5py
import lmdb
import numpy as np

import caffe
from caffe.proto import caffe_pb2
from tests.engine.layer_cases import layer
from tests.engine.parity.suite import Suite
from tests.support import scripts

RECORDS = 7


def data(source: str, transform: str = "") -> str:
    """Return a Data layer that reads the LMDB of that name."""
    options = f'data_param {{ source: "DIR/{source}" backend: LMDB batch_size: 4 }}'
    return layer("Data", f"transform_param {{ {transform} }} {options}", "", "data label")


def listed(options: str, transform: str = "") -> str:
    """Return an ImageData layer."""
    options = (
        f'image_data_param {{ source: "DIR/list" root_folder: "DIR/" batch_size: 4 {options} }}'
    )
    return layer("ImageData", f"transform_param {{ {transform} }} {options}", "", "data label")


def h5(options: str = "") -> str:
    """Return an HDF5Data layer."""
    return layer(
        "HDF5Data",
        f'hdf5_data_param {{ source: "DIR/h5s" batch_size: 4 {options} }}',
        "",
        "data label",
    )


DATA_CASES = {
    "raw": data("raw"),
    "mean file and crop": data(
        "raw", 'mean_file: "DIR/raw/mean.binaryproto" crop_size: 5 scale: 0.1'
    ),
    "mean values": data("raw", "mean_value: [1, 2, 3]"),
    "no labels": data("raw", "mean_value: 9").replace('top: "label"', ""),
    "encoded": data("encoded"),
    "forced grey": data("encoded", "force_gray: true"),
    "grey JPEG": data("jpeg"),
    "forced colour": data("jpeg", "force_color: true"),
    "list": listed("", "crop_size: 31"),
    "resized list": listed("new_height: 20 new_width: 30 is_color: false"),
    "h5": h5(),
    "h5 output": h5()
    + layer("HDF5Output", 'hdf5_output_param { file_name: "DIR/out.h5" }', "data label", ""),
    "memory": layer(
        "MemoryData",
        "memory_data_param { batch_size: 2 channels: 1 height: 2 width: 2 }",
        "",
        "data label",
    ),
    "gains": h5()
    + layer("InnerProduct", "inner_product_param { num_output: 7 }", "data")
    + layer("InfogainLoss", 'infogain_loss_param { source: "DIR/gains" }', "y label", "loss"),
}


def write_sources(folder: Path) -> None:
    """Write every data set that the cases read. Each has seven records, labelled 0 to 6."""
    random = np.random.RandomState(0)
    _write_image_list(folder, random)
    _write_lmdbs(folder, random)
    _write_h5_files(folder)
    _write_blob(folder / "gains", random.rand(1, 1, RECORDS, RECORDS))


def _write_image_list(folder: Path, random: np.random.RandomState) -> None:
    lines = []
    for label in range(RECORDS):
        cv2.imwrite(str(folder / f"{label}.png"), random.randint(0, 256, (36, 33, 3), np.uint8))
        lines.append(f"{label}.png {label}\n")
    (folder / "list").write_text("".join(lines))


def _write_lmdbs(folder: Path, random: np.random.RandomState) -> None:
    images = random.randint(0, 256, (RECORDS, 3, 8, 9), np.uint8)
    _write_lmdb(folder / "raw", [caffe.io.array_to_datum(image) for image in images])
    _write_blob(folder / "raw/mean.binaryproto", images.mean(0, keepdims=True))
    _write_lmdb(folder / "encoded", [_encoded(".png", x.transpose(1, 2, 0)) for x in images])
    # Only an image of one flat grey is sure to come out the same from every JPEG library.
    greys = [np.full((8, 9), 30 * label + 20, np.uint8) for label in range(RECORDS)]
    _write_lmdb(folder / "jpeg", [_encoded(".jpg", grey) for grey in greys])


def _encoded(ending: str, image: np.ndarray) -> caffe_pb2.Datum:
    _, content = cv2.imencode(ending, image)
    return caffe_pb2.Datum(data=content.tobytes(), encoded=True)


def _write_lmdb(path: Path, datums: list[caffe_pb2.Datum]) -> None:
    with lmdb.open(str(path), sync=False) as database, database.begin(write=True) as transaction:
        for label, datum in enumerate(datums):
            datum.label = label
            transaction.put(f"{label:08}".encode(), datum.SerializeToString())


def _write_h5_files(folder: Path) -> None:
    for name, labels in [("a", np.arange(5)), ("b", np.arange(5, RECORDS))]:
        with h5py.File(folder / name, "w") as file:
            file["data"] = labels[:, None, None] + np.eye(2)
            file["label"] = labels
    (folder / "h5s").write_text(f"{folder}/a\n{folder}/b\n")


def _write_blob(path: Path, values: np.ndarray) -> None:
    path.write_bytes(caffe.io.array_to_blobproto(values).SerializeToString())


def read_batches(layers: str) -> Any:
    """Run the layers in a folder of their own, where no other run has left its output."""
    with tempfile.TemporaryDirectory() as folder:
        write_sources(Path(folder))
        return scripts.run_data_layer(layers.replace("DIR", folder), caffe.TEST)


DATA = Suite("data", read_batches, {name: [layers] for name, layers in DATA_CASES.items()})
