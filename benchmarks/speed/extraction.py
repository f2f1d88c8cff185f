"""extract_features from JPEG files: whole commands, with mirror images and a warm cache."""

from __future__ import annotations

from pathlib import Path

from benchmarks.commands import CHECKOUT, ENGINE, STOCK, Finished, Model, mobilefacenet, run, tool
from benchmarks.speed.race import Contender, Race, peer
from facecaffe.recognition.runtimes.on_openvino import precision_in_use

# A model's own fillers may give features so small that they are all rounding, or none at all.
_SAVE_RANDOM_WEIGHTS = """
import sys, caffe, numpy
net = caffe.Net(sys.argv[1], caffe.TEST)
random = numpy.random.default_rng(0)
for name, (weights, *others) in net.params.items():
    if net.layer_dict[name].type in ("Convolution", "InnerProduct"):
        weights.data[...] = random.normal(0, weights.data[0].size ** -0.5, weights.data.shape)
    elif net.layer_dict[name].type == "BatchNorm":
        others[0].data[...] = others[1].data[...] = 1
net.save(sys.argv[2])
"""
_FEW = 14
_CALIBRATION_FACES = 320
_PEERS_BATCH = 4  # With the mirror images, this is the peers' fastest.


def _race(race: Race, name: str, model: Model, count: int) -> None:
    title = f"{name}, {count:,} JPEGs"
    if not race.wants(title):
        return
    faces = race.lfw_faces(count)
    exported = race.folder / f"{name}.onnx"
    tool("export_onnx", *model.flags, out=exported, force=True)

    def ours(*flags: object, bin_folder: Path = ENGINE) -> Contender:
        def extract(out: Path, images: Path = faces) -> Finished:
            options = {"images": images, "out": out, "force": True}
            return tool("extract_features", *model.flags, *flags, bin_folder=bin_folder, **options)

        extract(race.folder / "warming.h5", race.lfw_faces(_FEW))  # This fills the cache.
        return extract

    def theirs(runtime: str) -> Contender:
        return lambda out: peer("extract", runtime, exported, faces, out, _PEERS_BATCH)

    peers = {"OpenVINO, float32": theirs("f32")}
    contenders = {
        "float32": ours(),
        "int8": ours("--precision", "int8", "--calibration", race.lfw_faces(_CALIBRATION_FACES)),
    }
    if precision_in_use("bf16") == "bf16":  # Or both sides would only repeat their float32.
        peers["OpenVINO, bf16"] = theirs("bf16")
        contenders["bf16"] = ours("--precision", "bf16")
    if count == _FEW:  # On the large jobs these are far behind, and would take minutes.
        peers["ONNX Runtime"] = theirs("onnxruntime")
        peers["stock"] = ours(bin_folder=STOCK)
        contenders["float32 on pycaffe"] = ours("--runtime", "pycaffe")
    race.run(title, contenders, peers)


def _with_random_weights(race: Race, recipe: str) -> Model:
    model = Model(
        CHECKOUT / f"prototxt/{recipe}/deploy.prototxt", race.folder / f"{recipe}.caffemodel"
    )
    # Another process makes the weights, since children would inherit this one's peak memory.
    run(ENGINE, "python", "-c", _SAVE_RANDOM_WEIGHTS, model.deploy, model.weights)
    return model


def measure(race: Race) -> None:
    jobs = [
        ("MobileFaceNet", mobilefacenet(), 4000),
        ("Face-ResNet", _with_random_weights(race, "center"), 1200),
        ("FaceNet's NN2", _with_random_weights(race, "facenet"), 800),  # Nothing was tuned on this.
    ]
    for name, model, many in jobs:
        for count in _FEW, many:
            _race(race, name, model, count)
