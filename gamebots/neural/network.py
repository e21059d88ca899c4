"""A perceptron with two hidden ReLU layers: its weights, and its forward pass."""

import math
from typing import NamedTuple

import numpy as np

from gamebots.arrays import Floats
from gamebots.compiled import kernel
from gamebots.neural.products import NO_FLOOR, product
from gamebots.neural.vectors import NARROW

CORNER = np.float32(0.025)  # the square of a smooth unit's output at 0


class Shape(NamedTuple):
    inputs: int
    hidden: int  # a multiple of NARROW
    outputs: int
    # Rounds each ReLU's corner, so that slopes with respect to the inputs are continuous, and scales the
    # second hidden layer to a root mean square of 1, so that outputs stay bounded away from the data.
    smooth: bool = False

    @property
    def layers(self) -> list[tuple[int, int]]:
        """Each weight matrix has a row per input, then a row of biases."""
        hidden = self.hidden
        return [(self.inputs + 1, hidden), (hidden + 1, hidden), (hidden + 1, padded(self.outputs))]

    @property
    def size(self) -> int:
        return sum(rows * columns for rows, columns in self.layers)


class Network(NamedTuple):
    """Weights, and views of them as layers."""

    weights: Floats
    first: Floats
    second: Floats
    last: Floats
    smooth: bool

    @classmethod
    def of(cls, shape: Shape, weights: Floats | None = None) -> Network:
        """On a copy of `weights`."""
        flat = aligned(shape.size)
        if weights is not None:
            flat[:] = weights
        ends = np.cumsum([rows * columns for rows, columns in shape.layers])
        first, second, last = map(np.reshape, np.split(flat, ends[:-1]), shape.layers, strict=True)
        return cls(flat, first, second, last, shape.smooth)


class Pass(NamedTuple):
    """A batch on its way through a network. Columns past the shape's outputs are padding."""

    inputs: Floats
    first: Floats
    second: Floats
    gains: Floats
    outputs: Floats

    @classmethod
    def of(cls, shape: Shape, rows: int) -> Pass:
        widths = (shape.inputs, shape.hidden, shape.hidden, padded(shape.outputs))
        inputs, first, second, outputs = (aligned(rows, width) for width in widths)
        return cls(inputs, first, second, aligned(rows), outputs)


def padded(width: int) -> int:
    return -(-width // NARROW) * NARROW


def aligned(*shape: int) -> Floats:
    """Zeros that start on a cache line: a vector that straddles two costs double."""
    size = math.prod(shape)
    block = np.zeros(size + NARROW, np.float32)
    start = -block.ctypes.data // 4 % NARROW
    return block[start : start + size].reshape(shape)


def initial_weights(shape: Shape, rng: np.random.Generator, output_gain: float) -> Floats:
    network = Network.of(shape)
    for layer, gain in ((network.first, 1.0), (network.second, 1.0), (network.last, output_gain)):
        layer[:] = rng.uniform(-gain, gain, layer.shape) / math.sqrt(len(layer) - 1)
    network.last[:, shape.outputs :] = 0
    return network.weights


@kernel
def _layer(out: Floats, inputs: Floats, weights: Floats, floor: np.float32) -> None:
    depth = inputs.shape[1]
    product(out, inputs, depth, np.int64(1), weights, depth, weights[depth], floor)


@kernel
def _hidden_layer(out: Floats, inputs: Floats, weights: Floats, smooth: bool) -> None:
    _layer(out, inputs, weights, NO_FLOOR if smooth else np.float32(0))
    for row in range(len(out) if smooth else 0):
        for i in range(out.shape[1]):
            half = np.float32(0.5) * out[row, i]
            out[row, i] = half + np.sqrt(half * half + CORNER)


@kernel
def forward(network: Network, batch: Pass, rows: int) -> None:
    """From the first `rows` of `batch.inputs` to `batch.outputs`."""
    second = batch.second
    _hidden_layer(batch.first[:rows], batch.inputs, network.first, network.smooth)
    _hidden_layer(second[:rows], batch.first, network.second, network.smooth)
    if network.smooth:
        for row in range(rows):
            square = np.float32(1e-6)
            for i in range(second.shape[1]):
                square += second[row, i] * second[row, i]
            gain = batch.gains[row] = np.sqrt(np.float32(second.shape[1]) / square)
            for i in range(second.shape[1]):
                second[row, i] *= gain
    _layer(batch.outputs[:rows], second, network.last, NO_FLOOR)


@kernel
def squash(value: np.float32) -> np.float32:
    """Into (-1, 1). Shaped like tanh, but cheaper, and its slope never quite dies."""
    return value / np.sqrt(np.float32(1) + value * value)
