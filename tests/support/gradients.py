"""One finite-difference check for all of our layers, on either Caffe."""

import numpy as np

from tests.support.pycaffe import net_over, parameters

LOSS_WEIGHT = 2.5  # Not 1, which would hide a backward pass that forgets it.


def our_layer(name, options, bottoms, tops, extra=""):
    """The prototxt of one of our layers. `bottoms` and `tops` are names with spaces between."""
    fields = [f'name: "{name}"', 'type: "Python"']
    fields += [f'bottom: "{blob}"' for blob in bottoms.split()]
    fields += [f'top: "{blob}"' for blob in tops.split()]
    python = f'module: "caffe_layers" layer: "{name}" param_str: "{options}"'
    return f"layer {{ {' '.join(fields)} python_param {{ {python} }} {extra} }}\n"


def _objective(net):
    """Run the net forward, and return the sum of its outputs under their loss weights."""
    total = 0
    for name, values in net.forward().items():
        total += net.blob_loss_weights[name] * np.sum(values, dtype=float)
    return total


def _central_differences(net, blob, step):
    start = blob.data.copy()
    gradient = np.zeros(start.shape)
    for index in np.ndindex(start.shape):
        for sign in 1, -1:
            blob.data[index] += sign * step
            gradient[index] += sign * _objective(net) / (2 * step)
            blob.data[...] = start
    return gradient


def examine(layers, inputs, step=4e-3):
    """The blobs and diffs of one pass, beside central differences for x and the parameters."""
    net = net_over(layers, inputs)
    net.forward()  # Some layers change their parameters in the first pass.
    numeric = _central_differences(net, net.blobs["x"], step)
    numeric_parameters = {}
    for name, blobs in net.params.items():
        numeric_parameters[name] = [_central_differences(net, blob, step) for blob in blobs]

    net.forward()
    net.blobs["x"].diff[...] = 99  # A layer must overwrite this, and add to its parameters' diffs.
    net.backward()
    first_diffs = parameters(net, "diff")
    net.backward()
    return {
        "outputs": {name: net.blobs[name].data.copy() for name in net.outputs},
        "blobs": {name: blob.data.copy() for name, blob in net.blobs.items()},
        "numeric parameter gradients": numeric_parameters,
        "gradient": net.blobs["x"].diff.copy(),
        "numeric gradient": numeric,
        "parameters": parameters(net),
        "parameter diffs": first_diffs,
        "parameter diffs twice": parameters(net, "diff"),
    }
