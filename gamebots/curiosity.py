"""Curiosity as a reward that any learner can add.

Each input's range is cut into levels, and an event is one input arriving at another level. Every kind of
event has a novelty, which wears off as it happens and comes back while it does not. All of a bot's lives
share them, so what one has tired of bores the others.
"""

import math

import numpy as np

from gamebots import scaling
from gamebots.arrays import Doubles, Floats
from gamebots.classic.motivation import interest, recovered, tired
from gamebots.compiled import kernel
from gamebots.learner import Settings
from gamebots.spaces import Spaces
from gamebots.steps import HEAD, REWARD, Steps, record_width

_LEVELS = 15  # odd, so that the middle of a range, where many inputs rest, lies on no edge
_DEVIATIONS = 3.0  # to each side of the mean: the range of an input without bounds
# Of the Wundt curve. On all of it the wholly new pays nothing, so only chance would bring a bot back to it.
_FRESH = 0.7
_FORGETTING = 10_000  # steps to recover, for each time that an event takes to tire


class Curiosity:
    def __init__(self, spaces: Spaces, settings: Settings) -> None:
        size = spaces.size // settings.history  # the rest is the same events, later
        self._settings = settings
        self._next_obs_at = HEAD + spaces.size + spaces.action_size
        hints = spaces.observation_low, spaces.observation_high
        self._bounds = np.array([hint[:size] or [None] * size for hint in hints], np.float64)
        self._moments = scaling.blank_moments(size)
        self._novelty, self._happened_at = np.ones((size, _LEVELS)), np.zeros((size, _LEVELS))
        self.reward(Steps(spaces, np.zeros((0, record_width(spaces)), np.float32)))  # compiles

    def reward(self, steps: Steps) -> None:
        """Add to each step's reward, in place."""
        _reward(
            steps.records, self._next_obs_at, self._bounds, self._moments, self._novelty, self._happened_at,
            self._settings.curiosity, self._settings.attention,
        )  # fmt: skip


@kernel
def _level(value: float, low: float, high: float) -> int:
    return int(min(max((value - low) / (high - low), 0.0), 1.0) * (_LEVELS - 1) + 0.5)


@kernel
def _reward(
    records: Floats, next_obs_at: int, bounds: Doubles, moments: Doubles, novelty: Doubles,
    happened_at: Doubles, curiosity: float, attention: float,
) -> None:  # fmt: skip
    for step in records:
        after = step[next_obs_at : next_obs_at + len(novelty)]
        scaling.observe(moments, after)
        now, most = moments[scaling.COUNT, 0], 0.0
        for i in range(len(novelty)):
            low, high = bounds[0, i], bounds[1, i]
            if not low < high:
                reach = _DEVIATIONS * math.sqrt(moments[scaling.VARIANCE, i])
                low, high = moments[scaling.MEAN, i] - reach, moments[scaling.MEAN, i] + reach
            if not low < high:  # it has never varied
                continue
            level = _level(after[i], low, high)
            if level != _level(step[HEAD + i], low, high):
                rested = recovered(novelty[i, level], now - happened_at[i, level], _FORGETTING * attention)
                novelty[i, level], happened_at[i, level] = tired(rested, attention), now
                most = max(most, interest(_FRESH * novelty[i, level]))
        step[REWARD] += curiosity * most
