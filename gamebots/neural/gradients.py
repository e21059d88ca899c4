"""Backpropagation and Adam."""

from typing import NamedTuple

import numpy as np

from gamebots.arrays import Floats
from gamebots.compiled import kernel
from gamebots.neural.network import CORNER, Network, Pass, Shape, aligned, padded
from gamebots.neural.products import NO_FLOOR, product


class Slopes(NamedTuple):
    """The slope of a loss with respect to each part of a `Pass`. The caller fills `outputs`."""

    outputs: Floats  # without padding
    padded: Floats
    second: Floats
    first: Floats
    turned: Floats  # room for a transposed layer
    zeros: Floats

    @classmethod
    def of(cls, shape: Shape, rows: int) -> Slopes:
        widths = (shape.outputs, padded(shape.outputs), shape.hidden, shape.hidden)
        outputs, wide, second, first = (aligned(rows, width) for width in widths)
        return cls(outputs, wide, second, first, aligned(max(widths), shape.hidden), aligned(max(widths)))


def blank_moments(shape: Shape) -> Floats:
    """Adam's running mean and mean square of the gradient."""
    return np.zeros((2, shape.size), np.float32)


@kernel
def _through(below: Floats, above: Floats, weights: Floats, turned: Floats, zeros: Floats) -> None:
    depth = above.shape[1]
    for i in range(below.shape[1]):
        for k in range(depth):
            turned[k, i] = weights[i, k]
    product(below, above, depth, np.int64(1), turned, depth, zeros, NO_FLOOR)


@kernel
def backward(network: Network, batch: Pass, slopes: Slopes) -> None:
    """Carry `slopes.outputs` back to the hidden layers."""
    second, first = slopes.second, slopes.first
    rows, hidden = second.shape
    _through(second, slopes.outputs, network.last, slopes.turned, slopes.zeros)
    # A smooth unit with output y has the slope y² / (y² + CORNER). With no corner, that is a ReLU's.
    corner = CORNER if network.smooth else np.float32(1e-30)
    active = batch.second
    for row in range(rows):
        along, gain = np.float32(0), np.float32(1)
        if network.smooth:
            for i in range(hidden):
                along += second[row, i] * active[row, i]
            along, gain = along / np.float32(hidden), batch.gains[row]
        for i in range(hidden):
            square = active[row, i] * active[row, i]
            slope = gain * square / (square + corner * gain * gain)
            second[row, i] = (second[row, i] - along * active[row, i]) * slope
    _through(first, second, network.second, slopes.turned, slopes.zeros)
    active = batch.first
    for row in range(rows):
        for i in range(hidden):
            square = active[row, i] * active[row, i]
            first[row, i] *= square / (square + corner)


@kernel
def input_slope(network: Network, slopes: Slopes, row: int, column: int) -> np.float32:
    """After `backward`, the slope with respect to one input."""
    slope = np.float32(0)
    for i in range(slopes.first.shape[1]):
        slope += slopes.first[row, i] * network.first[column, i]
    return slope


@kernel
def _layer_gradient(gradient: Floats, inputs: Floats, above: Floats, zeros: Floats) -> None:
    rows, depth = inputs.shape
    product(gradient[:depth], inputs, np.int64(1), depth, above, rows, zeros, NO_FLOOR)
    for i in range(above.shape[1]):
        gradient[depth, i] = 0
    for row in range(rows):
        for i in range(above.shape[1]):
            gradient[depth, i] += above[row, i]


@kernel
def weight_gradient(gradient: Network, batch: Pass, slopes: Slopes) -> None:
    """After `backward`, the slope with respect to every weight, summed over the batch."""
    for row in range(len(slopes.outputs)):
        for i in range(slopes.outputs.shape[1]):
            slopes.padded[row, i] = slopes.outputs[row, i]
    _layer_gradient(gradient.first, batch.inputs, slopes.first, slopes.zeros)
    _layer_gradient(gradient.second, batch.first, slopes.second, slopes.zeros)
    _layer_gradient(gradient.last, batch.second, slopes.padded, slopes.zeros)


@kernel
def adam(weights: Floats, gradient: Floats, moments: Floats, count: float, rate: float, decay: float) -> None:
    """Descend. `count` numbers this update from 1; `decay` pulls the weights towards 0."""
    step = np.float32(rate * np.sqrt(1 - 0.99**count) / (1 - 0.9**count))
    kept = np.float32(1 - rate * decay)
    # Without `tiny`, a dead unit's moments and weights sink into denormals, which are many times slower.
    tiny = np.float32(1e-18)
    mean, square = moments[0], moments[1]
    for i in range(len(weights)):
        mean[i] = np.float32(0.9) * mean[i] + np.float32(0.1) * gradient[i] + tiny
        square[i] = np.float32(0.99) * square[i] + np.float32(0.01) * gradient[i] * gradient[i] + tiny
        weights[i] = kept * weights[i] - step * mean[i] / np.sqrt(square[i])
