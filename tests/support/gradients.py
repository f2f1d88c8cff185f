"""One finite-difference check for all of our layers, on either Caffe."""

import numpy as np

from tests.support.pycaffe import net_over, parameters

LOSS_WEIGHT = 2.5  # Not 1, which would hide a backward pass that forgets it.


def our_layer(name, options, bottoms, tops, extra=""):
    ends = [f'bottom: "{b}"' for b in bottoms.split()] + [f'top: "{t}"' for t in tops.split()]
    python = f'python_param {{ module: "caffe_layers" layer: "{name}" param_str: "{options}" }}'
    return f'layer {{ name: "{name}" type: "Python" {" ".join(ends)} {python} {extra} }}\n'


def examine(layers, inputs, step=4e-3):
    """The outputs, parameters and diffs of one pass, and x's gradient by central differences."""
    net = net_over(layers, inputs)

    def objective(x):
        net.blobs["x"].data[...] = x
        outputs = net.forward()
        return sum(net.blob_loss_weights[n] * np.sum(outputs[n], dtype=float) for n in outputs)

    x = inputs["x"]
    numeric = np.zeros(x.shape)
    for index in np.ndindex(x.shape):
        nudge = np.zeros(x.shape)
        nudge[index] = step
        numeric[index] = (objective(x + nudge) - objective(x - nudge)) / (2 * step)

    objective(x)
    net.blobs["x"].diff[...] = 99  # A layer must overwrite this, and add to its parameters' diffs.
    net.backward()
    first_diffs = parameters(net, "diff")
    net.backward()
    return {
        "outputs": {name: net.blobs[name].data.copy() for name in net.outputs},
        "gradient": net.blobs["x"].diff.copy(),
        "numeric gradient": numeric,
        "parameters": parameters(net),
        "parameter diffs": first_diffs,
        "parameter diffs twice": parameters(net, "diff"),
    }
