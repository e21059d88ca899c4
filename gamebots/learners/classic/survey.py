"""Finds the range of inputs that a game gives no bounds for, from a bot's first steps."""

import numpy as np

from gamebots.arrays import Doubles, Floats
from gamebots.spaces import Spaces
from gamebots.steps import Steps

SURVEY_STEPS = 2**14
_FIRST_LOOK = 64
_MARGIN = 1.25
_STRAYS = 0.005  # the share of observations that may fall outside


def unbounded_inputs(spaces: Spaces) -> list[int]:
    lows, highs = (side or [None] * spaces.size for side in (spaces.observation_low, spaces.observation_high))
    bounds = enumerate(zip(lows, highs, strict=True))
    return [i for i, (low, high) in bounds if low is None or high is None or low >= high]


class Survey:
    """Looks each time that its steps have doubled, so that starting over never costs more than they did."""

    def __init__(self, spaces: Spaces) -> None:
        self._spaces, self._inputs = spaces, unbounded_inputs(spaces)
        self.records: list[Floats] = []
        self.count = 0

    def keep(self, records: Floats) -> None:
        self.records.append(records)
        self.count += len(records)

    def wider_sample(self, records: Floats, scale: Floats) -> Doubles | None:
        """Keep more steps. If `scale` no longer covers them, gives observations to fit a new one to."""
        before = self.count
        self.keep(records)
        if self.count < _FIRST_LOOK or self.count.bit_length() == before.bit_length():
            return None
        steps = Steps(self._spaces, np.concatenate(self.records))
        seen = np.vstack([steps.obs, steps.next_obs]).astype(float)
        outside = np.abs((seen - scale[0]) * scale[1])[:, self._inputs] > 1
        if before >= _FIRST_LOOK and outside.mean(0).max() <= _STRAYS:
            return None
        middle = seen.min(0) / 2 + seen.max(0) / 2
        return middle + _MARGIN * (seen - middle)
