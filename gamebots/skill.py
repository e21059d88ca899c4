"""Weakens a bot as a person is weaker: slower to react, and less precise."""

import math

from gamebots import chance
from gamebots.arrays import Bytes, Floats, Ints
from gamebots.chance import Stream
from gamebots.compiled import kernel
from gamebots.exploration import drift
from gamebots.horizon import decisions_in
from gamebots.spaces import Spaces

# At skill 0. Both shrink in proportion, to nothing at skill 1.
LAG_SECONDS = 0.8  # for an action to get two thirds of the way to what the policy wants
TREMOR = 0.6  # the deviation of the noise on a continuous value, in half ranges

TREMOR_SECONDS = 0.4  # how long one error lasts, so that the bot misjudges and does not jitter

# A skill that follows results starts gently. A result moves it by a step that shrinks as results come in.
FIRST_SKILL, FIRST_STEP, LAST_STEP, STEP_DECAY = 0.3, 0.1, 0.025, 0.93


class Dial:
    """A skill that is set, or that follows results towards an even game."""

    def __init__(self) -> None:
        self.level = 1.0
        self._follows = False
        self._even, self._step = FIRST_SKILL, FIRST_STEP  # kept while a number is set

    def set(self, skill: float | str) -> None:
        self._follows = skill == "auto"
        self.level = self._even if self._follows else float(skill)

    def follow(self, result: float) -> None:
        """1 if the bot won, 0.5 for a draw, 0 if it lost."""
        if self._follows:
            self.level = self._even = min(max(self._even + self._step * (1 - 2 * result), 0.0), 1.0)
            self._step = max(self._step * STEP_DECAY, LAST_STEP)


def handicap(skill: float, spaces: Spaces) -> tuple[float, float, float]:
    """For each decision: the share of the last action that stays, the tremor, and its persistence."""
    lag = decisions_in(LAG_SECONDS * (1 - skill), spaces)
    return lag / (1 + lag), TREMOR * (1 - skill), math.exp(-1 / decisions_in(TREMOR_SECONDS, spaces))


@kernel
def weaken(
    action: Floats, last: Floats, noise: Floats, mask: Bytes, bounds: Floats, choices: Ints, inertia: float,
    tremor: float, persistence: float, rng: Stream,
) -> None:  # fmt: skip
    """Change one row's action. `last` is the life's previous one, and `noise` is kept with the life."""
    continuous = len(noise)
    drift(noise, persistence, rng)
    for i in range(continuous):
        wanted = action[i] + tremor * noise[i] * (0.5 * bounds[1, i] - 0.5 * bounds[0, i])
        action[i] = inertia * last[i] + (1 - inertia) * wanted
    first = 0
    for i in range(len(choices)):
        if chance.uniform(rng) < inertia and mask[first + int(last[continuous + i])]:
            action[continuous + i] = last[continuous + i]
        first += choices[i]
