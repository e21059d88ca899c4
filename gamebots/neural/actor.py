"""A policy that is a network, with one output for each continuous value, then one for each option."""

from typing import Any

import numpy as np

from gamebots.arrays import Bytes, Doubles, Floats, Ints, Tensors
from gamebots.compiled import kernel
from gamebots.learner import Policy
from gamebots.neural.network import Network, Pass, Shape, forward, initial_weights, squash
from gamebots.scaling import blank_moments, scale
from gamebots.spaces import Spaces

_CHUNK = 32  # rows that go through the network at once, so that a large batch stays in the cache


def actor_shape(spaces: Spaces, hidden: int) -> Shape:
    return Shape(spaces.size, hidden, spaces.continuous + spaces.options)


def blank_actor(spaces: Spaces, hidden: int, rng: np.random.Generator) -> Tensors:
    """Its outputs start near 0: the middle of every range, and no liking among options."""
    weights = initial_weights(actor_shape(spaces, hidden), rng, output_gain=0.1)
    return {"actor": weights, "moments": blank_moments(spaces.size)}


class ActorPolicy(Policy):
    """Its best play is `choose`, then `to_bounds`, on `outputs`. A subclass explores in its own way."""

    def __init__(self, spaces: Spaces, settings: Any, tensors: Tensors) -> None:
        super().__init__(spaces, settings, tensors)
        self.shape = actor_shape(spaces, settings.hidden)
        self.actor = Network.of(self.shape, tensors["actor"])
        tensors["actor"] = self.actor.weights
        # Loose arrays enter a kernel several times faster than named tuples do.
        self._parts = (*self.actor[:-1], *Pass.of(self.shape, _CHUNK), tensors["moments"])
        self._outputs = np.zeros((0, self.shape.outputs), np.float32)

    def outputs(self, obs: Floats) -> Floats:
        """In an array that the next call reuses."""
        if len(obs) != len(self._outputs):
            self._outputs = np.zeros((len(obs), self.shape.outputs), np.float32)
        _outputs(self._outputs, obs, *self._parts)
        return self._outputs


@kernel
def _outputs(
    out: Floats, obs: Floats, weights: Floats, layer1: Floats, layer2: Floats, layer3: Floats,
    inputs: Floats, hidden1: Floats, hidden2: Floats, gains: Floats, outputs: Floats, moments: Doubles,
) -> None:  # fmt: skip
    actor = Network(weights, layer1, layer2, layer3, np.bool_(False))  # type: ignore[arg-type]
    batch = Pass(inputs, hidden1, hidden2, gains, outputs)
    for start in range(0, len(obs), _CHUNK):
        rows = min(_CHUNK, len(obs) - start)
        for row in range(rows):
            scale(moments, obs[start + row], inputs[row])
        forward(actor, batch, rows)
        for row in range(rows):
            for i in range(out.shape[1]):
                out[start + row, i] = outputs[row, i]


@kernel
def option_count(choices: Ints) -> int:
    """Not `choices.sum()`: loading a kernel that calls numba's reductions imports scipy, which is slow."""
    total = 0
    for count in choices:
        total += count
    return total


@kernel
def best_option(likings: Floats, mask: Bytes | Floats) -> int:
    """The first of the best that one choice's mask allows."""
    best = -1
    for option in range(len(mask)):
        if mask[option] and (best < 0 or likings[option] > likings[best]):
            best = option
    return max(best, 0)


@kernel
def softmax(outputs: Floats, mask: Floats, odds: Floats) -> None:
    """Of one choice, which has `len(mask)` options."""
    top, total = np.float32(-np.inf), np.float32(0)
    for i in range(len(mask)):
        if mask[i] != 0:
            top = max(top, outputs[i])
    for i in range(len(mask)):
        odds[i] = np.exp(max(outputs[i] - top, np.float32(-30))) if mask[i] != 0 else np.float32(0)
        total += odds[i]
    for i in range(len(mask)):
        odds[i] /= total


@kernel
def choose(action: Floats, outputs: Floats, mask: Bytes, choices: Ints) -> None:
    """One row's action, with its continuous values in (-1, 1)."""
    continuous = len(action) - len(choices)
    for i in range(continuous):
        action[i] = squash(outputs[i])
    first = 0
    for i in range(len(choices)):
        action[continuous + i] = best_option(outputs[continuous + first :], mask[first : first + choices[i]])
        first += choices[i]


@kernel
def to_bounds(action: Floats, bounds: Floats) -> None:
    """Stretch one row's continuous values from [-1, 1] to the game's units."""
    for i in range(bounds.shape[1]):
        action[i] = bounds[0, i] * (0.5 - 0.5 * action[i]) + bounds[1, i] * (0.5 + 0.5 * action[i])
