"""How `ppo` acts."""

import math
from statistics import NormalDist
from typing import Annotated

import numpy as np
from msgspec import Meta

from gamebots import chance
from gamebots.arrays import Bytes, Floats, Ints, Tensors
from gamebots.chance import Stream
from gamebots.compiled import kernel
from gamebots.learner import Settings, Turn
from gamebots.learners.ppo.likelihood import log_likelihood
from gamebots.neural.actor import ActorPolicy, choose, softmax, to_bounds
from gamebots.spaces import Spaces

# Equally likely normal values: looking one up is ten times quicker than making one.
_NORMALS = np.array([NormalDist().inv_cdf((i + 0.5) / 2048) for i in range(2048)], np.float32)


class PpoSettings(Settings, frozen=True):
    discount: Annotated[float, Meta(ge=0, lt=1, description="by default, grows with age")] | None = None
    trace: Annotated[float, Meta(ge=0, le=1, description="lambda of the advantage estimate")] = 0.85
    hidden: Annotated[int, Meta(ge=16, le=512, multiple_of=16, description="units in each layer")] = 64
    horizon: Annotated[int, Meta(ge=1, le=4096, description="steps of each agent in a rollout")] = 32
    epochs: Annotated[int, Meta(ge=1, le=64, description="passes over a large rollout, once grown")] = 1
    batch: Annotated[int, Meta(ge=16, le=512, description="steps in each update")] = 256
    rate: Annotated[float, Meta(gt=0, le=1, description="the highest step size")] = 2e-3
    drift: Annotated[float, Meta(gt=0, le=1, description="the KL divergence that a rollout aims at")] = 0.015
    clip: Annotated[float, Meta(gt=0, le=1, description="how far a step's probability may move")] = 0.2
    entropy: Annotated[float, Meta(ge=0, le=1, description="the reward for staying random")] = 0.001
    noise: Annotated[float, Meta(ge=0.02, le=1, description="the first spread, in half ranges")] = 0.5
    # One action with a tiny spread would use up all the drift, and the others would stop learning.
    least_noise: Annotated[float, Meta(ge=0.02, le=1, description="the smallest spread")] = 0.125
    matches: Annotated[int, Meta(ge=1, le=8192, description="matches that `train` plays at once")] = 32


class PpoPolicy(ActorPolicy):
    def __init__(self, spaces: Spaces, settings: PpoSettings, tensors: Tensors) -> None:
        super().__init__(spaces, settings, tensors)
        scratch = np.zeros((3, spaces.action_size + spaces.options), np.float32)
        self._constants = (tensors["spread"], spaces.bounds, spaces.choice_sizes, scratch)

    def act(self, turn: Turn, explore: bool) -> None:
        _act(
            *self._constants, self.outputs(turn.obs), turn.mask, turn.actions, turn.density, turn.rng, explore
        )


@kernel
def _act(
    spread: Floats, bounds: Floats, choices: Ints, scratch: Floats, outputs: Floats, mask: Bytes,
    actions: Floats, density: Floats, rng: Stream, explore: bool,
) -> None:  # fmt: skip
    continuous, action_size = len(spread), actions.shape[1]
    taken, odds = scratch[0], scratch[1]
    for row in range(len(outputs)):
        output, action = outputs[row], actions[row]
        choose(action, output, mask[row], choices)
        if explore:
            for i in range(continuous):
                noise = spread[i] * _NORMALS[chance.below(rng, len(_NORMALS))]
                action[i] = taken[i] = min(max(action[i] + noise, np.float32(-1)), np.float32(1))
            for i in range(mask.shape[1]):
                taken[action_size + i] = mask[row, i]
            first = 0
            for i in range(len(choices)):
                allowed = taken[action_size + first : action_size + first + choices[i]]
                softmax(output[continuous + first :], allowed, odds)
                left = chance.uniform(rng)
                for option in range(choices[i]):
                    left -= odds[option]
                    if left < 0:
                        action[continuous + i] = option
                        break
                taken[continuous + i] = action[continuous + i]
                first += choices[i]
            density[row] = math.exp(log_likelihood(output, taken, choices, spread, odds, scratch[2]))
        to_bounds(action, bounds)
