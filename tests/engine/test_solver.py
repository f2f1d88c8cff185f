import pytest

import caffe
from tests.support import pycaffe
from tests.support.checks import assert_close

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


def write_solver(path, settings):
    common = "base_lr: 0.02 weight_decay: 0.01 max_iter: 25"
    path.write_text(f"net_param {{ {NET} }} {common} {settings}")
    return str(path)


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("solvers")
    return {name: (write_solver(folder / name, text), 20) for name, text in SETTINGS.items()}


@pytest.fixture(scope="module")
def on_stock(stock, runs):
    return stock.call(pycaffe.each, pycaffe.train, runs)


@pytest.mark.parametrize("name", SETTINGS)
def test_twenty_steps_match_stock(name, runs, on_stock):
    assert_close(pycaffe.train(*runs[name]), on_stock[name])


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ('lr_policy: "cosine"', "lr_policy is 'cosine'; use one of fixed"),
        ('lr_policy: "step"', "needs a stepsize"),
        (f'{FIXED} type: "Lion"', "type is 'Lion'"),
        (f'{FIXED} type: "AdaGrad"', "AdaGrad has no momentum"),
        (f"{FIXED} test_iter: 1", "needs a test_interval"),
        (f'{FIXED} net: "other"', "set exactly one of net"),
    ],
)
def test_a_bad_solver_is_refused(tmp_path, settings, message):
    with pytest.raises(caffe.CaffeError, match=f"solver: .*{message}"):
        caffe.get_solver(write_solver(tmp_path / "solver", settings)).step(1)


def test_a_tiny_rate_keeps_its_size(tmp_path):
    def update(rate):
        path = write_solver(tmp_path / "solver", FIXED)
        (tmp_path / "solver").write_text((tmp_path / "solver").read_text().replace("0.02", rate))
        return pycaffe.train(path, 1)["diff"]["a"][0]

    assert_close(update("1e-9") * 1e9, update("1"), 1e-5)
