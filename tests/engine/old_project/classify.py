import os
import sys

import cv2
import numpy as np

sys.path.insert(0, os.path.join(os.environ["CAFFE_ROOT"], "python"))
import caffe

blob = caffe.proto.caffe_pb2.BlobProto()
with open("mean.binaryproto", "rb") as file:
    blob.ParseFromString(file.read())
mean = caffe.io.blobproto_to_array(blob)[0]

caffe.set_mode_cpu()
net = caffe.Classifier(
    "models/deploy.prototxt",
    "snapshots/smiles_iter_8.caffemodel",
    image_dims=(12, 12),
    mean=mean.mean(1).mean(1),
    input_scale=0.0078125,
    raw_scale=255,
    channel_swap=(2, 1, 0),
)
faces = [cv2.resize(cv2.imread(path), (12, 12))[:, :, ::-1] / 255.0 for path in sys.argv[1:]]
np.savetxt(sys.stdout, net.predict(faces, oversample=False))
