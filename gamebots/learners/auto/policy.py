"""How `auto` acts."""

import math
from typing import Annotated

import numpy as np
from msgspec import Meta

from gamebots.arrays import Bytes, Doubles, Floats, Ints, Tensors
from gamebots.chance import Stream
from gamebots.compiled import kernel
from gamebots.exploration import dash, drift
from gamebots.horizon import decisions_in
from gamebots.learner import Settings, Turn
from gamebots.learners.auto.critic import critic_shape, judge
from gamebots.neural.actor import ActorPolicy, choose, to_bounds
from gamebots.neural.network import Network, Pass
from gamebots.scaling import scale
from gamebots.spaces import Spaces

# The tensor "exploration": the noise on continuous values in [-1, 1], and the urge to dash, from 0 to 1.
NOISE, LOST = range(2)

_NOISE_SECONDS = 0.04
_DASH_SECONDS = 0.5


class AutoSettings(Settings, frozen=True):
    discount: Annotated[float, Meta(ge=0, lt=1, description="by default, 4 s of game time")] | None = None
    hidden: Annotated[int, Meta(ge=16, le=512, multiple_of=16, description="units in each layer")] = 64
    updates: Annotated[float, Meta(gt=0, le=32, description="updates that each step earns")] = 2.0
    practice: Annotated[float, Meta(ge=0, le=256, description="further updates a step, if idle")] = 6.0
    hold: Annotated[float, Meta(ge=0, le=1, description="how close a copied bot stays to its original")] = 1.0


class AutoPolicy(ActorPolicy):
    def __init__(self, spaces: Spaces, settings: AutoSettings, tensors: Tensors) -> None:
        super().__init__(spaces, settings, tensors)
        persistence = math.exp(-1 / max(decisions_in(_NOISE_SECONDS, spaces), 0.1))
        shortest_dash = max(decisions_in(_DASH_SECONDS, spaces), 2.0)
        self._constants = (
            spaces.bounds,
            spaces.choice_sizes,
            tensors["exploration"],
            persistence,
            shortest_dash,
        )

    @property
    def memory_size(self) -> int:
        """The noise on each output, then a dash."""
        return self.spaces.continuous + self.spaces.options + self.spaces.action_size + 1

    def act(self, turn: Turn, explore: bool) -> None:
        _act(
            turn.actions, self.outputs(turn.obs), turn.mask, turn.memory, turn.rng, explore, *self._constants
        )

    def values(self, turn: Turn) -> Floats:
        spaces, rows, (mean, spread) = self.spaces, len(turn.obs), self.tensors["value_units"]
        shape, (low, high) = critic_shape(spaces, self.settings.hidden), spaces.bounds.astype(np.float64)
        judging, (values, options) = Pass.of(shape, rows), np.hsplit(turn.actions, [spaces.continuous])
        for row in range(rows):
            scale(self.tensors["moments"], turn.obs[row], judging.inputs[row])
        judging.inputs[:, spaces.size :][:, : spaces.continuous] = (2 * values - low - high) / (high - low)
        judge(Network.of(shape, self.tensors["critic"]), judging, spaces.size, rows)
        taken = 1 + np.cumsum(spaces.choice_sizes) - spaces.choice_sizes + options.astype(np.int64)
        return mean + spread * (judging.outputs[:, 0] + np.take_along_axis(judging.outputs, taken, 1).sum(1))


@kernel
def _act(
    actions: Floats, outputs: Floats, mask: Bytes, memory: Floats, rng: Stream, explore: bool, bounds: Floats,
    choices: Ints, exploration: Doubles, persistence: float, shortest_dash: float,
) -> None:  # fmt: skip
    continuous, width = bounds.shape[1], outputs.shape[1]
    for row in range(len(actions)):
        action, noise = actions[row], memory[row, :width]
        if explore:
            drift(noise, persistence, rng)
            for i in range(continuous, width):
                outputs[row, i] += noise[i]
        choose(action, outputs[row], mask[row], choices)
        if explore:
            for i in range(continuous):
                action[i] += exploration[NOISE] * noise[i]
            odds = exploration[LOST] / shortest_dash
            dash(action, memory[row, width:], mask[row], choices, odds, shortest_dash, rng)
        to_bounds(action, bounds)
