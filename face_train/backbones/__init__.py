"""The nets that turn a face into a feature. Each adds its layers to a NetSpec, given the input,
its shape and the feature's size."""

from face_train.backbones.deepid2 import deepid2
from face_train.backbones.facenet import nn1, nn2, nn4
from face_train.backbones.mobilefacenet import mobilefacenet
from face_train.backbones.resnet import face_resnet
from face_train.backbones.small import small_net

BACKBONES = {
    "resnet": face_resnet,
    "small": small_net,
    "mobilefacenet": mobilefacenet,
    "nn1": nn1,
    "nn2": nn2,
    "nn4": nn4,
    "deepid2": deepid2,
}
