"""Exploration that holds together over time. Its state is a life's row of `Turn.memory`.

Noise that is drawn afresh for each decision averages out, and the agent stays where it was.
"""

import math

from gamebots import chance
from gamebots.arrays import Bytes, Floats, Ints
from gamebots.chance import Stream
from gamebots.compiled import kernel


@kernel
def drift(noise: Floats, persistence: float, rng: Stream) -> None:
    """Advance unit Gaussian noise whose correlation with its last value is `persistence`."""
    fresh = math.sqrt(1 - persistence * persistence)
    for i in range(len(noise)):
        draw = chance.normal(rng)
        noise[i] = draw if noise[i] == 0 else persistence * noise[i] + fresh * draw


@kernel
def random_option(mask: Bytes, rng: Stream) -> int:
    """One of the options that a choice's mask allows, each as likely."""
    allowed, picked = 0, 0
    for option in range(len(mask)):
        if mask[option]:
            allowed += 1
            if chance.below(rng, allowed) == 0:
                picked = option
    return picked


@kernel
def dash(
    action: Floats, memory: Floats, mask: Bytes, choices: Ints, odds: float, shortest: float, rng: Stream
) -> None:
    """With probability `odds` start to hold a random action, and overwrite `action` while one is held.

    Continuous values are in [-1, 1]. `memory` has room for an action and one number more. Lengths are
    heavy-tailed, as the time that it takes to get somewhere new is unknown.
    """
    continuous = len(action) - len(choices)
    starting = memory[-1] < 1 and chance.uniform(rng) < odds
    if starting:
        memory[-1] = shortest / chance.between(rng, 0.05, 1.0)
        for i in range(continuous):
            memory[i] = min(max(chance.between(rng, -2.0, 2.0), -1.0), 1.0)
    if memory[-1] < 1:
        return
    memory[-1] -= 1
    first = 0
    for i in range(len(choices)):
        if starting or not mask[first + int(memory[continuous + i])]:
            memory[continuous + i] = random_option(mask[first : first + choices[i]], rng)
        first += choices[i]
    for i in range(len(action)):
        action[i] = memory[i]
