"""One finite-difference check for all of our layers, on either Caffe."""

import numpy as np

from tests.support.pycaffe import net_over, parameters

LOSS_WEIGHT = 2.5  # Not 1, which would hide a backward pass that forgets it.


def our_layer(name, options, bottoms, tops, extra=""):
    ends = [f'bottom: "{b}"' for b in bottoms.split()] + [f'top: "{t}"' for t in tops.split()]
    python = f'python_param {{ module: "caffe_layers" layer: "{name}" param_str: "{options}" }}'
    return f'layer {{ name: "{name}" type: "Python" {" ".join(ends)} {python} {extra} }}\n'


def examine(layers, inputs, step=4e-3):
    """The blobs and diffs of one pass, beside central differences for x and the parameters."""
    net = net_over(layers, inputs)

    def objective():
        outputs = net.forward()
        return sum(net.blob_loss_weights[n] * np.sum(outputs[n], dtype=float) for n in outputs)

    def central_differences(blob):
        start, result = blob.data.copy(), np.zeros(blob.data.shape)
        for index in np.ndindex(start.shape):
            for sign in 1, -1:
                blob.data[index] += sign * step
                result[index] += sign * objective() / (2 * step)
                blob.data[...] = start
        return result

    objective()
    numeric = central_differences(net.blobs["x"])
    numeric_parameters = {
        name: list(map(central_differences, net.params[name])) for name in net.params
    }

    objective()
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
