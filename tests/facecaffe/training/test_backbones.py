import json
import re
import shutil

import numpy as np
import pytest

import facecaffe
from face_io.errors import InputError
from tests.support.caffes import CHECKOUT

# FaceNet's Table 2, in full digits: each row's parameters and FLOPs.
NN2 = {
    "conv1": (9_472, 118_816_768),
    "inception2": (114_944, 360_464_384),
    "inception3a": (163_696, 128_337_664),
    "inception3b": (227_776, 178_576_384),
    "inception3c": (397_792, 108_166_912),
    "inception4a": (545_536, 106_925_056),
    "inception4b": (595_216, 116_662_336),
    "inception4c": (654_112, 128_205_952),
    "inception4d": (722_224, 141_555_904),
    "inception4e": (717_408, 56_259_840),
    "inception5a": (1_588_464, 77_834_736),
    "inception5b": (1_588_464, 77_834_736),
    "fc": (131_200, 131_200),
}
# Its Table 1: millions of FLOPs.
NN1 = {"conv1": 115, "conv2a": 13, "conv2": 335, "conv3a": 29, "conv3": 521, "conv4a": 29}
NN1 |= {"conv4": 173, "conv5a": 13, "conv5": 116, "conv6a": 13, "conv6": 116}
NN1 |= {"fc1": 103, "fc2": 34, "fc7128": 1}


def resized(faces, folder, size):
    facecaffe.build_lmdb(faces, folder / "db", resize=size)
    return folder / "db"


def summary(engine, deploy, folder):
    """The total of parameters, and the parameters and FLOPs of each module."""
    engine.tool("net_summary", deploy, "--json", folder / "summary.json")
    written, modules = json.loads((folder / "summary.json").read_text()), {}
    for row in (row for row in written["layers"] if row["params"]):
        params, flops = modules.get(name := row["name"].partition("/")[0], (0, 0))
        modules[name] = params + row["params"], flops + row["flops"]
    return written["params"], modules


def test_nn2_is_as_published(engine, tmp_path):
    deploy = CHECKOUT / "prototxt/facenet/deploy.prototxt"
    assert summary(engine, deploy, tmp_path) == (7_456_304, NN2)


def test_nn1_is_as_published(engine, faces, tmp_path):
    facecaffe.make_prototxt(
        "triplet", data=resized(faces, tmp_path, (220, 220)), out=tmp_path, net="nn1"
    )
    params, modules = summary(engine, tmp_path / "deploy.prototxt", tmp_path)
    assert params == 140_025_664
    assert {name: round(flops / 1e6) for name, (_, flops) in modules.items()} == NN1


def test_deepid2s_layers_have_the_published_banks(engine, tmp_path):
    _, modules = summary(engine, CHECKOUT / "prototxt/deepid2/deploy.prototxt", tmp_path)
    assert modules["conv3"][0] == 2 * 2 * 60 * (40 * 3 * 3 + 1)
    assert modules["conv4"][0] == 4 * 3 * 80 * (60 * 2 * 2 + 1)
    assert modules["deepid2"][0] == 160 * (60 * 5 * 4 + 80 * 4 * 3 + 1)


@pytest.mark.parametrize(
    ("net", "recipe", "options"),
    [
        ("nn1", "center", {}),
        ("nn2", "triplet", {"batch_size": 9}),
        ("nn4", "normface", {"center_weight": 0.01}),
        ("mobilefacenet", "arcface", {"sample_rate": 0.5}),
        ("deepid2", "sphereface", {"sample_rate": 0.5}),
        ("small", "deepid2", {"verification": "cosine"}),
    ],
)
def test_any_loss_trains_any_backbone(any_caffe, faces, tmp_path, net, recipe, options):
    data = resized(faces, tmp_path, (64, 64))
    options = {"batch_size": 4, "max_iter": 2, "val": data, "allow_overlap": True, **options}
    facecaffe.make_prototxt(recipe, data=data, out=tmp_path, net=net, **options)
    log = any_caffe.run("caffe", "train", "-solver", tmp_path / "solver.prototxt").stderr
    losses = np.float32(re.findall(r"Iteration \d.*loss = (\S+)", log))
    assert len(losses) == 3
    assert np.isfinite(losses).all()
    assert losses.any()
    shutil.rmtree(tmp_path)


def test_inception_nets_name_a_size_that_works(small_lmdbs, tmp_path):
    with pytest.raises(InputError, match=r"not 56x48.*resize=\(64, 64\)"):
        facecaffe.make_prototxt("triplet", data=small_lmdbs[0], out=tmp_path, net="nn4")
