"""How `auto` acts."""

import math
from typing import Annotated

from msgspec import Meta

from gamebots.arrays import Bytes, Doubles, Floats, Ints, Tensors
from gamebots.chance import Stream
from gamebots.compiled import kernel
from gamebots.exploration import dash, drift
from gamebots.horizon import decisions_in
from gamebots.learner import Policy, Settings, Turn
from gamebots.neural.network import Network, Pass, Shape, forward, squash
from gamebots.scaling import scale
from gamebots.spaces import Spaces

_CHUNK = 32  # rows that go through the network at once, so that a large batch stays in the cache


class AutoSettings(Settings, frozen=True):
    discount: Annotated[float, Meta(ge=0, lt=1, description="by default, 2.5 s of game time")] | None = None
    hidden: Annotated[int, Meta(ge=16, le=512, multiple_of=16, description="units in each layer")] = 64
    updates: Annotated[float, Meta(gt=0, le=256, description="updates that each step earns")] = 2.0
    practice: Annotated[float, Meta(ge=0, le=4096, description="further updates a step, if idle")] = 30.0
    batch: int = 64
    rate: float = 3e-3
    actor_rate: float = 3e-3
    decay: float = 0.01
    trace: float = 0.8
    trace_width: float = 0.5
    actor_every: int = 2
    refresh_every: int = 2
    noise: float = 0.3
    noise_seconds: float = 0.05
    dash: float = 0.0
    smoothing: float = 0.1
    penalty: float = 0.01
    steady: float = 0.05
    warmup: int = 64
    normalised: bool = True
    recent: float = 0.0
    matches: int = 1


def actor_shape(spaces: Spaces, settings: AutoSettings) -> Shape:
    """One output for each continuous value, then one for each option."""
    return Shape(spaces.size, settings.hidden, spaces.continuous + spaces.options)


class AutoPolicy(Policy):
    def __init__(self, spaces: Spaces, settings: AutoSettings, tensors: Tensors) -> None:
        super().__init__(spaces, settings, tensors)
        shape = actor_shape(spaces, settings)
        self.actor = Network.of(shape, tensors["actor"])
        tensors["actor"] = self.actor.weights
        self._batch = Pass.of(shape, _CHUNK)
        self._habits = (
            settings.noise,
            math.exp(-1 / decisions_in(settings.noise_seconds, spaces)),
            settings.dash,
            max(decisions_in(0.5, spaces), 1.0),
        )
        self._constants = (*self.actor, *self._batch, tensors["moments"], spaces.bounds, spaces.choice_sizes)

    @property
    def memory_size(self) -> int:
        return self.spaces.continuous + self.spaces.options + self.spaces.action_size + 1

    def act(self, turn: Turn, explore: bool) -> None:
        _act(
            *self._constants,
            turn.obs,
            turn.mask,
            turn.memory,
            turn.actions,
            turn.rng,
            explore,
            self.tensors["lost"],
            *self._habits,
        )


@kernel
def best_option(outputs: Floats, mask: Bytes | Floats) -> int:
    best = -1
    for option in range(len(mask)):
        if mask[option] and (best < 0 or outputs[option] > outputs[best]):
            best = option
    return best


@kernel
def _act(
    weights: Floats, layer1: Floats, layer2: Floats, layer3: Floats, normalised: bool,
    inputs: Floats, hidden1: Floats, hidden2: Floats, gains: Floats, outputs: Floats,
    moments: Doubles, bounds: Floats, choices: Ints, obs: Floats, mask: Bytes, memory: Floats,
    actions: Floats, rng: Stream, explore: bool, lost: Doubles, spread: float, persistence: float,
    dash_share: float, shortest: float,
) -> None:  # fmt: skip
    actor = Network(weights, layer1, layer2, layer3, normalised)
    batch = Pass(inputs, hidden1, hidden2, gains, outputs)
    continuous = bounds.shape[1]
    noisy = continuous + mask.shape[1]
    for start in range(0, len(obs), _CHUNK):
        rows = min(_CHUNK, len(obs) - start)
        for row in range(rows):
            scale(moments, obs[start + row], inputs[row])
        forward(actor, batch, rows)
        for row in range(start, start + rows):
            output, action, noise = outputs[row - start], actions[row], memory[row, :noisy]
            for i in range(continuous):
                output[i] = squash(output[i])
            if explore:
                drift(noise, persistence, rng)
                for i in range(noisy):
                    output[i] += noise[i] * (spread if i < continuous else 1.0)
            for i in range(continuous):
                action[i] = output[i]
            first = 0
            for i in range(len(choices)):
                action[continuous + i] = best_option(
                    output[continuous + first :], mask[row, first : first + choices[i]]
                )
                first += choices[i]
            if explore:
                dash(
                    action,
                    memory[row, noisy:],
                    mask[row],
                    choices,
                    (dash_share + lost[0]) / shortest,
                    shortest,
                    rng,
                )
            for i in range(continuous):
                action[i] = bounds[0, i] * (0.5 - 0.5 * action[i]) + bounds[1, i] * (0.5 + 0.5 * action[i])
