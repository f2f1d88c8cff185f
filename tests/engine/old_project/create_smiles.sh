#!/usr/bin/env sh
# Makes the two databases and the mean image.
set -e
TOOLS="$CAFFE_ROOT/build/tools"
SIZE=12

rm -rf train_lmdb val_leveldb

GLOG_logtostderr=1 "$TOOLS/convert_imageset" \
    --resize_height=$SIZE --resize_width=$SIZE --check_size \
    data/images/ data/train.txt train_lmdb

GLOG_logtostderr=1 "$TOOLS/convert_imageset.bin" \
    -resize_height $SIZE -resize_width $SIZE -noshuffle \
    data/images/ data/val.txt val_leveldb -backend leveldb

"$TOOLS/compute_image_mean" train_lmdb mean.binaryproto
