"""The skill dial of gamebots/skill.py, as statements for a source file. The shells only keep its numbers."""

import itertools
import math

from gamebots import skill
from gamebots.export.computation import Number, Vector
from gamebots.export.source import SourceWriter
from gamebots.horizon import decisions_in
from gamebots.spaces import Spaces

# A bot's `dial`. The shells set the first, to -1 for auto, and then read the second as the skill.
# They add the last nine digits of the game's seed to the fourth, which keeps it below the modulus.
_WANTED, _EVEN, _STEP, _SEED = range(4)
FIRST_DIAL = 1.0, skill.FIRST_SKILL, skill.FIRST_STEP, 123456789.0
# Lehmer's generator is exact in doubles, and leaves the game's own random numbers alone.
_MULTIPLIER, _MODULUS = 48271.0, 2147483647.0


def memory_size(spaces: Spaces) -> int:
    """A life's `memory` starts as zeros. It holds the last action, the noise, and 1 once it has acted."""
    return spaces.action_size + spaces.continuous + 1


def follow(write: SourceWriter) -> None:
    """From `dial` and `result`."""
    dial, result = Vector(write, "dial", len(FIRST_DIAL)), Number(write, "result")
    with write.if_above(0.0, dial[_WANTED]):
        write.assign(dial[_EVEN], (dial[_EVEN] + dial[_STEP] * (result * -2.0 + 1.0)).clip(0.0, 1.0))
        write.assign(dial[_STEP], (dial[_STEP] * skill.STEP_DECAY).to("max", skill.LAST_STEP))


def weaken(write: SourceWriter, spaces: Spaces) -> None:
    """From `dial`, `memory`, `mask` and `action`. At full skill the action stays as it is."""
    dial, action = Vector(write, "dial", len(FIRST_DIAL)), Vector(write, "action", spaces.action_size)
    memory = Vector(write, "memory", memory_size(spaces))
    has_acted = memory[memory.size - 1]
    _, tremor, persistence = skill.handicap(0.0, spaces)

    def uniform() -> Number:
        product = dial[_SEED] * _MULTIPLIER
        write.assign(dial[_SEED], product - (product / _MODULUS).to("floor") * _MODULUS)
        return write.declare(dial[_SEED] / _MODULUS)

    weakness = write.declare(dial[_WANTED].if_below(0.0, dial[_EVEN], dial[_WANTED]) * -1.0 + 1.0)
    with write.if_above(weakness, 0.0):
        lag = write.declare(weakness * has_acted * decisions_in(skill.LAG_SECONDS, spaces))
        inertia = write.declare(lag / (lag + 1.0))
        for i, (low, high) in enumerate(zip(*spaces.bounds.tolist(), strict=True)):
            noise = memory[action.size + i]
            draw = write.declare((uniform().to("log") * -2.0).to("sqrt") * (uniform() * math.tau).to("cos"))
            drifted = noise * persistence + draw * math.sqrt(1 - persistence**2)
            write.assign(noise, noise.to("abs").if_below(1e-30, draw, drifted))
            wanted = write.declare(action[i] + noise * weakness * (tremor * (high / 2 - low / 2)))
            write.assign(action[i], (wanted + (memory[i] - wanted) * inertia).clip(low, high))
        firsts = itertools.accumulate(spaces.choices, initial=0)
        for i, first in zip(range(spaces.continuous, action.size), firsts, strict=False):
            odds = inertia * write.mask[memory[i] + first]
            write.assign(action[i], uniform().if_below(odds, memory[i], action[i]))
    for i in range(action.size):
        write.assign(memory[i], action[i])
    write.assign(has_acted, 1.0)
