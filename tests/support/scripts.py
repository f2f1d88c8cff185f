"""Scripts as pycaffe users write them. Each returns what it saw, for either Caffe to compare."""

import os

import h5py
import numpy as np

import caffe
from caffe.proto import caffe_pb2
from tests.support.pycaffe import input_layer, make_net, parameters, randomize_parameters

NET = """force_backward: true
layer { name: "c" type: "Convolution" bottom: "data" top: "c"
        convolution_param { num_output: 2 kernel_size: 3 } }
layer { name: "p" type: "Pooling" bottom: "c" top: "p"
        pooling_param { pool: AVE global_pooling: true } }
layer { name: "prob" type: "Softmax" bottom: "p" top: "prob" }"""


def _net():
    net = make_net(input_layer(data=(4, 3, 8, 6)) + NET, caffe.TEST)
    randomize_parameters(net)
    return net, np.random.RandomState(0)


def _copied(arrays):
    return {name: arrays[name].copy() for name in sorted(arrays)}


def partial_passes(folder):
    net, random = _net()
    seen = [_copied(net.forward(blobs=["c"], data=random.rand(4, 3, 8, 6)))]
    net.blobs["c"].data[:, 0] += 1
    net.params["c"][1].data[...] = 5  # Upstream of `start`, so it has no effect yet.
    seen.append(_copied(net.forward(start="p", end="p")))
    seen.append(_copied(net.forward()))
    seen.append(_copied(net.backward(diffs=["p"], prob=random.rand(4, 2, 1, 1))))
    net.clear_param_diffs()
    net.blobs["c"].diff[...] = random.rand(4, 2, 6, 4)
    net.backward(start="c")
    seen += [net.blobs["data"].diff.copy(), parameters(net, "diff")]
    net.blobs["data"].reshape(1, 3, 9, 9)
    net.reshape()
    blob = net.blobs["c"]
    return [*seen, np.array([blob.num, blob.channels, blob.height, blob.width, blob.count])]


def many_rows(folder):
    net, random = _net()
    data, diffs = random.rand(10, 3, 8, 6), random.rand(10, 2, 1, 1)
    return [
        _copied(net.forward_all(blobs=["c"], data=data)),
        _copied(net.forward_all(data=data[:1])),
    ] + [_copied(part) for part in net.forward_backward_all(data=data[:4], prob=diffs[:4])]


def surgery(folder):
    (net, _), twin = _net(), make_net(input_layer(data=(1, 3, 5, 5)) + NET, caffe.TEST)
    net.save(f"{folder}/a.caffemodel")
    net.save_hdf5(f"{folder}/a.h5")
    seen = []
    for load, name in [(twin.copy_from, "a.caffemodel"), (twin.load_hdf5, "a.h5")]:
        twin.params["c"][0].data[...] = 0
        load(f"{folder}/{name}")
        seen.append(parameters(twin))
    twin.share_with(net)
    net.layers[1].blobs[0].data.flat[3] = 9
    return [*seen, parameters(twin)]


def solver_by_hand(folder):
    with open(f"{folder}/solver", "w") as file:
        file.write(f"""base_lr: 0.1 momentum: 0.9 lr_policy: "fixed" max_iter: 7 test_iter: 1
            test_interval: 100 test_initialization: false snapshot_prefix: "{folder}/s" net_param {{
            layer {{ name: "d" type: "MemoryData" top: "data" top: "label"
                     memory_data_param {{ batch_size: 2 channels: 1 height: 1 width: 3 }} }}
            layer {{ name: "f" type: "InnerProduct" bottom: "data" top: "f"
                     inner_product_param {{ num_output: 2 }} }}
            layer {{ name: "loss" type: "SoftmaxWithLoss" bottom: "f" bottom: "label"
                     top: "loss" }} }}""")
    caffe.set_mode_cpu()
    solver, events = caffe.NesterovSolver(f"{folder}/solver"), []
    data = np.random.RandomState(0).rand(6, 1, 1, 3).astype(np.float32)
    labels = np.float32([0, 1, 1, 0, 0, 1])  # Stock Caffe keeps only a pointer to these.
    for net in [solver.net, solver.test_nets[0]]:
        net.set_input_arrays(data, labels)
    solver.add_callback(lambda: events.append(solver.iter), lambda: events.append(-1))
    solver.step(3)
    solver.snapshot()
    seen = [parameters(solver.net), solver.net.blobs["label"].data.copy()]
    solver.step(3)
    solver.test_nets[0].share_with(solver.net)
    seen.append(solver.test_nets[0].forward()["loss"].copy())
    solver.restore(f"{folder}/s_iter_3.solverstate")
    solver.solve()
    saved = os.path.exists(f"{folder}/s_iter_7.caffemodel")
    return [*seen, parameters(solver.net), np.array([*events, solver.iter, saved])]


def messages(folder):
    io, random = caffe.io, np.random.RandomState(0)
    floats, pixels = random.rand(2, 3, 4), random.randint(0, 255, (3, 2, 2)).astype(np.uint8)
    legacy = caffe_pb2.BlobProto(num=1, channels=2, height=1, width=2, data=[1, 2, 3, 4])
    vector = io.arraylist_to_blobprotovector_str([floats, floats[0]])
    datum = io.array_to_datum(pixels, 7)
    return [
        io.blobproto_to_array(io.array_to_blobproto(floats, 2 * floats), return_diff=True),
        io.blobproto_to_array(legacy),
        io.blobprotovector_str_to_arraylist(vector),
        np.frombuffer(datum.SerializeToString() + vector, np.uint8),
        io.datum_to_array(datum),
        io.datum_to_array(io.array_to_datum(floats)),
    ]


def images(folder):
    io = caffe.io
    image = np.load(f"{folder}/face.npy")
    transformer = io.Transformer({"data": (1, 3, 20, 24)})
    transformer.set_transpose("data", (2, 0, 1))
    transformer.set_channel_swap("data", (2, 0, 1))
    transformer.set_raw_scale("data", 255)
    transformer.set_mean("data", np.array([100, 110, 120]))
    transformer.set_input_scale("data", 0.01)
    blob = transformer.preprocess("data", image)
    resized = [io.resize_image(x, (130, 70)) for x in (image + 1, np.dstack([image, image]))]
    return [
        *resized,
        blob,
        transformer.deprocess("data", blob),
        io.oversample([image], (51, 40)),
    ]


def classifier(folder):
    _net()[0].save(f"{folder}/a.caffemodel")
    with open(f"{folder}/deploy", "w") as file:
        file.write(input_layer(data=(4, 3, 8, 6)) + NET)
    options = {"mean": np.array([1, 2, 0.5]), "raw_scale": 4, "channel_swap": (2, 1, 0)}
    net = caffe.Classifier(
        f"{folder}/deploy", f"{folder}/a.caffemodel", image_dims=(13, 10), **options
    )
    image = np.load(f"{folder}/face.npy")
    centres = net.predict([image, image[::-1]], oversample=False)
    if hasattr(caffe, "CaffeError"):
        return [centres, net.predict([image])[0]]
    # Stock's own averaging fails on Python 3, so its parts are put together here.
    crops = caffe.io.oversample([caffe.io.resize_image(image, (13, 10))], (8, 6))
    batch = np.array([net.transformer.preprocess("data", crop) for crop in crops])
    return [centres, net.forward_all(data=batch)["prob"].mean(0).ravel()]


SCRIPTS = [partial_passes, many_rows, surgery, solver_by_hand, messages, images, classifier]


def run_data_layer(layers, phase):
    """Five batches of every output, and what an HDF5Output has written after the first."""
    net, seen = make_net(layers, phase), []
    if net.layers[0].type == "MemoryData":
        data = np.arange(24, dtype=np.float32).reshape(6, 1, 2, 2)
        net.set_input_arrays(data, data[:, 0, 0, 0].copy())
    if net.layers[len(net.layers) - 1].type == "HDF5Output":
        net.forward()
        del net
        with h5py.File(layers.split('file_name: "')[1].split('"')[0], "r") as file:
            return [file[name][()] for name in ("data", "label")]
    for _ in range(5):
        seen.append(_copied(net.forward()))
    return seen


def run_model(deploy, weights):
    net, random = caffe.Net(deploy, weights, caffe.TEST), np.random.RandomState(0)
    inputs = {name: random.uniform(-1, 1, net.blobs[name].data.shape) for name in net.inputs}
    net.forward(**inputs)
    return {name: blob.data.copy() for name, blob in net.blobs.items()}
