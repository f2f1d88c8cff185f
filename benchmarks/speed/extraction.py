"""extract_features from JPEG files: whole commands, with mirror images."""

from __future__ import annotations

from pathlib import Path

from benchmarks.commands import CHECKOUT, ENGINE, STOCK, Model, mobilefacenet, run, tool
from benchmarks.speed.race import Contender, Race, peer

_SAVE_RANDOM_WEIGHTS = "import caffe, sys; caffe.Net(sys.argv[1], caffe.TEST).save(sys.argv[2])"
_FEW = 14


def _race(race: Race, name: str, model: Model, count: int) -> None:
    title = f"{name}, {count:,} JPEGs"
    if not race.wants(title):
        return
    faces = race.lfw_faces(count)
    exported = race.folder / f"{name}.onnx"
    tool("export_onnx", *model.flags, out=exported, force=True)

    def ours(precision: str, bin_folder: Path = ENGINE) -> Contender:
        flags = [*model.flags, "--images", faces, "--precision", precision]
        return lambda out: tool("extract_features", *flags, out=out, bin_folder=bin_folder)

    def theirs(runtime: str) -> Contender:
        return lambda out: peer("extract", runtime, exported, faces, out, 4)

    peers = {"ONNX Runtime": theirs("onnxruntime"), "OpenVINO, bf16": theirs("bf16")}
    if count == _FEW:
        peers["stock"] = ours("float32", STOCK)
    race.run(title, {"float32": ours("float32"), "bf16": ours("bf16")}, peers)


def measure(race: Race) -> None:
    resnet = Model(CHECKOUT / "prototxt/center/deploy.prototxt", race.folder / "random.caffemodel")
    # Another process makes the weights, since children would inherit this one's peak memory.
    run(ENGINE, "python", "-c", _SAVE_RANDOM_WEIGHTS, resnet.deploy, resnet.weights)
    for count in _FEW, 4000:
        _race(race, "MobileFaceNet", mobilefacenet(), count)
    for count in _FEW, 1200:
        _race(race, "Face-ResNet", resnet, count)
