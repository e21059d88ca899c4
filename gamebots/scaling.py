"""Running means and spreads, so that a game's units never matter."""

import math

import numpy as np

from gamebots.arrays import Doubles, Floats
from gamebots.compiled import kernel

COUNT, MEAN, VARIANCE, GAIN = range(4)
SCALED_LIMIT = 5.0

_SPIKE = 20.0  # a value counts as at most this many deviations out, so one glitch cannot flatten the rest
_SETTLED = 50  # values seen before the deviation is trusted for that
_FLOAT32_NOISE = 1e-7
_DWARFED = 1e-4  # in deviations: ordinary values that lie this close together are being flattened


def blank_moments(size: int) -> Doubles:
    return np.zeros((4, size))


@kernel
def observe(moments: Doubles, values: Floats) -> None:
    """Take in one row."""
    for i in range(len(values)):
        count, variance = moments[COUNT, i] + 1, moments[VARIANCE, i]
        away = values[i] - moments[MEAN, i]
        if count > _SETTLED and moments[GAIN, i] > 0:
            limit = _SPIKE / moments[GAIN, i]
            away = min(max(away, -limit), limit)
        if 2 < count <= 2 * _SETTLED and _shows_a_glitch(values[i], away, variance, count - 1):
            moments[MEAN, i], away, variance = values[i], 0.0, 0.0
        mean = moments[MEAN, i] + away / count
        variance = (variance + away * away / count) * (count - 1) / count
        deviation = math.sqrt(variance)
        moments[COUNT, i], moments[MEAN, i], moments[VARIANCE, i] = count, mean, variance
        moments[GAIN, i] = 1 / deviation if deviation > _FLOAT32_NOISE * abs(mean) + 1e-30 else 0.0


@kernel
def _shows_a_glitch(value: float, away: float, variance: float, seen: float) -> bool:
    """Whether the spread so far is all owed to one wild value, such as a speed on a game's first frame.

    The other values then lie 1 / sqrt(seen - 1) deviations from the mean, or very nearly. Those of a rare
    flag lie there exactly, and it is no glitch.
    """
    deviation = math.sqrt(variance)
    miss = abs(abs(away) - deviation / math.sqrt(seen - 1))
    return miss < _DWARFED * deviation and (miss > 1e-12 * deviation or 0 < abs(value) < 1e-9 * deviation)


@kernel
def scale(moments: Doubles, values: Floats, scaled: Floats) -> None:
    """Write one row as deviations from the mean. An input that has never varied becomes 0."""
    for i in range(moments.shape[1]):
        scaled[i] = min(max((values[i] - moments[MEAN, i]) * moments[GAIN, i], -SCALED_LIMIT), SCALED_LIMIT)
