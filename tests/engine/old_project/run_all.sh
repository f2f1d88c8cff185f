#!/usr/bin/env sh
# Smile detection, as projects were laid out in 2016. It expects data/ and CAFFE_ROOT.
set -e
sh create_smiles.sh
sh train_smiles.sh
python classify.py data/images/0.png data/images/1.png > predictions.txt
