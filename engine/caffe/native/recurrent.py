"""Layers that run over sequences. Their first axis is the time step, and their second the stream.

A marker says for each step and stream whether the sequence goes on (1) or starts afresh (0).
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import ClassVar

import torch
import torch.nn.functional as F
from torch import Tensor

from caffe import glog
from caffe.core.storage import Shape
from caffe.errors import CaffeError
from caffe.native.base import AutogradLayer, Gradients, register

# A state has an array of streams x num_output for the hidden values, and in an LSTM for the cells.
State = list[Tensor]


def _require_shape(what: str, found: Shape, expected: Shape) -> None:
    if found != expected:
        raise CaffeError(f"{what} must have the shape {expected}, not {found}")


def _next_cells(cells: Tensor, gates: Tensor, goes_on: Tensor) -> tuple[Tensor, Tensor]:
    """Return an LSTM's cells and hidden values after one step."""
    entry, forget, output, candidate = gates.chunk(4, -1)
    cells = goes_on * forget.sigmoid() * cells + entry.sigmoid() * candidate.tanh()
    return cells, output.sigmoid() * cells.tanh()


@register
class LSTMUnit(AutogradLayer):
    """One step of an LSTM, without its products.

    The bottoms are the cells (1 x streams x size), the inputs of the entry, forget and output
    gates and of the candidate (1 x streams x 4 size), and the markers (1 x streams). The tops are
    the new cells and the hidden values.
    """

    bottom_count = (3, 3)
    top_count = (2, 2)
    label_bottoms = (2,)

    def shapes(self, *shapes: Shape) -> Sequence[Shape]:
        cells, gates, markers = shapes
        if len(cells) != 3 or cells[0] != 1:
            raise CaffeError(f"its cells must be 1 x streams x size, not {cells}")
        _, streams, size = cells
        _require_shape("its gates", gates, (1, streams, 4 * size))
        _require_shape("its markers", markers, (1, streams))
        return [cells, cells]

    def compute(self, cells: Tensor, gates: Tensor, markers: Tensor) -> tuple[Tensor, Tensor]:
        return _next_cells(cells, gates, markers.detach().unsqueeze(-1))


class _Recurrent(AutogradLayer):
    """What RNN and LSTM share.

    The bottoms are x (steps x streams x any), the markers (steps x streams), and optionally a
    static input (streams x any), which counts at every step. The top is steps x streams x
    num_output. A pass starts from the state in which the last one ended. With `expose_hidden` it
    starts from further bottoms instead, and further tops give the last state, each as 1 x streams
    x num_output. As in Caffe, no gradient passes through those.

    The parameters are, in the order of a caffemodel: the weights of x, a bias, the weights of the
    static input if there is one, and the weights of the hidden values.
    """

    bottom_count = (2, 5)
    top_count = (1, 3)
    label_bottoms = (1,)
    gate_count: ClassVar[int]
    state_count: ClassVar[int]

    def advance(self, state: State, gates: Tensor, goes_on: Tensor) -> State:
        """Return the state after one step, given the sum of all the products."""
        raise NotImplementedError

    def output(self, hidden: Tensor, *parameters: Tensor) -> Tensor:
        """Return the top, given every step's hidden values and the subclass's own parameters."""
        return hidden

    def prepare(self, *shapes: Shape) -> None:
        options = self.spec.recurrent_param
        self.size = options.num_output
        if not self.size:
            raise CaffeError("needs a num_output above 0")
        exposed = self.state_count if options.expose_hidden else 0
        if len(shapes) - exposed not in (2, 3) or len(self.spec.top) != 1 + exposed:
            raise CaffeError(
                f"{'with' if exposed else 'without'} expose_hidden it takes {2 + exposed} bottoms, "
                f"or one more for a static input, and gives {1 + exposed} of the tops"
            )
        self._has_static = len(shapes) - exposed == 3
        self._state_slots = range(len(shapes) - exposed, len(shapes))
        self._kept_state: State = []
        self._has_warned = False

        rows = self.gate_count * self.size
        self.add_parameter([rows, math.prod(shapes[0][2:])], options.weight_filler)
        self.add_parameter([rows], options.bias_filler)
        if self._has_static:
            self.add_parameter([rows, math.prod(shapes[2][1:])], options.weight_filler)
        self.add_parameter([rows, self.size], options.weight_filler)

    def shapes(self, *shapes: Shape) -> Sequence[Shape]:
        x = shapes[0]
        width = self.blobs[0].shape[1]
        if len(x) < 2 or math.prod(x[2:]) != width:
            raise CaffeError(f"its first bottom must be steps x streams x {width} values, not {x}")
        steps, streams = x[:2]
        _require_shape("its second bottom, the markers,", shapes[1], (steps, streams))
        if self._has_static:
            rows = (*shapes[2][:1], math.prod(shapes[2][1:]))
            _require_shape("its static input", rows, (streams, self.blobs[2].shape[1]))
        state = (1, streams, self.size)
        for slot in self._state_slots:
            _require_shape(f"its state '{self.spec.bottom[slot]}'", shapes[slot], state)
        return [(steps, streams, self.size), *(state for _ in self._state_slots)]

    def compute(self, *inputs: Tensor) -> list[Tensor]:
        bottoms = inputs[: len(self.spec.bottom)]
        x, markers = bottoms[:2]
        weight, bias, *weights = inputs[len(bottoms) :]

        # What does not depend on the state is computed for all steps at once.
        products = F.linear(x.reshape(*markers.shape, weight.shape[1]), weight, bias)
        if self._has_static:
            products = products + F.linear(bottoms[2].reshape(x.shape[1], -1), weights.pop(0))
        hidden_weight = weights.pop(0)

        state = self._first_state(bottoms)
        hidden = []
        for product, goes_on in zip(products, markers.detach().unsqueeze(-1), strict=True):
            gates = torch.addmm(product, goes_on * state[0], hidden_weight.T)
            state = self.advance(state, gates, goes_on)
            hidden.append(state[0])
        self._kept_state = [part.detach() for part in state]
        if self.spec.recurrent_param.debug_info:
            self._log_steps(hidden)
        top = self.output(torch.stack(hidden), *weights)
        return [top, *self._kept_state] if self._state_slots else [top]

    def _first_state(self, bottoms: Sequence[Tensor]) -> State:
        if self._state_slots:
            return [bottoms[slot].detach()[0] for slot in self._state_slots]
        x = bottoms[0]
        streams = x.shape[1]
        # As in Caffe, the first streams keep their state unless there are now more streams.
        if self._kept_state and len(self._kept_state[0]) >= streams:
            return [part[:streams].to(x.device) for part in self._kept_state]
        return [x.new_zeros(streams, self.size) for _ in range(self.state_count)]

    def _log_steps(self, hidden: list[Tensor]) -> None:
        for step, values in enumerate(hidden, 1):
            size = values.detach().abs().mean()
            glog.info(f"    [Forward] Layer {self.spec.name}, top blob h_{step} data: {size:g}")

    def gradients(self, *top_diffs: Tensor) -> Gradients:
        if not self._has_warned and any(self.needs_gradient[slot] for slot in self._state_slots):
            glog.warning(
                f"As in Caffe, layer '{self.spec.name}' sends no gradient to the state that "
                "expose_hidden gives it, so the layers that make that state learn nothing from it."
            )
            self._has_warned = True
        found = super().gradients(*top_diffs)
        without = (*self.label_bottoms, *self._state_slots)
        return [None if slot in without else gradient for slot, gradient in enumerate(found)]


@register
class LSTM(_Recurrent):
    """A long short-term memory without peepholes. Its state is the hidden values, then the cells.

    The rows of each parameter belong to the entry, forget and output gates and to the candidate.
    """

    gate_count = 4
    state_count = 2

    def advance(self, state: State, gates: Tensor, goes_on: Tensor) -> State:
        cells, hidden = _next_cells(state[1], gates, goes_on)
        return [hidden, cells]


@register
class RNN(_Recurrent):
    """h = tanh(the sum of the products), and the top is tanh(W h + b).

    W and b are the last two parameters.
    """

    gate_count = 1
    state_count = 1

    def prepare(self, *shapes: Shape) -> None:
        super().prepare(*shapes)
        options = self.spec.recurrent_param
        self.add_parameter([self.size, self.size], options.weight_filler)
        self.add_parameter([self.size], options.bias_filler)

    def advance(self, state: State, gates: Tensor, goes_on: Tensor) -> State:
        return [gates.tanh()]

    def output(self, hidden: Tensor, *parameters: Tensor) -> Tensor:
        return F.linear(hidden, *parameters).tanh()
