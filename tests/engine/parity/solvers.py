"""Twenty steps of each solver type and learning-rate policy, and of a net in the V1 format."""

from __future__ import annotations

import tempfile
from pathlib import Path
from typing import Any

from tests.engine.parity.suite import Suite
from tests.support import pycaffe

# The inputs stay the same within a step, so it takes the BatchNorm to count iter_size's passes.
NET = (
    pycaffe.input_layer(x=(4, 5), label=(4,))
    + """
layer { name: "a" type: "InnerProduct" bottom: "x" top: "a" inner_product_param { num_output: 5 }
        param { name: "w" } param { lr_mult: 2 decay_mult: 0 } }
layer { name: "elu" type: "ELU" bottom: "a" top: "a" }
layer { name: "b" type: "InnerProduct" bottom: "a" top: "b" inner_product_param { num_output: 5 }
        param { name: "w" decay_mult: 3 } param { lr_mult: 0 } }
layer { name: "side" type: "InnerProduct" bottom: "b" top: "side" propagate_down: false
        inner_product_param { num_output: 3 } }
layer { name: "side_loss" type: "SoftmaxWithLoss" bottom: "side" bottom: "label" loss_weight: 0.5 }
layer { name: "loss" type: "SoftmaxWithLoss" bottom: "b" bottom: "label" top: "loss" }
layer { name: "counter" type: "BatchNorm" bottom: "x" top: "counter" }
"""
)
FIXED = 'lr_policy: "fixed" momentum: 0.9'
SETTINGS = {
    "fixed": FIXED,
    "step": 'lr_policy: "step" gamma: 0.5 stepsize: 6',
    "multistep": 'lr_policy: "multistep" gamma: 0.3 stepvalue: [4, 4, 11]',
    "exp": 'lr_policy: "exp" gamma: 0.9',
    "inv": 'lr_policy: "inv" gamma: 0.2 power: 0.75',
    "poly": 'lr_policy: "poly" power: 2',
    "sigmoid": 'lr_policy: "sigmoid" gamma: -0.4 stepsize: 10',
    "iter_size": f"{FIXED} iter_size: 3",
    "clipping": f"{FIXED} iter_size: 2 clip_gradients: 4",
    "L1": f'{FIXED} regularization_type: "L1"',
    "Nesterov": f'{FIXED} type: "Nesterov"',
    "AdaGrad": 'lr_policy: "fixed" type: "AdaGrad" delta: 0.01',
    "RMSProp": 'lr_policy: "fixed" type: "RMSProp" rms_decay: 0.9',
    "AdaDelta": f'{FIXED} type: "AdaDelta" delta: 0.01',
    "Adam": f'{FIXED} type: "Adam" momentum2: 0.95 iter_size: 2',
    "solver_type": f"{FIXED} solver_type: ADAM",
}
V1_NET = """input: "x" input_dim: [4, 5, 1, 1] input: "label" input_dim: [4, 1, 1, 1]
layers { name: "a" type: INNER_PRODUCT bottom: "x" top: "a" param: "w" blobs_lr: [1, 2]
         weight_decay: [2, 0] inner_product_param { num_output: 5 } }
layers { name: "tanh" type: TANH bottom: "a" top: "a" }
layers { name: "b" type: INNER_PRODUCT bottom: "a" top: "b" param: "w" blob_share_mode: PERMISSIVE
         inner_product_param { num_output: 5 } }
layers { name: "skipped" type: RELU bottom: "b" top: "b" include { phase: TEST } }
layers { name: "loss" type: SOFTMAX_LOSS bottom: "b" bottom: "label" loss_weight: 2 }"""


def solver_text(settings: str) -> str:
    """Return a solver file for NET, with these settings added."""
    return f"net_param {{ {NET} }} base_lr: 0.02 weight_decay: 0.01 max_iter: 25 {settings}"


def train(solver: str, net: str | None = None, steps: int = 20) -> dict[str, Any]:
    """Train from the text of a solver and, unless that holds its net, the text of a net."""
    with tempfile.TemporaryDirectory() as folder:
        if net is not None:
            Path(folder, "net").write_text(net)
            solver += f' net: "{folder}/net"'
        Path(folder, "solver").write_text(solver)
        return pycaffe.train(f"{folder}/solver", steps)


CASES = {name: [solver_text(settings)] for name, settings in SETTINGS.items()}
CASES["V1 net"] = ['base_lr: 0.1 weight_decay: 0.1 lr_policy: "fixed"', V1_NET]
SOLVERS = Suite("solvers", train, CASES)
