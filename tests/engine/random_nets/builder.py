"""Draws a net and a solver from a seed. Stock Caffe accepts every one."""

from __future__ import annotations

import math

import numpy as np

from tests.support.pycaffe import input_layer

ROWS = 4
CLASSES = 3
_MOST_VALUES_PER_ROW = 400
_ELEMENTWISE = [
    *[("ReLU", "")] * 3,
    ("ReLU", "relu_param { negative_slope: 0.2 }"),
    ("PReLU", ""),
    ("PReLU", "prelu_param { channel_shared: true }"),
    ("ELU", ""),
    ("Sigmoid", ""),
    ("TanH", ""),
    ("BNLL", ""),
    ("Softmax", ""),
    ("Exp", "exp_param { scale: 0.1 }"),
    ("Power", "power_param { scale: 0.7 shift: 0.2 }"),
    ("Power", "power_param { power: 2 scale: 0.3 shift: 0.1 }"),
    ("Dropout", "dropout_param { dropout_ratio: 0 }"),
    ("Bias", ""),
    ("Scale", ""),
    ("Scale", "scale_param { bias_term: true }"),
    ("BatchNorm", "batch_norm_param { eps: 0.05 }"),
    ("BatchNorm", "batch_norm_param { use_global_stats: true }"),
]
_UPDATES = [
    'type: "SGD" momentum: 0.9',
    'type: "SGD" momentum: 0.9 iter_size: 2',
    'type: "SGD" regularization_type: "L1"',
    'type: "Nesterov" momentum: 0.8',
    # The large deltas keep these from blowing up the rounding errors in a gradient of zero.
    'type: "Adam" momentum: 0.9 delta: 0.1',
    'type: "AdaGrad" delta: 0.1',
    'type: "RMSProp" delta: 0.1',
    'type: "AdaDelta" momentum: 0.9 delta: 0.1',
]


def draw(seed: int) -> tuple[str, str]:
    """Return the texts of a net and of its solver's settings."""
    builder = _Builder(seed)
    net = builder.net()
    update = builder.pick(_UPDATES)
    return net, f'{update} base_lr: 0.003 weight_decay: 0.05 lr_policy: "fixed"'


def _python(name: str) -> str:
    return f'python_param {{ module: "{__package__}.python_layers" layer: "{name}" }}'


class _Builder:
    def __init__(self, seed: int) -> None:
        self.random = np.random.RandomState(seed)
        self.lines: list[str] = []
        self.shapes = {"x": (ROWS, 2, 4, self.pick([3, 4]))}
        self.unread = ["x"]  # Only these may be rewritten in place, and of them not the fixed.
        self.fixed = {"x"}
        self.shared_names: dict[str, str] = {}
        self.is_forced = self.chance(0.4)

    def pick(self, choices):
        return choices[self.random.randint(len(choices))]

    def chance(self, probability: float) -> bool:
        return self.random.rand() < probability

    def net(self) -> str:
        inputs = input_layer(x=self.shapes["x"], label=(ROWS,))
        self.convolution("x")
        steps = [self.elementwise] * 4 + [self.convolution, self.view, self.python] * 2
        steps += [self.product, self.pooling, self.normalization, self.eltwise, self.concat]
        steps += [self.eltwise, self.slice, self.block]
        for _ in range(self.random.randint(3, 10)):
            name = self.unread[-1] if self.chance(0.7) else self.pick(list(self.shapes))
            if math.prod(self.shapes[name][1:]) <= _MOST_VALUES_PER_ROW:
                self.pick(steps)(name)
        first, *others = reversed(self.unread)
        self.loss(first)
        for name in others:
            self.pick([self.loss, self.loss, self.silence, lambda _: None])(name)
        return f"force_backward: {str(self.is_forced).lower()}\n{inputs}{''.join(self.lines)}"

    def add(self, kind, options, bottoms, shapes, in_place=False) -> list[str]:
        """Add a layer with tops of these shapes, and return their names."""
        name = f"{kind.lower()}{len(self.lines)}"
        in_place = in_place and bottoms[0] in self.unread and bottoms[0] not in self.fixed
        tops = bottoms[:1] if in_place else [f"{name}_{slot}" for slot in range(len(shapes))]
        options += self.extras(kind, options, bottoms, tops, in_place)
        wiring = [f'bottom: "{blob}"' for blob in bottoms] + [f'top: "{blob}"' for blob in tops]
        self.lines.append(
            f'layer {{ name: "{name}" type: "{kind}" {" ".join(wiring)} {options} }}\n'
        )
        self.unread = [blob for blob in self.unread if blob not in bottoms] + tops
        self.shapes.update(zip(tops, shapes))
        return tops

    def extras(self, kind, options, bottoms, tops, in_place) -> str:
        """Now and then, deny a bottom its gradient or make a top a loss as well."""
        if "loss_weight" in options or "label" in bottoms or not tops:
            return ""
        if self.chance(0.04) and "x" not in bottoms:
            others = " propagate_down: true" * (len(bottoms) - 1)
            return f" propagate_down: false{others}"
        if self.chance(0.04) and len(tops) == 1 and not in_place:
            self.fixed.update(tops)
            return " loss_weight: 0.1"
        return ""

    def weights(self, shape) -> str:
        """Return a `param` that may be frozen, or shared with earlier weights of that shape."""
        key = str(shape)
        if key not in self.shared_names or self.chance(0.3):
            rates = self.pick(["", "", "lr_mult: 2 decay_mult: 0", "lr_mult: 0"])
            self.shared_names[key] = f'param {{ name: "w{len(self.lines)}" {rates} }}'
        return self.shared_names[key]

    def convolution(self, name):
        shape = self.shapes[name]
        if len(shape) != 4:
            return self.product(name)
        size = self.pick([1, 3])
        outputs = self.pick([2, 2, 4])
        group = 2 if shape[1] % 2 == 0 and self.chance(0.3) else 1
        kind = self.pick(["Convolution"] * 3 + ["Deconvolution"])
        options = (
            f"{self.weights((kind, outputs, shape[1], group, size))} convolution_param {{ "
            f"num_output: {outputs} kernel_size: {size} pad: {size // 2} group: {group} "
            f"bias_term: {self.pick(['true', 'false'])} }}"
        )
        return self.add(kind, options, [name], [(ROWS, outputs, *shape[2:])])

    def product(self, name, outputs=None):
        outputs = outputs or self.pick([3, 4])
        weights = self.weights((outputs, math.prod(self.shapes[name][1:])))
        options = f"{weights} inner_product_param {{ num_output: {outputs} }}"
        return self.add("InnerProduct", options, [name], [(ROWS, outputs)])

    def elementwise(self, name):
        kind, options = self.pick(_ELEMENTWISE)
        self.add(kind, options, [name], [self.shapes[name]], in_place=self.chance(0.6))

    def block(self, name):
        """Add the run of layers that the engine fuses."""
        (top,) = self.convolution(name)
        frozen = self.pick(["", "param { lr_mult: 0 }"])
        for kind, options in [
            ("BatchNorm", "batch_norm_param { eps: 0.05 }"),
            ("Scale", f"{frozen} scale_param {{ bias_term: true }}"),
            ("ReLU", ""),
        ]:
            (top,) = self.add(kind, options, [top], [self.shapes[top]], in_place=True)

    def python(self, name):
        layer = self.pick(["Gain", "Square", "Mirror", "Constant"])
        in_place = layer in ("Gain", "Mirror") and self.chance(0.5)
        self.add("Python", _python(layer), [name], [self.shapes[name]], in_place)

    def view(self, name):
        shape = self.shapes[name]
        count = math.prod(shape[1:])
        channels = 2 if count % 2 == 0 else 1
        fold = f"reshape_param {{ shape {{ dim: [0, {channels}, -1, 1] }} }}"
        kind, options, shapes = self.pick(
            [
                ("Flatten", "", [(ROWS, count)]),
                ("Reshape", fold, [(ROWS, channels, count // channels, 1)]),
                ("Concat", "", [shape]),
                ("Slice", "", [shape]),
                ("Split", "", [shape, shape]),
            ]
        )
        self.add(kind, options, [name], shapes)

    def pooling(self, name):
        shape = self.shapes[name]
        if len(shape) == 4 and min(shape[2:]) > 1:
            options = f"pooling_param {{ pool: {self.pick(['MAX', 'AVE'])} kernel_size: 2 }}"
            self.add("Pooling", options, [name], [(*shape[:2], shape[2] - 1, shape[3] - 1)])

    def normalization(self, name):
        shape = self.shapes[name]
        if len(shape) == 4:
            region = self.pick(["ACROSS_CHANNELS", "WITHIN_CHANNEL"])
            response = ("LRN", f"lrn_param {{ local_size: 3 norm_region: {region} }}")
            kind, options = self.pick([response, ("MVN", "mvn_param { eps: 0.1 }"), ("AbsVal", "")])
            self.add(kind, options, [name], [shape])

    def partner(self, name):
        return self.pick([one for one, shape in self.shapes.items() if shape == self.shapes[name]])

    def eltwise(self, name):
        operation = self.pick(["SUM", "SUM coeff: 1 coeff: -0.5", "PROD", "MAX"])
        options = f"eltwise_param {{ operation: {operation} }}"
        self.add("Eltwise", options, [name, self.partner(name)], [self.shapes[name]])

    def concat(self, name):
        _, channels, *others = self.shapes[name]
        self.add("Concat", "", [name, self.partner(name)], [(ROWS, 2 * channels, *others)])

    def slice(self, name):
        _, channels, *others = self.shapes[name]
        if channels > 1:
            shapes = [(ROWS, 1, *others), (ROWS, channels - 1, *others)]
            self.add("Slice", "slice_param { slice_point: 1 }", [name], shapes)

    def silence(self, name):
        self.add("Silence", "", [name], [])

    def loss(self, name):
        weight = f"loss_weight: {self.pick([1, 1, 0.5, 2])}"
        kind = self.pick(["SoftmaxWithLoss", "HingeLoss", "EuclideanLoss", "ContrastiveLoss", ""])
        if kind == "EuclideanLoss":
            self.add(kind, weight, [name, self.partner(name)], [()])
        elif kind == "ContrastiveLoss":
            pairs = self.add("Python", _python("Pairs"), [name, "label"], [None] * 3)
            self.add(kind, weight, pairs, [()])
        elif kind:
            self.add(kind, weight, [*self.product(name, CLASSES), "label"], [()])
        else:  # Any top can be a loss.
            self.add("Reduction", f"{weight} reduction_param {{ operation: MEAN }}", [name], [()])
