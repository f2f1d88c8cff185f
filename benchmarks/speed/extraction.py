"""extract_features from JPEG files: whole commands, with mirror images."""

from __future__ import annotations

from pathlib import Path

from benchmarks.commands import CHECKOUT, ENGINE, STOCK, real_data, run, tool
from benchmarks.speed.race import Contender, Race, peer


def _ours(*flags: object, **options: Path) -> Contender:
    return lambda out: tool("extract_features", *flags, "--out", out, **options)


def _theirs(runtime: str, exported: Path, faces: Path) -> Contender:
    return lambda out: peer("extract", runtime, exported, faces, out, 4)


def measure(race: Race) -> None:
    mobile, resnet = (
        real_data() / "models/mobilefacenet",
        CHECKOUT / "prototxt/center/deploy.prototxt",
    )
    random = race.folder / "random.caffemodel"  # Made elsewhere: children inherit our peak memory.
    run(
        ENGINE,
        "python",
        "-c",
        "import caffe, sys; caffe.Net(sys.argv[1], 1).save(sys.argv[2])",
        resnet,
        random,
    )
    for name, deploy, weights, counts in [
        (
            "MobileFaceNet",
            mobile / "deploy.prototxt",
            mobile / "mobilefacenet.caffemodel",
            (14, 4000),
        ),
        ("Face-ResNet", resnet, random, (14, 1200)),
    ]:
        model, exported = ["--model", deploy, "--weights", weights], race.folder / f"{name}.onnx"
        tool("export_onnx", *model, "--out", exported)
        for count in counts:
            flags = [*model, "--images", faces := race.lfw_faces(count)]
            runtimes = {"ONNX Runtime": "onnxruntime", "OpenVINO, bf16": "bf16"}
            peers = {title: _theirs(one, exported, faces) for title, one in runtimes.items()}
            if count < 100:
                peers["stock"] = _ours(*flags, bin_folder=STOCK)
            ours = {one: _ours(*flags, "--precision", one) for one in ("float32", "bf16")}
            race.run(f"{name}, {count:,} JPEGs", ours, peers)
