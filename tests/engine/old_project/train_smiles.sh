#!/usr/bin/env sh
# Fine-tunes the net, and stores the features of the validation faces.
set -e
TOOLS="$CAFFE_ROOT/build/tools"
export PYTHONPATH="$CAFFE_ROOT/python:layers:$PYTHONPATH"
mkdir -p logs snapshots

"$TOOLS/upgrade_net_proto_text" models/deploy_2014.prototxt models/deploy.prototxt

GLOG_log_dir=logs "$TOOLS/caffe" train \
    --solver=models/solver.prototxt --weights data/pretrained.caffemodel 2>&1 | tee train.log

"$TOOLS/extract_features.bin" snapshots/smiles_iter_8.caffemodel models/train_val.prototxt \
    fc1 features 2 lmdb
