"""The nets that turn a face into a feature. Each adds its layers to a NetSpec, given the input,
its shape and the feature's size."""

from typing import Any, Callable, Dict

from face_train.backbones.casia import casia_net
from face_train.backbones.deepid2 import deepid2
from face_train.backbones.facenet import nn1, nn2, nn4
from face_train.backbones.imagenet import alexnet, vgg16
from face_train.backbones.keypoint_nets import dropout_net, lenet, one_hidden_layer
from face_train.backbones.mobilefacenet import mobilefacenet
from face_train.backbones.resnet import face_resnet
from face_train.backbones.small import small_net

BACKBONES: Dict[str, Callable[..., Any]] = {
    "resnet": face_resnet,
    "small": small_net,
    "mobilefacenet": mobilefacenet,
    "nn1": nn1,
    "nn2": nn2,
    "nn4": nn4,
    "deepid2": deepid2,
    "casia": casia_net,
    "alexnet": alexnet,
    "vgg16": vgg16,
    "hidden": one_hidden_layer,
    "lenet": lenet,
    "dropout": dropout_net,
}
