"""The nets that turn a face into a feature.

Each is a function `(net, x, shape, size)`. It adds its layers to the NetSpec `net`, after the top
`x` of images whose `shape` is (channels, height, width), and returns a feature of `size` values.
"""

from typing import Any, Callable, Dict

from facecaffe.training.backbones.casia import casia_net
from facecaffe.training.backbones.deepid2 import deepid2
from facecaffe.training.backbones.facenet import nn1, nn2, nn4
from facecaffe.training.backbones.imagenet import alexnet, vgg16
from facecaffe.training.backbones.keypoint_nets import dropout_net, lenet, one_hidden_layer
from facecaffe.training.backbones.mobilefacenet import mobilefacenet
from facecaffe.training.backbones.resnet import face_resnet
from facecaffe.training.backbones.small import small_net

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
