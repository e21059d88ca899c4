"""Makes a demonstration say something about the actions that were not taken.

A person does much the same in the same state, so their steps alone leave Q's slope in the action open. A foil
is a copy of such a step with a random action and a little less reward. Foils dwindle as the bot plays on by
itself, so in the end only what really happened counts.
"""

import numpy as np

from gamebots.learners.least_squares.solvers import Samples
from gamebots.steps import Steps

HALF_LIFE = 1500  # in the bot's own steps
_MARGIN = 0.03  # of the range of values, for each wrong option or squared half of an action's range
_MOST = 3000


def with_foils(samples: Samples, steps: Steps, since_shown: int, rng: np.random.Generator) -> Samples:
    """`samples` has a row for each of `steps`."""
    shown, spaces = np.flatnonzero(steps.human), steps.spaces
    count = int(min(2 * len(shown), _MOST) * 0.5 ** (since_shown / HALF_LIFE))
    if not count:
        return samples
    copied = rng.choice(shown, count)
    values = rng.uniform(-1, 1, (count, spaces.continuous))
    actions = np.hstack([values, rng.integers(spaces.choice_sizes, size=(count, len(spaces.choices)))])
    away = (actions - samples.actions[copied]) ** 2
    distances = away[:, : spaces.continuous].sum(1) + np.count_nonzero(away[:, spaces.continuous :], axis=1)
    rows = np.append(np.arange(len(steps)), copied)
    foiled = Samples(**{name: column[rows] for name, column in vars(samples).items()})
    foils = slice(len(steps), None)
    foiled.actions[foils] = actions
    foiled.rewards[foils] -= _MARGIN * distances
    np.asarray(foiled.follows)[foils] = False
    return foiled
