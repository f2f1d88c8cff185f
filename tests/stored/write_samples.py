"""Writes a tiny file of every stored format, with the code of one checkout.

    python tests/stored/write_samples.py CHECKOUT NEW_FOLDER

A release that changes a format adds that folder here as an archive. Those here never change.
"""

import os
import subprocess
import sys
from pathlib import Path

CHECKOUT, OUT = (Path(word).resolve() for word in sys.argv[1:])
ENVIRONMENT = {**os.environ, "PYTHONPATH": f"{CHECKOUT}:{CHECKOUT / 'engine'}"}

PHOTOS = """
from pathlib import Path
from data_prep.synthetic import write_faces
from face_io.pixels.images import encode_image, read_image, resize
write_faces(Path("photos"), people=8, images_each=3)
for file in Path("photos").glob("*/*.png"):
    file.write_bytes(encode_image(resize(read_image(file), (28, 24)), lossless=True))
header, *rows = Path("photos/labels.csv").read_text().splitlines()
rows = [row.split(",") for row in rows]
rows = [",".join(row[:5] + [f"{float(cell) / 4:.2f}" for cell in row[5:]]) for row in rows]
Path("photos/labels.csv").write_text("\\n".join([header, *rows]))
"""
# The recipes' nets have a million weights, so this one is written out.
FEATURE = """
layer { name: "pool" type: "Pooling" bottom: "data" top: "pool"
        pooling_param { pool: AVE kernel_size: 4 stride: 4 } }
layer { name: "feature" type: "InnerProduct" bottom: "pool" top: "feature"
        inner_product_param { num_output: 4 weight_filler { type: "xavier" } } }
"""
DATA = """
layer { name: "%s" type: "Python" top: "data" top: "label" include { phase: %s } %s
        python_param { module: "caffe_layers" layer: "FaceData"
                       param_str: "{source: raw, batch_size: 6, workers: 0}" } }
"""
LOSSES = """
layer { name: "scores" type: "InnerProduct" bottom: "feature" top: "scores"
        inner_product_param { num_output: 8 weight_filler { type: "xavier" } } }
layer { name: "loss" type: "SoftmaxWithLoss" bottom: "scores" bottom: "label" top: "loss" }
layer { name: "center" type: "Python" bottom: "feature" bottom: "label" top: "center"
        loss_weight: 0.01
        python_param { module: "caffe_layers" layer: "CenterLoss" param_str: "{classes: 8}" } }
"""
INPUT = """# facecaffe: {"format_version": 1, "mean": [127.5], "scale": 0.0078125, "rgb": false}
layer { name: "data" type: "Input" top: "data"
        input_param { shape { dim: 1 dim: 3 dim: 14 dim: 12 } } }
"""
SOLVER = """net: "tiny/train_val.prototxt" snapshot_prefix: "tiny/snapshot" snapshot: 2 max_iter: 4
base_lr: 0.01 lr_policy: "fixed" momentum: 0.9 random_seed: 0 test_iter: 3 test_interval: 2
"""
COMMANDS = """
align_faces photos aligned --landmarks photos/labels.csv --size 14x12
crop_patches eye photos patches --landmarks photos/labels.csv --list two.txt
jitter_faces aligned jittered --balance 2 --list two.txt
make_list aligned --out all.txt
make_pairs aligned pairs.txt
import_faces megaface aligned --out imported
build_lmdb aligned raw
build_lmdb aligned encoded --encoded --gray
build_h5 aligned faces.h5
build_h5 photos points.h5 --landmarks photos/labels.csv --resize 14x12 --gray
make_prototxt gender --data raw --labels photos/labels.csv --net small --out gender
make_prototxt keypoints --data points.h5 --net small --out keypoints
train --solver tiny/solver.prototxt
extract_features MODEL --images aligned --list all.txt --out features.h5
extract_features MODEL --images aligned --shard 1/2 --out shard1.h5
extract_features MODEL --images aligned --shard 2/2 --out shard2.h5
fit_scorer --features features.h5 --out scorer.h5 --pca 3 --scorer joint-bayesian
megaface_bin features.h5 bins --ending _tiny.bin
lfw_eval --pairs pairs.txt --features features.h5 --pca none --json scores.json
gallery_eval --features features.h5 --gallery two.txt --fitted scorer.h5 --json ranks.json
"""
MODEL = "--model tiny/deploy.prototxt --weights tiny/snapshot_iter_4.caffemodel"


def run(*words):
    subprocess.run([sys.executable, *map(str, words)], cwd=OUT, env=ENVIRONMENT, check=True)


(OUT / "tiny").mkdir(parents=True)
run("-c", PHOTOS)
(OUT / "two.txt").write_text("".join(f"synthetic000{n}/synthetic000{n}_0001.png\n" for n in "01"))
layers = DATA % ("train_data", "TRAIN", "param { lr_mult: 0 }") + DATA % ("val_data", "TEST", "")
(OUT / "tiny/train_val.prototxt").write_text(layers + FEATURE + LOSSES)
(OUT / "tiny/deploy.prototxt").write_text(INPUT + FEATURE)
(OUT / "tiny/solver.prototxt").write_text(SOLVER)
for line in COMMANDS.strip().replace("MODEL", MODEL).splitlines():
    tool, *flags = line.split()
    run(CHECKOUT / "tools" / f"{tool}.py", *flags)
