"""Every slope against finite differences of a plain float64 model."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gamebots import Spaces, chance
from gamebots.learners.auto import actor, critic, gauges
from gamebots.neural.gradients import Slopes, adam, backward, input_slope, weight_gradient
from gamebots.neural.network import CORNER, Network, Pass, Shape, forward, initial_weights
from gamebots.neural.products import product

ROWS = 5


def model(shape, weights, inputs):
    ends = np.cumsum([rows * columns for rows, columns in shape.layers])
    first, second, last = map(np.reshape, np.split(weights, ends[:-1]), shape.layers, strict=True)
    for layer in (first, second):
        inputs = inputs @ layer[:-1] + layer[-1]
        inputs = inputs / 2 + np.sqrt(inputs**2 / 4 + CORNER * shape.smooth)
    if shape.smooth:
        inputs = inputs / np.sqrt(np.mean(inputs**2, axis=1, keepdims=True))
    return (inputs @ last[:-1] + last[-1])[:, : shape.outputs]


def differences(loss, at):
    at = at.astype(float)
    nudges = 1e-6 * np.eye(at.size).reshape(-1, *at.shape)
    return np.reshape([(loss(at + nudge) - loss(at - nudge)) / 2e-6 for nudge in nudges], at.shape)


def parts(shape, rng):
    network, batch = Network.of(shape, initial_weights(shape, rng, 1.0)), Pass.of(shape, ROWS)
    batch.inputs[:] = rng.normal(size=batch.inputs.shape)
    return network, batch, Slopes.of(shape, ROWS)


@given(st.integers(1, 9), st.integers(1, 20), st.sampled_from([16, 48, 64, 80, 128]), st.booleans())
def test_the_product_matches_numpy(rows, depth, width, turned):
    rng = np.random.default_rng(rows)
    left, right, start = (
        rng.random(shape, np.float32) - 0.5 for shape in ((rows, depth), (depth, width), width)
    )
    out = np.zeros((rows, width), np.float32)
    stored, strides = (left.T.copy(), (1, rows)) if turned else (left, (depth, 1))
    product(out, stored, *strides, right, depth, start, np.float32(0))
    np.testing.assert_allclose(out, np.maximum(left @ right + start, 0), atol=1e-5)


@pytest.mark.parametrize("smooth", [False, True])
def test_weight_and_input_slopes(smooth):
    shape, rng = Shape(3, 16, 2, smooth), np.random.default_rng(0)
    network, batch, slopes = parts(shape, rng)
    slopes.outputs[:] = pull = rng.normal(size=slopes.outputs.shape)
    gradient, weights = Network.of(shape), network.weights.astype(float)
    forward(network, batch, ROWS)
    backward(network, batch, slopes)
    weight_gradient(gradient, batch, slopes)

    np.testing.assert_allclose(batch.outputs[:, :2], model(shape, weights, batch.inputs), atol=1e-5)
    expected = differences(lambda w: (pull * model(shape, w, batch.inputs)).sum(), weights)
    np.testing.assert_allclose(gradient.weights, expected, atol=1e-4)
    found = [[input_slope(network, slopes, row, i) for i in range(3)] for row in range(ROWS)]
    expected = differences(lambda x: (pull * model(shape, weights, x)).sum(), batch.inputs)
    np.testing.assert_allclose(found, expected, atol=1e-4)


def test_the_actors_slopes():
    spaces, rng = Spaces(size=3, low=(-1.0, -1.0), high=(1.0, 1.0), choices=(3,)), np.random.default_rng(1)
    shape = critic.critic_shape(spaces, 16)
    judge, judging, judged = parts(shape, rng)
    network, acting, slopes = parts(Shape(3, 16, 5), rng)
    records = np.tile(np.float32([1, 0, 1, 1, 1, 1]), (ROWS, 1))  # a mask, then the next mask
    figures = np.zeros(gauges.COUNT)
    figures[[gauges.SLOPE_SQUARE, gauges.OPTION_GAP]] = 1
    actor.try_actor(network, acting, judge, judging, 0.0, chance.stream(0))
    outputs = acting.outputs[:, :5].copy()
    favourites = np.where(outputs[:, 2] >= outputs[:, 4], 0, 2)

    def values(outputs):
        actions = outputs[:, :2] / np.sqrt(1 + outputs[:, :2] ** 2)
        inputs = np.hstack([acting.inputs, actions, critic.SQUARE_GAIN * actions**2])
        return model(shape, judge.weights.astype(float), inputs)

    wanted = np.exp(values(outputs)[:, [1, 3]] / actor.TEMPERATURE)
    wanted /= wanted.sum(axis=1, keepdims=True)

    def loss(outputs):
        likings, worth = outputs[:, [2, 4]], values(outputs)
        cross_entropy = -(wanted * (likings - np.log(np.exp(likings).sum(axis=1, keepdims=True)))).sum()
        value = worth[:, 0] + worth[np.arange(ROWS), 1 + favourites]
        return cross_entropy - value.sum() + 0.1 * (outputs[:, :2] ** 2).sum() / 2

    picks, choices = np.arange(ROWS), spaces.choice_sizes
    actor.option_slopes(
        slopes.outputs, records, picks, acting, judging, judged.outputs, choices, figures, 0.0
    )
    actor.continuous_slopes(slopes.outputs, acting, judge, judging, judged, 0.1, figures, 0.0)
    np.testing.assert_allclose(slopes.outputs, differences(loss, outputs), atol=1e-4)


def test_adams_first_step_is_the_rate_against_the_slope():
    weights = np.ones(2, np.float32)
    adam(weights, np.float32([1e3, -1e-3]), np.zeros((2, 2), np.float32), 1.0, 0.01, 0.0)
    np.testing.assert_allclose(weights, [0.99, 1.01], rtol=1e-5)
