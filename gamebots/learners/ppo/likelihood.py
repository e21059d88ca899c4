"""How likely the policy is to take an action, and how that changes with the network's outputs.

A continuous value is a squashed mean plus Gaussian noise, held to [-1, 1]. A step records only the held
value, so a bound has the whole probability of the tail beyond it. A choice is a softmax of allowed options.
"""

import math

import numpy as np

from gamebots.arrays import Floats, Ints
from gamebots.compiled import kernel
from gamebots.neural.actor import softmax

AT_BOUND = np.float32(1 - 1e-5)
_LOG_ROOT_TAU = math.log(2 * math.pi) / 2
_ONE = np.float32(1)
_ABOVE = np.array([6.283788, 18.785543, 28.475241, 17.923275], np.float32)
_BELOW = np.array([6.284153, 17.768192, 22.46336], np.float32)


@kernel
def _hazard(x: np.float32) -> np.float32:
    """The normal density at x >= 0, over the probability beyond x. A fit, good to one part in 100,000."""
    x = min(x, np.float32(1e4))
    above = (((x + _ABOVE[0]) * x + _ABOVE[1]) * x + _ABOVE[2]) * x + _ABOVE[3]
    return above / (((x + _BELOW[0]) * x + _BELOW[1]) * x + _BELOW[2])


@kernel
def log_likelihood(
    outputs: Floats, taken: Floats, choices: Ints, spread: Floats, slope: Floats, spread_slope: Floats
) -> float:
    """`taken` is an action, with continuous values in [-1, 1], and then its mask.

    Fills `spread_slope`, by the logarithm of each spread, and `slope`: by each continuous output, and then
    the probability of each option.
    """
    continuous = len(spread)
    exponent, factor = -continuous * _LOG_ROOT_TAU, 1.0
    for i in range(continuous):
        shrink, sharpness = _ONE / np.sqrt(_ONE + outputs[i] * outputs[i]), _ONE / spread[i]
        away = (taken[i] - outputs[i] * shrink) * sharpness
        # Both cases are worked out, as a branch that cannot be predicted costs more.
        inside, hazard = abs(taken[i]) < AT_BOUND, _hazard(abs(away))
        pull = away if inside else hazard * taken[i]
        exponent -= 0.5 * float(away * away)
        factor *= float(sharpness if inside else _ONE / hazard)
        slope[i] = pull * sharpness * shrink * shrink * shrink
        spread_slope[i] = pull * away - np.float32(inside)
        if not 1e-100 < factor < 1e100:
            exponent, factor = exponent + math.log(factor), 1.0
    first, mask_at = continuous, len(choices)
    for i in range(len(choices)):
        softmax(outputs[first:], taken[mask_at + first : mask_at + first + choices[i]], slope[first:])
        factor *= max(slope[first + int(taken[continuous + i])], 1e-14)
        first += choices[i]
        if factor < 1e-100:
            exponent, factor = exponent + math.log(factor), 1.0
    return exponent + math.log(factor)
